import gc
import os
import shutil
from unittest.mock import patch

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.core.cache import cache
from django.core.management.commands import migrate
from django.db import connection
from django.db.models.signals import post_migrate
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, settings

from apps.accounts.people import add_user
from apps.core import long_writes
from apps.core.database import migrate_if_needed
from apps.ingest import copies
from apps.search import index
from apps.sources.models import Source
from tests.support.api import Api
from tests.support.client import Client
from tests.support.samples import sample_path

pytest_plugins = ["tests.support.browser", "tests.support.desk", "tests.support.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def pytest_collection_finish():
    """What has been imported stays, so the collector need not walk it again and again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("TRACEDESK_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def django_db_setup(request):
    """The database is made as a first run makes it. tests/upkeep checks that the migrations lead to the same."""
    with patch.object(migrate.Command, "handle", lambda *_, **__: migrate_if_needed()):
        request.getfixturevalue("django_db_setup")
    # Roles decide what people may do, so these rows need not be made again after each test that commits.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    """After a request that writes, a job pauses at each session for other writers. Tests need not wait for that."""
    monkeypatch.setattr(long_writes, "PAUSE_S", 0)


@pytest.fixture(autouse=True)
def _empty_search_index(request):
    """Django empties only the tables of its models after a test that commits."""
    if {"transactional_db", "live_server"} & set(request.fixturenames):
        request.getfixturevalue("transactional_db")
        yield
        index.clear()
        cache.clear()
    else:
        yield


@pytest.fixture
def admin(db):
    return add_user("admin", "admin")


@pytest.fixture
def reviewer(db):
    return add_user("reviewer", "reviewer")


@pytest.fixture
def viewer(db):
    return add_user("viewer", "viewer")


@pytest.fixture
def api(admin):
    return Api(admin)


@pytest.fixture
def client():
    return Client()


@pytest.fixture
def signed_in(client, admin):
    client.force_login(admin)
    return client


@pytest.fixture
def sample(tmp_path):
    """`sample("crabtalk/typical")` is a fresh copy of that store."""
    return lambda case: shutil.copytree(sample_path(case) / "store", tmp_path / case.replace("/", "-"))


@pytest.fixture
def store(tmp_path):
    """The root of a Claude Code store, for `Transcript` to write into."""
    return tmp_path / "claude"


@pytest.fixture
def unrelated_sources(monkeypatch):
    """For comparing two imports of one store, which would otherwise be linked as copies and count once."""
    monkeypatch.setattr(copies, "sources_beside", lambda source: Source.objects.none())


@pytest.fixture
def same_query_count(db):
    """Asserts that `request()` makes as many queries after `add_rows()` as before."""

    def count(request):
        with CaptureQueriesContext(connection) as queries:
            assert request().status_code == 200
        return len(queries)

    def check(request, add_rows):
        request()
        before = count(request)
        add_rows()
        assert count(request) == before

    return check

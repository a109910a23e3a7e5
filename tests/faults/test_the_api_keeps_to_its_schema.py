"""Schemathesis makes up valid and invalid requests. None may get a 5xx or an answer outside the OpenAPI document."""

from contextlib import suppress
from itertools import product
from unittest import SkipTest

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.test import RequestFactory
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from apps.accounts.credentials import create_token
from apps.configs.models import Entry
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from tests.faults.mutating import ROUNDS
from tests.faults.places import Places, fields_in
from tests.formats.folder import Folder
from tests.formats.writers import writer_of
from tests.support.receiver import receiving, wait_for_deliveries
from tests.support.stores import import_store

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# Made-up bodies are mostly refused before their place is looked at, so these are tried with each place as well.
SOUND_BODIES = {
    "POST /sources": {"folder": ""},
    "POST /source-previews": {"folder": ""},
    "POST /stores": {"kind": "vtcode", "path": ""},
    "POST /agents/scaffold": {"folder": "", "model": "small-1"},
    "POST /snapshots/summary": {"summary": "Done.", "path": ""},
    "PUT /webhook": {"url": ""},
}
MUST_SUCCEED = {*SOUND_BODIES, "POST /webhook/test", "POST /samples"}
KINDS_BY_ROUTE = {"chats": "arc-llama", "turns": "tinycortex", "snapshots": "vtcode", "thread": "tinyagents"}


@pytest.fixture
def receiver(transactional_db):
    with receiving() as server:
        yield server
        wait_for_deliveries()


@pytest.fixture
def places(tmp_path, receiver, settings):
    settings.DATA_DIR = tmp_path / "data"  # The sample data is written here.
    settings.DATA_DIR.mkdir()
    return Places(tmp_path / "places", receiver.url)


@pytest.fixture
def token(transactional_db, api, admin, viewer, sample, tmp_path, settings):
    settings.ALLOWED_HOSTS = ["localhost", "testserver"]
    import_store(sample("crabtalk/typical"), writable=True)
    for kind in ("claude-code", *KINDS_BY_ROUTE.values()):
        folder = Folder(writer_of(kind), tmp_path / kind)
        folder.write("a", ["first", "second"], tokens=5)
        folder.sync()
    Source.objects.update(writable=True)
    api.call("POST", f"/sessions/{Session.objects.earliest('pk').pk}/comments", {"body": "Look here"})
    return create_token(admin)


def name_of(operation):
    return f"{operation.method.upper()} {operation.path.removeprefix('/api/v1')}"


def real_ids(operation):
    """Made-up ids nearly all end in 404, so most requests are pointed at something that exists."""
    kinds = [kind for word, kind in KINDS_BY_ROUTE.items() if word in operation.path]
    kind = "tinyagents" if "checkpoints" in operation.path else next(iter(kinds), "crabtalk")
    session = Session.objects.filter(source__kind=kind).order_by("pk").first()
    entries = Entry.objects.filter(kind__startswith=operation.path.split("/")[3][:3]).order_by("pk")
    step = session and session.steps.first()
    ids = {"entry_id": entries.values_list("pk", flat=True).first(), "key": step and step.key}
    if session:
        ids |= {"session_id": session.pk, "source_id": session.source_id, "native_id": session.native_id}
    return {name: value for name, value in ids.items() if value}


def try_out(operation, mode, token, viewer, places):
    """A request with a place in it is sent once for each of the places on offer. Returns the statuses."""
    ids, statuses = real_ids(operation), set()

    def send(case):
        body = case.body if isinstance(case.body, dict) else {}
        named = [field for field in fields_in(operation.path) if isinstance(body.get(field), str)]
        for chosen in product(*map(places.choices, named)):
            body.update(zip(named, chosen, strict=True))
            response = case.call(headers={"Authorization": f"Bearer {token}"})
            assert response.status_code not in (401, 429)
            case.validate_response(response, checks=CHECKS)
            statuses.add(response.status_code)

    @settings(max_examples=(2 if mode.is_positive else 1) * ROUNDS, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode), st.integers(0, 4))
    def check(case, made_up):
        for values in (case.path_parameters, case.body):
            if isinstance(values, dict):
                values.update({name: ids[name] for name in ids.keys() & values.keys() if made_up < 4})
                # The caller must stay an admin with a token.
                values.update({name: value for name, value in {"person_id": viewer.pk}.items() if name in values})
                values.update({"token_id": 0} if "token_id" in values else {})
        send(case)

    if mode.is_positive and name_of(operation) in SOUND_BODIES:
        send(operation.Case(body=dict(SOUND_BODIES[name_of(operation)]), media_type="application/json"))
    # Some operations take nothing that could be made invalid.
    with suppress(*(() if mode.is_positive else (SkipTest, Unsatisfiable))):
        check()
    return statuses


def turn_of(operation):
    """The sample data would slow the rest down, and what removes things would leave it nothing to work on."""
    return operation.path.endswith(("purge", "wipe")), operation.method == "delete", operation.path.endswith("samples")


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_no_request_gets_a_server_error_or_an_answer_outside_the_schema(mode, places, receiver, token, api, viewer):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json"))
    schema.app = places.guarding(get_wsgi_application())
    schema.config.generation.update(with_security_parameters=False)
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=turn_of)
    assert Step.objects.exists()
    assert len(operations) > 100

    failures, succeeded = {}, set()
    for operation in operations:
        try:
            if any(status < 300 for status in try_out(operation, mode, token, viewer, places)):
                succeeded.add(name_of(operation))
        except (Exception, BaseExceptionGroup) as error:
            failures[name_of(operation)] = error
        wait_for_deliveries()

    assert not failures, "\n".join(
        f"{name}: {error} {getattr(error, '__notes__', '')}" for name, error in failures.items()
    )
    if mode.is_positive:
        assert sorted(MUST_SUCCEED - succeeded) == []
        assert any("tested the webhook" in text for text in receiver.texts)


def test_a_request_that_names_another_place_never_reaches_the_application(tmp_path):
    places, reached = Places(tmp_path / "places", "http://127.0.0.1:8"), []
    guarded = places.guarding(lambda environ, start_response: reached.append(environ))
    places.folder.mkdir()
    (places.folder / "link").symlink_to(tmp_path)
    folders = ("", "~", "store", str(tmp_path), f"{places.folder}/..", f"{places.folder}/link", f"{places.folder}2")

    for body in [*({"folder": each} for each in folders), {"path": "."}, {"url": "http://127.0.0.1:80/"}]:
        with pytest.raises(AssertionError, match="reaches out"):
            guarded(RequestFactory().post("/api/v1/sources", body, "application/json").environ, None)

    assert reached == []

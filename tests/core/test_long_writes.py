import pytest
from django.db import connection

from apps.core import long_writes
from apps.core.bulk import select

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(long_writes.time, "sleep", taken.append)
    monkeypatch.setattr(long_writes, "WANTED_FOR_S", 3600)
    long_writes._wanted().unlink(missing_ok=True)
    return taken


def test_an_import_pauses_only_once_someone_wants_to_write(pauses, signed_in):
    with long_writes.long_write() as between:
        signed_in.get("/")
        between()
        assert pauses == []

        signed_in.post("/account/")
        between()

    assert pauses == ([long_writes.PAUSE_S] if connection.vendor == "sqlite" else [])


def test_the_connection_is_left_as_it_was_even_after_a_failure():
    def setting():
        return select("PRAGMA wal_autocheckpoint" if connection.vendor == "sqlite" else "SHOW checkpoint_timeout")

    before = setting()

    with pytest.raises(ZeroDivisionError), long_writes.long_write():
        raise ZeroDivisionError

    assert setting() == before

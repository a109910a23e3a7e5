import pytest

from apps.sync import reading
from tests.formats.folder import Folder
from tests.formats.writers import WRITERS


@pytest.fixture(params=WRITERS, ids=str)
def writer(request):
    """Each layout of each format, unless `with_writers` chooses among them."""
    return request.param


@pytest.fixture
def folder(db, writer, tmp_path):
    return Folder(writer, tmp_path / "store")


@pytest.fixture
def readings(monkeypatch):
    """What each reading of a unit gave to sync, in order."""
    results = []
    read_unit = reading.read_unit

    def noting(*arguments):
        results.append(read_unit(*arguments))
        return results[-1]

    monkeypatch.setattr(reading, "read_unit", noting)
    return results

import pytest

from apps.stores.registry import FORMATS
from tests.faults.stores import Folder


@pytest.fixture(params=[kind for kind, store_format in FORMATS.items() if store_format.has_sessions])
def kind(request):
    return request.param


@pytest.fixture
def folder(db, kind, tmp_path):
    return Folder(kind, tmp_path / "store")

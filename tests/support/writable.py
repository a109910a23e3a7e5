import pytest

from tests.support.stores import import_store

SECRET = "ghp_" + "Zk3vQ8mT1xWb7Rn4Ld9Ys2Hc6Jf0Pa5Ue8Gt"


def files_of(source):
    files = (path for path in source.root.rglob("*") if path.is_file())
    return {path.relative_to(source.root).as_posix(): path.read_bytes() for path in files}


def answer(response, status):
    assert response.status_code == status, response.content
    return response.json()


def refused_field(response):
    return ".".join(map(str, answer(response, 422)["detail"][0]["loc"])).removeprefix("body.body.")


@pytest.fixture
def typical(sample, admin):
    """`typical("crabtalk")` is a writable source with that kind's typical sample."""
    return lambda kind: import_store(sample(f"{kind}/typical"), kind, writable=True)

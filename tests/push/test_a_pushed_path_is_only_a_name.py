"""A sender chooses its source's path, which may also be a folder of the server's that is not theirs to read."""

import re

import pytest

from apps.purge.removal import purge_source
from config.api import api as site_api
from tests.support.api import Api
from tests.support.stores import import_store


@pytest.mark.parametrize("kind", ["arc-llama", "crabtalk", "tinyagents", "tinycortex"])
def test_no_route_answers_from_a_folder_of_that_name_on_the_server(kind, sample, laptop, reviewer):
    root = sample(f"{kind}/typical")
    source = import_store(root, owner=reviewer)
    laptop.push()
    purge_source(source, by=reviewer)
    session, api = laptop.copy.sessions.first(), Api(reviewer)
    known = {"source_id": laptop.copy.pk, "session_id": session.pk, "native_id": session.native_id}
    routes = [
        path.removeprefix("/api/v1").format(**known)
        for path, methods in site_api.get_openapi_schema()["paths"].items()
        if "get" in methods and set(re.findall(r"{(\w+)}", path)) <= known.keys()
    ]

    def answers():
        said = {route: api.call("GET", route, source_id=laptop.copy.pk) for route in routes}
        return {route: (answer.status_code, b"".join(answer)) for route, answer in said.items()}

    with_the_folder = answers()
    root.rename(root.with_name("elsewhere"))

    assert [route for route, answer in answers().items() if answer != with_the_folder[route]] == []

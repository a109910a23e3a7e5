"""Schemathesis makes up valid and invalid requests. None may get a 5xx or an answer outside the OpenAPI document."""

from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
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
from tests.faults.stores import Folder
from tests.support.stores import import_store

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# A made-up request to these would name a folder of this computer, or an address to call.
REACHING_OUT = {
    "POST /sources",
    "POST /source-previews",
    "POST /stores",
    "POST /agents/scaffold",
    "POST /snapshots/summary",
    "PUT /webhook",
    "POST /webhook/test",
}
SLOW = {"POST /samples"}
PLACE_FIELDS = {"folder", "path", "root", "url"}
KINDS_BY_ROUTE = {"chats": "arc-llama", "turns": "tinycortex", "snapshots": "vtcode", "thread": "tinyagents"}


@pytest.fixture
def token(transactional_db, api, admin, viewer, sample, tmp_path, settings):
    settings.ALLOWED_HOSTS = ["localhost", "testserver"]
    import_store(sample("crabtalk/typical"), writable=True)
    for kind in ("claude-code", *KINDS_BY_ROUTE.values()):
        folder = Folder(kind, tmp_path / kind)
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


def try_out(operation, mode, token, viewer):
    ids = real_ids(operation)

    @settings(max_examples=(2 if mode.is_positive else 1) * ROUNDS, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode), st.integers(0, 4))
    def check(case, made_up):
        for values in (case.path_parameters, case.body):
            if isinstance(values, dict):
                values.update({name: ids[name] for name in ids.keys() & values.keys() if made_up < 4})
                # The caller must stay an admin with a token.
                values.update({name: value for name, value in {"person_id": viewer.pk}.items() if name in values})
                values.update({"token_id": 0} if "token_id" in values else {})
        response = case.call(headers={"Authorization": f"Bearer {token}"})
        assert response.status_code not in (401, 429)
        case.validate_response(response, checks=CHECKS)

    # Some operations take nothing that could be made invalid.
    with suppress(*(() if mode.is_positive else (SkipTest, Unsatisfiable))):
        check()


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_no_request_gets_a_server_error_or_an_answer_outside_the_schema(mode, token, api, viewer):
    document = api.get("/openapi.json")
    schema = schemathesis.openapi.from_dict(document)
    schema.app = get_wsgi_application()
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]
    operations = [each for each in operations if name_of(each) not in REACHING_OUT | SLOW]
    # What removes things goes last, so that the rest has something to work on.
    operations.sort(key=lambda each: (each.path.endswith(("purge", "wipe")), each.method == "delete"))
    assert Step.objects.exists()
    assert len(operations) > 100

    failures = {}
    for operation in operations:
        body_fields = {name for body in operation.body for name in fields_of(body.definition["schema"], document)}
        assert "/chats" in operation.path or not body_fields & PLACE_FIELDS, f"Is {name_of(operation)} reaching out?"
        try:
            try_out(operation, mode, token, viewer)
        except (Exception, BaseExceptionGroup) as error:
            failures[name_of(operation)] = error

    assert not failures, "\n".join(
        f"{name}: {error} {getattr(error, '__notes__', '')}" for name, error in failures.items()
    )


def fields_of(schema, document):
    name = schema.get("$ref", "").rpartition("/")[2]
    return document["components"]["schemas"].get(name, schema).get("properties", {})

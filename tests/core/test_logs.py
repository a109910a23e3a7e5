import io
import json
import logging

import pytest

from apps.accounts.credentials import create_token
from apps.core.logs import SafeFormatter
from tests.support.client import Client

PRIVATE = "private-words"


@pytest.fixture(params=["text", "json"])
def log(request, caplog):
    caplog.set_level(logging.INFO, "apps")
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(SafeFormatter(as_json=request.param == "json"))
    handler.stream.is_json = request.param == "json"
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


def fail(*_, **__):
    try:
        {}[PRIVATE]
    except KeyError as error:
        raise RuntimeError(PRIVATE) from error


def test_a_crash_is_logged_by_type_and_place_without_its_text_or_the_links_secret(db, log, monkeypatch):
    monkeypatch.setattr("apps.accounts.views.sign_in.use_sign_in_link", fail)
    monkeypatch.setattr("apps.accounts.views.sign_in.user_of_link", fail)
    for path in ("sign-in", "join"):
        response = Client(raise_request_exception=False).get(f"/{path}/{PRIVATE}/", {"q": PRIVATE})
        assert (response.status_code, "Something went wrong" in response.text) == (500, True)

    assert PRIVATE not in log.getvalue()
    assert all(part in log.getvalue() for part in ("/join/[hidden]/", "RuntimeError", "KeyError", " in fail"))
    if log.is_json:
        assert [json.loads(line)["level"] for line in log.getvalue().splitlines()] == ["error", "info"] * 2


def test_a_crash_in_the_api_answers_in_its_shape(db, monkeypatch):
    monkeypatch.setattr("apps.accounts.access.use_token", fail)
    response = Client(raise_request_exception=False).get("/api/v1/me", headers={"Authorization": "Bearer x"})
    assert (response.status_code, list(response.json())) == (500, ["detail"])


def test_a_request_is_logged_by_route_and_person(client, admin, log):
    token = create_token(admin)
    client.get("/api/v1/search", {"q": PRIVATE}, headers={"Authorization": f"Bearer {token}"})

    [line] = log.getvalue().splitlines()
    expected = {"method": "GET", "route": "/api/v1/search", "status": 200, "person_id": admin.pk}
    if log.is_json:
        assert json.loads(line).items() >= expected.items()
    else:
        assert all(f" {name}={value}" in line for name, value in expected.items())
    assert (PRIVATE in line, token in line) == (False, False)


def test_messages_lose_tokens_passwords_queries_and_line_breaks(log):
    urls = f"tdk_0123abcd postgresql://me:{PRIVATE}@db/x /search/?q={PRIVATE}\nforged"
    logging.getLogger("library").warning("%s %s %s", urls, ValueError(PRIVATE), OSError(28, PRIVATE, PRIVATE))

    [line] = log.getvalue().splitlines()
    assert "[hidden] postgresql://[hidden]@db/x /search/?[hidden] forged ValueError OSError: No space left" in line

import json
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.db import connection

from apps.accounts.credentials import create_token
from apps.accounts.models import ApiToken
from apps.core import rates
from config.api import api as schema
from tests.formats.claude_code.writer import Transcript
from tests.support.client import Client
from tests.support.stores import import_store

HUGE = str(10**30)
FILL = "UPDATE {} SET label = zeroblob(200000000)"
RAISE_DISK_FULL = "CREATE FUNCTION pg_temp.fail() RETURNS trigger AS 'BEGIN RAISE disk_full; END' LANGUAGE plpgsql"
REMOTE = {"REMOTE_ADDR": "192.0.2.1"}


def post_json(api, text, route="/tokens"):
    return api.client.post(f"/api/v1{route}", text, content_type="application/json")


def test_a_large_body_is_refused_in_the_askers_own_form(api, signed_in, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**19
    big, message = {"label": "x" * 2**19}, "The request is larger than 0.5 MB."
    answers = [
        api.call("POST", "/tokens", big),
        signed_in.post("/account/tokens/", big),
        signed_in.post("/account/tokens/", big, headers={"HX-Request": "true"}),
    ]
    assert [answer.status_code for answer in answers] == [413] * 3
    assert (answers[0].json(), message in answers[1].text, answers[2].text) == ({"detail": message}, True, message)


def test_a_long_address_is_refused_but_the_longest_search_is_not(api):
    assert api.call("GET", "/search", q="\U00020000" * 1000).status_code == 200
    response = api.call("GET", "/search", q="x" * 17_000)
    assert (response.status_code, response.json()) == (414, {"detail": "The address is longer than 16 KB."})


def test_too_many_fields_are_refused(signed_in, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 3
    assert signed_in.get("/", {"tag": list("abcd")}).status_code == 413


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ('{"label": "a\\u0000"}', ["body", "label"], "NUL"),
        ('{"label": "a", "\\ud800": 1}', ["body", "\ufffd"], "surrogate"),
        ('{"n": [1, 9223372036854775808]}', ["body", "n", "1"], "too large"),
        ('{"n": 1' + "0" * 5000 + "}", ["body"], "too large"),
        ('{"n": NaN}', ["body", "n"], "finite"),
        ("[" * 201 + "]" * 201, ["body"], "200 levels"),
        ("[" * 100_000, ["body"], "200 levels"),
        ('{\n"label" 1}', ["body"], "line 2, column 9"),
        (b'{"label": "\xff"}', ["body"], "UTF-8"),
    ],
    ids=range(9),
)
def test_json_that_cannot_be_stored_is_refused_by_place_and_cause(api, text, place, cause):
    response = post_json(api, text)
    [fault] = response.json()["detail"]
    assert (response.status_code, fault["loc"], cause in fault["msg"]) == (422, place, True)


def test_json_at_the_limits_is_read(api):
    text = '{"label": "ok", "n": 9223372036854775807, "deep": ' + "[" * 199 + "]" * 199 + "}"
    assert post_json(api, text).status_code == 201


def test_a_form_with_nul_is_refused_and_a_search_with_it_is_not(signed_in, api, store):
    Transcript(store).prompt("go").call("Bash", {}, "left\0right")
    import_store(store)
    assert signed_in.post("/people/", {"name": "a\0"}).status_code == 422
    assert len(api.items("/search", q='"left\0right"')) == 1
    assert api.items("/audit", q="\0") == []


def test_a_body_that_carries_a_file_is_left_to_its_own_app(api, signed_in):
    body = json.dumps({"fields": {"description": "\0"}})
    assert "lone surrogate" not in post_json(api, body, "/agents").text
    assert signed_in.post("/configs/markdown/", {"text": "\0"}).status_code != 422


def test_no_route_fails_on_nul_in_its_path_or_a_huge_number_anywhere(transactional_db, api, store):
    Transcript(store).prompt("go")
    session_id = str(import_store(store).sessions.get().pk)
    for template, methods in schema.get_openapi_schema()["paths"].items():
        if "get" not in methods:
            continue
        usual = re.sub("{.*?}", "1", template.replace("{session_id}", session_id))
        numbers = [each["name"] for each in methods["get"]["parameters"] if "integer" in str(each["schema"])]
        asks = [(re.sub("{.*?}", odd, template), {}) for odd in ("\0", HUGE) if "{" in template]
        asks += [(usual, {name: HUGE}) for name in numbers if name != "limit" and name not in template]
        for path, query in asks:
            assert api.client.get(path, query).status_code < 500, (path, query)


def test_pages_do_not_fail_on_impossible_numbers(signed_in):
    assert signed_in.get(f"/sessions/{HUGE}/").status_code == 404
    for number in (HUGE, "9" * 5000):
        assert signed_in.get("/sessions/arrivals/", {"newest": number, "source": number}).status_code < 500


@pytest.fixture
def clock(settings, monkeypatch):
    """One request a second, and so 20 at once."""
    settings.REQUESTS_PER_SECOND = 1
    now = SimpleNamespace(s=0)
    monkeypatch.setattr(rates, "time", SimpleNamespace(monotonic=lambda: now.s))
    return now


def statuses(client, count, token, **meta):
    headers = {"Authorization": f"Bearer {token}"}
    return [client.get("/api/v1/me", headers=headers, **meta).status_code for _ in range(count)]


def test_one_person_over_the_rate_waits_and_others_at_their_address_do_not(client, clock, admin, viewer):
    token = create_token(admin)
    assert statuses(client, 22, token, **REMOTE) == [200] * 21 + [429]  # The first counts against the address.
    refused = client.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}, **REMOTE)
    assert (refused["Retry-After"], "Too many requests" in refused.json()["detail"]) == ("1", True)
    assert statuses(client, 1, create_token(viewer), **REMOTE) == [200]
    clock.s += 1
    assert statuses(client, 2, token, **REMOTE) == [200, 429]


def test_made_up_tokens_count_against_the_address(client, clock, db):
    assert [statuses(client, 1, f"tdk_{n}", **REMOTE)[0] for n in range(21)] == [401] * 20 + [429]
    assert statuses(client, 1, "tdk_0", REMOTE_ADDR="192.0.2.2") == [401]
    assert client.get("/healthz", **REMOTE).status_code == 200


def test_this_machine_has_no_rate_but_a_proxy_on_it_has(client, clock, db):
    assert 429 not in statuses(client, 30, "none")
    assert 429 in statuses(client, 30, "none", HTTP_X_FORWARDED_FOR="192.0.2.1")


def test_a_locked_database_answers_503_and_then_recovers(transactional_db, api):
    api.get("/me")
    if connection.vendor == "sqlite":
        other = sqlite3.connect(connection.settings_dict["NAME"])
        impatient, hold = "PRAGMA busy_timeout = 1", "BEGIN IMMEDIATE"
    else:
        other = connection.Database.connect(**connection.get_connection_params())
        impatient, hold = "SET lock_timeout = 1", f"LOCK TABLE {ApiToken._meta.db_table} IN SHARE MODE"
    with closing(other), closing(connection):
        connection.cursor().execute(impatient)
        other.execute(hold)
        response = api.call("POST", "/tokens", {})
    assert (response.status_code, response["Retry-After"], "locked" in response.json()["detail"]) == (503, "5", True)
    assert api.call("POST", "/tokens", {}).status_code == 201


def test_a_full_database_answers_503(transactional_db, admin):
    browser = Client()
    browser.force_login(admin)
    with closing(connection), connection.cursor() as cursor:
        table = ApiToken._meta.db_table
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA max_page_count = 1")  # As low as the present size.
            cursor.execute(f"CREATE TEMP TRIGGER fill AFTER INSERT ON {table} BEGIN {FILL.format(table)}; END")
        else:
            cursor.execute(RAISE_DISK_FULL)
            cursor.execute(f"CREATE TRIGGER fill AFTER INSERT ON {table} EXECUTE FUNCTION pg_temp.fail()")
        response = browser.post("/account/tokens/", {"label": "x"})
    assert (response.status_code, "disk is full" in response.text, ApiToken.objects.count()) == (503, True, 0)

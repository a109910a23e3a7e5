import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.sync.run import sync_source
from tests.support.browser import assert_accessible
from tests.support.stores import import_store

FILE = "?path=hush.py"
TABLES = ["/usage/?by=project", "/usage/?view=groups", "/usage/sessions/?", "/usage/prices/?", "/tools/?"]
TABLES += [
    "/tools/commands/?",
    "/tools/calls/?",
    "/tools/calls/?status=failed",
    "/files/?",
    f"/files/edits/{FILE}",
    f"/files/mentions/{FILE}",
]
TABLES += ["/sessions.csv?sort=-cost"]
PAGES = [*TABLES, "/usage/?day=2026-09-01", "/usage/?view=days&by=class"]
ROUTES = ["/usage", "/usage/sessions", "/usage/days/2026-09-01", "/prices", "/tools", "/tools/servers", "/tools/calls"]
ROUTES += ["/tools/commands", "/files", "/files/edits", "/files/mentions"]


def work(spend, name, **options):
    session = spend(name, "2026-09-01T09:00", 2, cwd="/home/dev/secret-project", **options)
    session.call("Write", {"file_path": f"{session.cwd}/hush.py", "content": "=secret()"})
    for _ in range(3):
        session.call("Bash", {"command": "secret hush.py"}, "=secret error", failed=True)


def text_of(response):
    assert response.status_code == 200
    return response.getvalue().decode("utf-8-sig")


def everything(client, api):
    pages = [text_of(client.get(path)) for path in (*PAGES, *(f"{path}&format=csv" for path in TABLES))]
    return " ".join([*pages, *(str(api.get(route, path="hush.py", by="project")) for route in ROUTES)])


def test_a_totals_only_source_gives_figures_and_no_text(api, signed_in, reviewer, store, spend):
    work(spend, "secret")
    import_store(store, owner=reviewer, visibility="totals")

    assert "secret" not in everything(signed_in, api)
    [group] = api.get("/usage", by="project")["groups"]
    assert (group["key"], group["requests"]) == (None, 5)
    assert api.get("/usage", project="secret-project")["totals"]["requests"] == 0
    assert [(each["session_id"], each["person"]) for each in api.items("/usage/sessions")] == [(None, "reviewer")]
    assert {tool["name"]: tool["errors"] for tool in api.items("/tools")} == {"Bash": 3, "Write": 0}
    assert api.items("/tools/calls", error="=secret error") == []


def test_a_private_source_gives_nothing_even_to_an_admin(api, signed_in, reviewer, store, spend):
    work(spend, "secret", model="secret-model")
    import_store(store, owner=reviewer, visibility="private")

    seen = everything(signed_in, api)

    assert not [word for word in ("secret", "Bash", "reviewer") if word in seen]
    assert api.get("/usage")["totals"]["tokens"] is None


@pytest.mark.parametrize("path", TABLES)
def test_every_table_is_csv_without_formulas(signed_in, admin, store, spend, path):
    work(spend, "s1", model="=model")
    import_store(store, owner=admin, visibility="private")

    header, *rows = csv.reader(io.StringIO(text_of(signed_in.get(f"{path}&format=csv"))))

    assert {len(row) for row in rows} == {len(header)}
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]


def test_more_rows_need_no_more_queries(signed_in, admin, store, spend):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            for path in TABLES:
                signed_in.get(path)
        return len(queries)

    work(spend, "s1")
    source = import_store(store, owner=admin)
    count_queries()
    before = count_queries()
    for name in ("s2", "s3"):
        work(spend, name)
    sync_source(source)

    assert count_queries() == before


@pytest.mark.browser
def test_a_click_on_a_day_explains_it_and_the_pages_are_accessible(visit, admin, store, spend):
    work(spend, "s1")
    spend("s2", "2026-09-02T09:00", 1, model="large-1")
    import_store(store, owner=admin)
    page = visit(admin, "/usage/", timezone_id="UTC")

    page.locator(".chart svg a").first.click()

    page.get_by_role("link", name="same Bash call failed 3×").wait_for()
    assert_accessible(page)
    for path in ("/tools/", f"/files/edits/{FILE}"):
        page.goto(path)
        assert_accessible(page)

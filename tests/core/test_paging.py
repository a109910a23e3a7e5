import pytest

from apps.core.paging import Paging, ordered, page_of
from apps.sessions.models import Session
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("order", ["pk", "-active_at", "tool_ms", "-tool_ms", "title"])
def test_pages_cover_every_row_once_through_ties_and_unknown_values(sample, order):
    import_store(sample("claude-code/traps"))
    seen, cursor = [], None

    while True:
        page = page_of(Session.objects.all(), Paging(limit=2, cursor=cursor), order)
        seen += page["items"]
        if not (cursor := page["next"]):
            break

    assert seen == list(ordered(Session.objects.all(), order))


@pytest.mark.parametrize("cursor", ["nonsense", "é", "WyJ4IiwgMV0", "W10"])
def test_a_cursor_from_elsewhere_is_a_422(api, cursor):
    assert api.call("GET", "/sessions", cursor=cursor).status_code == 422

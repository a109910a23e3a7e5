import pytest

from apps.sessions.models import Session
from apps.usage.totals import refresh_totals
from tests.support.subagents import Subagent


@pytest.fixture
def family(chat, imported):
    """A session, its subagent, and that one's subagent, in which two calls fail."""
    chat.prompt("Go").call("Task", {"prompt": "Build"}, call_id="task")
    Subagent(chat, "a1").prompt("Delegate further").reply("Done")
    Subagent(chat, "a2").prompt("Build").call("Bash", {"command": "a"}, failed=True).call("Edit", {}, failed=True)
    session = imported()
    middle, deepest = Session.objects.filter(is_subagent=True).order_by("native_id")
    deepest.parent = middle
    deepest.save()
    refresh_totals([deepest])
    return session, middle, deepest


def test_usage_counts_them_all_under_the_session(family, api):
    assert [(each["session_id"], each["requests"]) for each in api.items("/usage/sessions")] == [(family[0].pk, 4)]


def test_failures_names_those_that_failed(family, signed_in):
    session, middle, deepest = family
    middle.steps.update(status="failed", inherited=True)

    page = signed_in.get(session.get_absolute_url(), {"show": "failures"}).text

    assert "No failures of its own" in page
    assert f'href="{deepest.get_absolute_url()}?show=failures"' in page
    assert "2 failures" in page
    assert f"{middle.get_absolute_url()}?show=failures" not in page

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.models import AuditEntry
from apps.findings.models import Finding
from tests.findings.planted import later, plant
from tests.support.api import Api


def states(api, **query):
    return {each["id"]: each["state"] for each in api.items("/findings", **query)}


def test_an_ignored_finding_stays_ignored_when_it_happens_again(store, api):
    finding = plant(store)
    api.call("PATCH", f"/findings/{finding}", {"state": "ignored"})

    plant(store, sessions=1, start=later())

    assert states(api) == {finding: "ignored"}
    assert states(api, state="open") == {}


def test_one_that_came_back_can_be_fixed_again_or_reopened(store, api):
    finding = plant(store)
    Finding.objects.update(state="fixed", fixed_at=timezone.now() - timedelta(hours=2))
    plant(store, sessions=1, start=timezone.now() - timedelta(hours=1))
    assert states(api) == {finding: "came_back"}

    assert api.call("PATCH", f"/findings/{finding}", {"state": "fixed"}).json()["state"] == "fixed"
    reopened = api.call("PATCH", f"/findings/{finding}", {"state": "open"}).json()

    assert (reopened["state"], reopened["fixed_at"]) == ("open", None)


def test_marking_it_fixed_twice_keeps_the_first_time(store, api):
    route = f"/findings/{plant(store)}"

    times = [api.call("PATCH", route, {"state": "fixed"}).json()["fixed_at"] for _ in range(2)]

    assert times[0] == times[1]
    assert api.call("PATCH", route, {"state": "came_back"}).status_code == 422


def test_its_state_does_not_depend_on_the_days_shown(store, api):
    finding = plant(store)
    api.call("PATCH", f"/findings/{finding}", {"state": "fixed"})
    [fixed] = api.items("/findings", **{"from": timezone.localdate()})
    assert (fixed["state"], fixed["sessions"], fixed["last_at"]) == ("fixed", 0, None)

    plant(store, sessions=1, start=later())

    assert states(api, to="2026-09-02") == {finding: "came_back"}


def test_it_is_assigned_only_to_a_reviewer_who_can_see_it(store, api, admin, reviewer, viewer):
    route = f"/findings/{plant(store, owner=admin, visibility='private')}"

    for name in ("reviewer", "viewer", "nobody-at-all"):
        assert api.call("PATCH", route, {"state": "ignored", "assignee": name}).status_code == 422
    assert api.get(route)["state"] == "open"

    assert api.call("PATCH", route, {"assignee": "Admin"}).json()["assignee"] == "admin"
    assert api.call("PATCH", route, {"state": "open"}).json()["assignee"] == "admin"
    assert (len(states(api, assignee="admin")), len(states(api, assignee=""))) == (1, 0)
    assert api.call("PATCH", route, {"assignee": None}).json()["assignee"] is None


def test_a_page_opened_earlier_does_not_undo_an_assignment(store, api, signed_in, reviewer):
    finding = plant(store)
    api.call("PATCH", f"/findings/{finding}", {"assignee": "reviewer"})

    page = signed_in.post(f"/findings/{finding}/assign/", {"assignee": "admin", "previous": ""}, follow=True)

    assert "Meanwhile this was assigned to reviewer" in page.text


def test_a_comment_is_deleted_by_its_author_or_an_admin(store, api, reviewer):
    route = f"/findings/{plant(store)}/comments"
    theirs = Api(reviewer).call("POST", route, {"body": "Use the venv"}).json()
    mine = api.call("POST", route, {"body": "Agreed"}).json()

    assert api.call("POST", route, {"body": " "}).status_code == 422
    assert Api(reviewer).call("DELETE", f"{route}/{mine['id']}").status_code == 403
    assert api.call("DELETE", f"{route}/{theirs['id']}").status_code == 204
    assert [(each["author"], each["body"]) for each in api.items(route)] == [("admin", "Agreed")]


def test_merged_findings_count_as_one_until_that_is_undone(store, api):
    kept, part = plant(store), plant(store, "ruff", 4)
    api.call("PATCH", f"/findings/{part}", {"state": "ignored"})
    api.call("POST", f"/findings/{part}/comments", {"body": "The same cause"})

    api.call("POST", f"/findings/{part}/merge", {"into": kept})
    plant(store, "ruff", 1, start=later())

    [merged] = api.items("/findings")
    assert (merged["id"], merged["state"], merged["sessions"]) == (kept, "open", 8)
    assert "pytest" in merged["title"]
    assert api.get(f"/findings/{part}")["id"] == kept
    assert len(api.items(f"/findings/{kept}/comments")) == 1

    assert api.call("DELETE", f"/findings/{kept}/merged/{part}").status_code == 204

    apart = {each["id"]: (each["state"], each["sessions"]) for each in api.items("/findings")}
    assert apart == {kept: ("open", 3), part: ("ignored", 5)}
    assert api.items(f"/findings/{kept}/comments") == []


def test_merges_make_no_chain_and_no_circle(store, api):
    first, second, third = (plant(store, program) for program in ("pytest", "ruff", "mypy"))

    api.call("POST", f"/findings/{first}/merge", {"into": second})
    api.call("POST", f"/findings/{second}/merge", {"into": third})

    assert [part["id"] for part in api.items(f"/findings/{third}/merged")] == [first, second]
    assert api.call("POST", f"/findings/{third}/merge", {"into": first}).status_code == 422


@pytest.mark.parametrize("kind", ["watch", "risk"])
def test_only_findings_of_one_kind_are_merged(store, api, kind):
    first, second = plant(store), plant(store, "ruff")
    Finding.objects.filter(pk=second).update(kind=kind)

    assert api.call("POST", f"/findings/{first}/merge", {"into": second}).status_code == 422


def test_changes_are_audited_without_a_word_of_any_session(store, api):
    kept, part = plant(store), plant(store, "ruff")

    api.call("PATCH", f"/findings/{kept}", {"state": "fixed", "assignee": "admin"})
    api.call("POST", f"/findings/{part}/merge", {"into": kept})
    api.call("DELETE", f"/findings/{kept}/merged/{part}")

    entries = AuditEntry.objects.filter(action__startswith="finding.").order_by("pk")
    assert list(entries.values_list("action", "target", "detail")) == [
        ("finding.state", f"finding {kept}", {"state": "fixed"}),
        ("finding.assign", f"finding {kept}", {"assignee": "admin"}),
        ("finding.merge", f"finding {part}", {"into": kept}),
        ("finding.unmerge", f"finding {part}", {"out_of": kept}),
    ]


def test_it_fills_a_review_queue(store, api):
    finding = plant(store)
    plant(store, "ruff")

    queue = api.call("POST", "/queues", {"name": "Missing pytest", "query": f"finding={finding}"}).json()

    queued = {item["session_id"] for item in api.items(f"/queues/{queue['id']}/sessions")}
    assert queued == {each["session_id"] for each in api.items(f"/findings/{finding}/occurrences")}
    assert len(queued) == 3

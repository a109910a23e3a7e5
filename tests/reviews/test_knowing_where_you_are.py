import re

from django.utils.html import escape

from apps.reviews.queues import create_queue
from tests.support.stores import import_store


def section_of(page):
    return re.findall(r'<a href="([^"]+)" aria-current="page" data-key="g', page)


def test_a_session_being_scored_belongs_to_review_and_its_queue(signed_in, admin, session):
    item = create_queue("Weekly", [session], by=admin).items.get()

    reading, scoring = (signed_in.get(each.get_absolute_url()).text for each in (session, item))

    assert (section_of(reading), section_of(scoring)) == (["/"], ["/review/"])
    for only_when_reading in ("Next session", "In Weekly"):
        assert only_when_reading in reading
        assert only_when_reading not in scoring
    assert "Add to Weekly" not in reading


def test_a_queue_tells_subagents_apart_by_their_parents(signed_in, admin, sample):
    child = import_store(sample("claude-code/traps")).sessions.exclude(parent=None).earliest("pk")

    page = signed_in.get(create_queue("Subagents", [child], by=admin).get_absolute_url()).text

    assert f"Subagent of {escape(child.parent.title[:40])}" in page

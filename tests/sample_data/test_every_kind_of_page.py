import re
from itertools import cycle
from urllib.parse import urlencode

import pytest
from django.urls import reverse

from apps.configs.models import Entry
from apps.repositories.models import Commit
from apps.reviews.models import Queue
from apps.reviews.queues import create_queue
from apps.samples.loading import load_samples
from apps.sessions.models import Session
from apps.sources.models import Problem, Source
from tests.support.browser import violations
from tests.support.stores import import_store

PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1440, "height": 900}
# The width decides what is on a page, and the theme only its colours. So each page is checked at both widths and in
# both themes, and the pairing alternates from page to page, which shows what they share in all four ways.
VIEWS = cycle([[(PHONE, "light"), (DESKTOP, "dark")], [(DESKTOP, "light"), (PHONE, "dark")]])


def session_pages():
    def titled(title):
        return Session.objects.get(title__startswith=title).get_absolute_url()

    coding, looping = titled("Pay part of an order"), titled("Get the gift card migration")
    return [
        "/",
        "/?person=nobody",
        *(coding + tab for tab in ("", "trace/", "changes/", "raw/", "find/?q=card", "save-as/", "purge/")),
        looping,
        looping + "comments/",
        titled("Refund the returned tea set") + "checkpoints/",
        titled("Wording for the expired gift card"),
        "/chats/",
        "/chats/new/",
        "/chats/import/",
        "/search/",
        "/search/?q=gift+card+is:failed",
    ]


def findings_pages():
    return ["/overview/", "/overview/?to=2020-01-07", "/findings/"]


def usage_pages():
    day = Session.objects.get(title__startswith="Get the gift card migration").started_at.date()
    file = urlencode({"path": "shop/cart/totals.py", "project": "webshop"})
    return [
        f"/usage/?day={day}",
        "/usage/sessions/",
        "/usage/prices/",
        "/tools/",
        "/tools/calls/?server=tracker",
        "/files/",
        f"/files/edits/?{file}",
        f"/files/mentions/?{file}",
    ]


def commit_pages():
    commit = Commit.objects.get(subject__startswith="Let a gift card")
    pull = "/pulls/github.example.com/teashop/webshop/48/"
    return ["/commits/", commit.get_absolute_url(), f"/search/?q={commit.sha[:7]}", pull, "/sources/add-repository/"]


def review_pages():
    queue = Queue.objects.earliest("pk")
    return ["/review/", "/review/queues/new/", queue.get_absolute_url(), "/review/webhook/"]


def config_pages():
    changed = Entry.objects.filter(kind="agent").latest("revision")
    editors = {entry.kind: entry.get_absolute_url() for entry in Entry.objects.all()}
    return [
        "/configs/",
        "/agents/new/",
        *editors.values(),
        *(changed.get_absolute_url() + tab for tab in ("history/", "sessions/", "delete/")),
        reverse("effect:effect", args=[changed.pk]),
    ]


def source_and_people_pages():
    problem, source = Problem.objects.earliest("pk"), Source.objects.earliest("pk")
    return [
        "/sources/",
        f"/sources/add/?{urlencode({'folder': source.path})}",
        "/sources/new/",
        f"/sources/{source.pk}/",
        f"/sources/{source.pk}/changes/",
        f"/sources/{problem.source_id}/problems/",
        f"/sources/problems/{problem.pk}/",
        "/people/",
        "/account/",
        "/account/tokens/",
        "/audit/",
    ]


def faults_of(page):
    faults = []
    for size, theme in next(VIEWS):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        found = violations(page)
        if extra := page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"):
            found.append(f"scrolls sideways by {extra} px")
        faults += [f"{page.url} at {size['width']} px in {theme}: {fault}" for fault in found]
    return faults


@pytest.mark.browser
@pytest.mark.long
def test_every_kind_of_page_is_accessible_wide_and_narrow_in_light_and_dark(visit, admin, viewer, sample, monkeypatch):
    load_samples(by=admin)
    import_store(sample("tinyagents/edges"))  # The sample data has no problems to show.
    paths = [
        *session_pages(),
        *findings_pages(),
        *usage_pages(),
        *review_pages(),
        *config_pages(),
        *source_and_people_pages(),
    ]
    paths += commit_pages()
    faults = []

    def check(page, path, status=200):
        assert page.goto(path).status == status, path
        faults.extend(faults_of(page))

    queue = create_queue("To score", [Session.objects.get(title__startswith="Pay part of an order")], by=admin)
    page = visit(admin, queue.get_absolute_url())
    page.get_by_role("button", name="Review the next session").click()
    page.wait_for_url("**/sessions/**")
    faults.extend(faults_of(page))
    for path in paths:
        check(page, path)

    check(page, "/no-such-page/", 404)
    monkeypatch.setattr("apps.tools.views.tools.tool_report", lambda *_: 1 / 0)
    check(page, "/tools/", 500)
    page = visit(viewer, "/account/")
    check(page, "/people/", 403)
    page.context.clear_cookies()
    check(page, "/sign-in/")
    assert not faults, "\n".join(faults)


@pytest.mark.browser
def test_one_faint_text_among_many_is_found(visit, admin):
    page = visit(admin, "/account/")
    page.evaluate("""() => {
        document.querySelector("main").innerHTML = `<h1>Rows</h1>${"<p>A line of text</p>".repeat(50)}`;
        document.querySelectorAll("main p")[20].style.color = "#ccc";
    }""")

    [found] = violations(page)

    assert re.match(r"color-contrast .*:nth-child\(22\)$", found)

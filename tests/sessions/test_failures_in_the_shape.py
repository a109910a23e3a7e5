import re
from itertools import pairwise

import pytest
from django.template.loader import render_to_string

from apps.sessions.models import Session
from apps.sessions.strips import small_strip


@pytest.mark.parametrize("shape", ["5x5x5." * 32, "5x" * 96, "5.5x" * 20])
def test_small_crosses_stand_apart_on_whole_pixels_with_no_bar_behind(shape):
    bars, crosses = small_strip(shape)
    lefts = [int(x) for x in re.findall(r"M(\S+)", crosses)]
    extents = [(float(x), float(x) + float(width)) for x, width in re.findall(r"M(\S+) 16v-\d+h([\d.]+)", bars)]

    assert len(lefts) >= 10
    assert min(after - before for before, after in pairwise(lefts)) >= 8
    assert not [x for x in lefts for start, end in extents if start < x + 4 and x < end]


def test_wide_bars_end_on_the_line_that_the_crosses_stand_on(rf):
    strip = render_to_string("sessions/_shape.html", {"session": Session(pk=1, shape="1.5x9.")}, rf.get("/"))
    bars = re.findall(r' y="(\d+)%" height="(\d+)%"', strip)

    assert bars == [("90", "10"), ("50", "50"), ("10", "90")]


@pytest.mark.browser
def test_a_phone_marks_failures_with_crosses_that_do_not_touch(visit, admin, chat, imported):
    chat.prompt("Go")
    session = imported()
    Session.objects.update(shape="5x" * 96)
    page = visit(admin, session.get_absolute_url(), viewport={"width": 390, "height": 700})

    boxes = page.locator(".wide-shape path").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    shown = [box for box in boxes if box["width"]]
    assert len(shown) == 32
    assert all(before["right"] < after["left"] for before, after in pairwise(shown))


def test_the_wide_strips_links_keep_the_query_as_text(rf):
    request = rf.get("/", {"queue": '"><b>', "thread": "2"})
    strip = render_to_string("sessions/_shape.html", {"session": Session(pk=1, shape="1.")}, request)

    assert 'href="/sessions/1/shape/0/?queue=%22%3E%3Cb%3E&amp;thread=2"' in strip

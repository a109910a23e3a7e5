import random
from datetime import timedelta
from itertools import pairwise

import pytest

from apps.usage.series_labels import LINE_HEIGHT, Series, labels_of
from tests.formats.claude_code.writer import START, Transcript
from tests.support.stores import import_store


def labels_at(heights):
    return labels_of([Series(f"model {at}", "series-1", "$1.00", 50, y) for at, y in enumerate(heights)], 200).items


def test_a_label_with_room_is_level_with_its_segment():
    assert [(label.text, label.y) for label in labels_at([150, 40])] == [("model 1", 40), ("model 0", 150)]


@pytest.mark.parametrize("seed", range(10))
def test_labels_keep_their_order_stay_in_the_chart_and_never_overlap(seed):
    rng = random.Random(seed)
    labels = labels_at([rng.choice([0, 199, rng.randrange(200)]) for _ in range(7)])

    assert all(0 < label.y < 200 for label in labels)
    for upper, lower in pairwise(labels):
        assert upper.series.y <= lower.series.y
        assert lower.y - upper.y >= LINE_HEIGHT


def test_each_label_leads_from_the_last_day_of_its_series(store, signed_in):
    Transcript(store, "late", model="claude-haiku-4-5").prompt("Go").reply("Done")
    Transcript(store, "early", start=START - timedelta(days=200)).prompt("Go").reply("Done")
    import_store(store)

    chart = signed_in.get("/usage/?from=2026-01-01&to=2026-09-30").context["chart"]

    sonnet, haiku = (bar.x for bar in chart.bars if bar.segments)
    ends = {label.text: label.series.x for label in chart.labels.items}
    assert ends == {"claude-sonnet-4-6": sonnet, "claude-haiku-4-5": haiku}
    assert [f"{bar.day:%d %b}" for bar in chart.bars if bar.labelled] == ["01 Feb", "01 Apr", "01 Jun", "01 Aug"]


def test_no_leader_crosses_the_chart(store, signed_in):
    Transcript(store, "late", model="claude-haiku-4-5").prompt("Go").reply("Done")
    Transcript(store, "early", start=START - timedelta(days=200)).prompt("Go").reply("Done")
    import_store(store)

    page = signed_in.get("/usage/?from=&to=")

    leaders = {label.text: label.series.has_leader for label in page.context["chart"].labels.items}
    assert leaders == {"claude-sonnet-4-6": False, "claude-haiku-4-5": True}
    assert page.text.count('<line class="series-') == 1

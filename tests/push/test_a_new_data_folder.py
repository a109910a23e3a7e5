"""The laptop's data folder is wiped, and with it the key that made every alias."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.purge.removal import purge_source
from apps.push.models import Identity
from apps.search import index
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.pushing import figures
from tests.support.stores import import_store


def pushed():
    return Source.objects.exclude(machine="").order_by("pk")


@pytest.mark.parametrize(
    ("case", "before", "after"),
    [
        ("claude-code/traps", "totals", "totals"),
        ("claude-code/traps", "totals", "team"),
        ("claude-code/traps", "team", "totals"),
        ("tinyagents/typical", "totals", "totals"),
    ],
)
def test_nothing_counts_twice(sample, laptop, reviewer, case, before, after):
    source = import_store(sample(case), owner=reviewer, visibility=before)
    laptop.push()
    ids = set(laptop.copy.sessions.values_list("pk", flat=True))
    Identity.objects.all().delete()
    Source.objects.filter(pk=source.pk).update(visibility=after)

    laptop.push()

    assert set(laptop.copy.sessions.values_list("pk", flat=True)) == ids
    assert (figures(laptop.copy), laptop.copy.visibility, index.check()) == (figures(source), after, [])
    assert "not here" not in laptop.warnings.getvalue()


def test_two_stores_stay_apart_and_keep_what_only_the_server_still_has(tmp_path, laptop, reviewer):
    def session(store, days):
        return Transcript(tmp_path / store, f"s{days}", start=timezone.now() - timedelta(days=days)).prompt("Hello")

    growing, vanishing, _ = session("one", 1), session("one", 2), session("two", 3)
    sources = [import_store(tmp_path / name, owner=reviewer, visibility="totals") for name in ("one", "two")]
    laptop.push()
    for source in sources:
        purge_source(source, by=reviewer)
    Identity.objects.all().delete()
    vanishing.path.unlink()
    growing.prompt("More")
    for name in ("two", "one"):
        import_store(tmp_path / name, owner=reviewer, visibility="totals")

    laptop.push()

    assert [sorted(each.sessions.values_list("prompts", flat=True)) for each in pushed()] == [[1, 2], [1]]


def test_another_store_is_not_taken_for_the_old_one(tmp_path, laptop, reviewer):
    Transcript(tmp_path / "old", start=timezone.now() - timedelta(days=2)).prompt("Hello")
    old = import_store(tmp_path / "old", owner=reviewer, visibility="totals")
    laptop.push()
    purge_source(old, by=reviewer)
    Identity.objects.all().delete()
    Transcript(tmp_path / "new", start=timezone.now()).prompt("Hello")
    import_store(tmp_path / "new", owner=reviewer, visibility="totals")

    laptop.push()

    assert pushed().count() == 2
    assert "not here" in laptop.warnings.getvalue()

import pytest

from apps.configs.models import Entry
from apps.purge.removal import purge_source
from apps.reviews.handover import change_tags
from apps.reviews.saved_filters import save_filter
from apps.sources.models import Source
from tests.formats.claude_code.writer import START, Transcript
from tests.support.stores import import_store


@pytest.fixture
def merger(tmp_path, reviewer, sessions):
    """A source of the reviewer's, beside one that stays open."""
    root = tmp_path / "merger"
    chat = Transcript(root, "m", cwd="/home/dev/merger", model="merger-1", start=START.replace(year=2099))
    chat.prompt("Go", gitBranch="merger").reply("Done.")
    (root / "CLAUDE.md").write_text("Be brief.\n")
    source = import_store(root, owner=reviewer)
    change_tags(list(source.sessions.all()), add=["merger"], by=reviewer)
    return source


def is_shown(api, signed_in):
    places = [signed_in.get("/").text, signed_in.get("/review/queues/new/").text, str(api.items("/filters"))]
    [shown] = {"The deal" in text for text in places}
    return shown


@pytest.mark.parametrize(
    "query",
    [
        "project=merger",
        "failing=true&branch=merger",
        "model=merger-1",
        "tag=Merger",
        "source={source}",
        "config={entry}",
        "config_revision={entry}.1",
    ],
)
def test_a_shared_filter_is_withheld_while_what_it_names_is_hidden(api, other, signed_in, merger, reviewer, query):
    query = query.format(source=merger.pk, entry=Entry.objects.get().pk)
    saved = save_filter("The deal", query, by=reviewer, shared=True)
    assert is_shown(api, signed_in)

    Source.objects.filter(pk=merger.pk).update(visibility="totals")

    assert not is_shown(api, signed_in)
    assert [each["name"] for each in other.items("/filters")] == ["The deal"]
    answers = [
        signed_in.post(f"/review/filters/{saved.pk}/delete/"),
        api.call("DELETE", f"/filters/{saved.pk}"),
        api.call("POST", "/queues", {"name": "Peek", "filter_id": saved.pk}),
    ]
    assert {answer.status_code for answer in answers} == {404}


def test_a_purged_projects_name_does_not_stay_in_the_teams_tabs(api, signed_in, merger, reviewer):
    save_filter("The deal", "project=merger", by=reviewer, shared=True)

    purge_source(merger, by=reviewer)

    assert not is_shown(api, signed_in)


def test_a_filter_that_names_nothing_hidden_stays_though_it_matches_nothing(api, signed_in, merger, reviewer):
    save_filter("The deal", "project=shop&failing=true&days=1&tag=todo&sort=title", by=reviewer, shared=True)
    Source.objects.filter(pk=merger.pk).update(visibility="private")

    assert is_shown(api, signed_in)


def test_removing_a_tab_says_whose_it_is_and_who_loses_it(signed_in, reviewer, sessions):
    save_filter("Shop", "project=shop", by=reviewer, shared=True)

    assert "reviewer saved it, and it goes for the whole team." in signed_in.get("/?project=shop").text

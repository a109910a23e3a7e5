"""A copy of a store pushed under another key: from a new laptop, or from a new data folder on the same one."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from apps.purge.removal import purge_session, purge_source
from apps.push.models import Identity, Machine
from apps.search import index
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.usage.models import ModelUse
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def become_another_machine():
    Identity.objects.all().delete()


def pushed(person):
    return Session.objects.counted_for(person).exclude(source__machine="")


def counted(person):
    tokens = ModelUse.objects.filter(session__in=pushed(person)).values_list("input_tokens", "output_tokens")
    return sorted(pushed(person).values_list("prompts", "tool_calls")), sorted(tokens, key=repr)


@pytest.mark.parametrize(
    ("case", "before", "after"),
    [
        ("claude-code/traps", "team", "team"),
        ("claude-code/traps", "totals", "totals"),
        ("claude-code/traps", "totals", "team"),
        ("claude-code/traps", "team", "totals"),
        ("crabtalk/typical", "team", "team"),
        ("crabtalk/typical", "totals", "totals"),
        ("tinyagents/typical", "totals", "totals"),
    ],
)
def test_nothing_counts_twice(sample, laptop, admin, reviewer, case, before, after):
    source = import_store(sample(case), owner=reviewer, visibility=before)
    laptop.push()
    first = counted(admin)
    become_another_machine()
    Source.objects.filter(pk=source.pk).update(visibility=after)

    laptop.push()

    assert (counted(admin), counted(reviewer), index.check()) == (first, first, [])
    assert pushed(admin).visible_to(admin).exists() == (before == after == "team")


@pytest.mark.parametrize("visibility", ["team", "totals"])
def test_a_session_goes_on_and_what_only_the_server_has_stays(store, laptop, reviewer, visibility):
    growing, vanishing = (
        Transcript(store, f"s{days}", start=timezone.now() - timedelta(days=days)).prompt("Hello") for days in (1, 2)
    )
    source = import_store(store, owner=reviewer, visibility=visibility)
    laptop.push()
    purge_source(source, by=reviewer)
    become_another_machine()
    vanishing.path.unlink()
    growing.prompt("More")
    import_store(store, owner=reviewer, visibility=visibility)

    laptop.push()

    assert sorted(pushed(reviewer).values_list("prompts", flat=True)) == [1, 2]


@pytest.mark.parametrize("visibility", ["team", "totals"])
@pytest.mark.parametrize("whole_source", [False, True])
def test_what_was_purged_on_the_server_does_not_return(store, laptop, reviewer, visibility, whole_source):
    Transcript(store, str(uuid4())).prompt("Hello")
    import_store(store, owner=reviewer, visibility=visibility)
    laptop.push()
    if whole_source:
        purge_source(laptop.copy, by=reviewer)
    else:
        purge_session(laptop.copy.sessions.get(), by=reviewer)
    become_another_machine()

    laptop.push()

    assert not pushed(reviewer).exists()
    assert "1 purged on the server" in laptop.push()


def test_a_store_that_is_private_on_the_server_stays_so_and_the_page_says_why(store, laptop, admin, reviewer, client):
    Transcript(store).prompt("Dear diary")
    import_store(store)
    laptop.push()
    Source.objects.filter(machine="laptop").update(visibility="private")
    become_another_machine()

    laptop.push()

    assert not pushed(admin).exists()
    client.force_login(reviewer)
    assert "shares less than your other copies" in client.get("/sharing/").text


def test_two_machines_with_one_name_and_path_are_told_apart(store, laptop, admin, reviewer):
    first = Transcript(store, "first").prompt("On the first")
    source = import_store(store, owner=reviewer)
    laptop.push()
    first_identity = Identity.objects.get()
    become_another_machine()
    first.path.unlink()
    source.sessions.update(withheld=True, visibility="private")
    Transcript(store, "second").prompt("On the second")
    laptop.push()
    assert sorted(Machine.objects.values_list("name", flat=True)) == ["laptop", "laptop (2)"]

    first_identity.save()
    Source.objects.filter(pk=source.pk).update(visibility="private")
    laptop.push()

    assert list(pushed(admin).values_list("title", "source__machine")) == [("On the second", "laptop (2)")]

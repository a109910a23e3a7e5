import shutil

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def fork_of(original, root, native_id):
    fork = Transcript(root, native_id, start=original.now)
    shutil.copy(original.path, fork.path)
    fork.last_uuid = original.last_uuid
    return fork


def test_a_fork_and_its_origin_link_to_each_other(chat, imported, tmp_path, signed_in):
    chat.prompt("Refund the order").reply("Refunded")
    fork_of(chat, tmp_path, "s2").prompt("Try store credit").reply("Credited")
    origin = imported()
    fork = origin.source.sessions.get(native_id="s2")

    pages = [signed_in.get(each.get_absolute_url()).text for each in (origin, fork)]

    assert f'Forked into <a href="{fork.get_absolute_url()}">' in pages[0]
    assert f'Forked from <a href="{origin.get_absolute_url()}?step={origin.steps.last().key[:8]}' in pages[1]
    assert "Forked from" not in pages[0]
    assert "Forked into" not in pages[1]


def test_a_copy_in_another_source_is_no_relative(chat, imported, tmp_path_factory, signed_in):
    chat.prompt("Go").reply("Done")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree(chat.path.parent, elsewhere / "projects" / "shop")
    (elsewhere / "projects" / "shop" / chat.path.name).unlink()
    for native_id in ("s2", "s3"):
        shutil.copy(chat.path, elsewhere / "projects" / "shop" / f"{native_id}.jsonl")
    session, other = imported(), import_store(elsewhere)

    assert "Forked" not in signed_in.get(session.get_absolute_url()).text
    for each in other.sessions.all():
        assert f'href="{session.get_absolute_url()}' not in signed_in.get(each.get_absolute_url()).text


def test_a_fork_that_the_store_declares_names_its_origin_by_title(sample, signed_in):
    sessions = import_store(sample("codex/traps")).sessions
    by_id = {each.native_id: each for each in sessions.filter(parent=None)}
    forks = [(each, by_id[name]) for each in by_id.values() if (name := each.facts.get("Forked from")) in by_id]

    assert forks
    for fork, origin in forks:
        assert f'Forked from <a href="{origin.get_absolute_url()}' in signed_in.get(fork.get_absolute_url()).text

"""One bad file is named in a problem, the others are imported, and the problem closes once it is mended."""

import errno
import os
import shutil

import pytest

from apps.configfiles.draft import Draft
from apps.configfiles.reading import read_configs
from apps.stores.discovery import Store, find_stores
from apps.stores.reading import files
from apps.stores.registry import FORMATS
from tests.formats.claude_code.writer import CONFIGS
from tests.formats.writers import with_text_files, with_writers
from tests.support.stores import append


def refuse(monkeypatch, call, path, error):
    """Permissions do not stop root, so the error is raised where the system would raise it."""
    real = getattr(os, call)

    def refusing(target, *arguments, **options):
        if not isinstance(target, int) and os.path.normpath(target) == str(path):
            raise OSError(error, os.strerror(error), str(target))
        return real(target, *arguments, **options)

    monkeypatch.setattr(os, call, refusing)


def link_out(path):
    outside = path.rename(next(each for each in path.parents if each.name == "store").with_name("outside"))
    path.symlink_to(outside)


def loop(path):
    path.unlink()
    path.symlink_to(path.name)


def fifo(path):
    path.unlink()
    os.mkfifo(path)


@with_text_files
@pytest.mark.parametrize(
    ("spoil", "cause"), [(link_out, "leads out of the store"), (loop, "symbolic links"), (fifo, "not a plain file")]
)
def test_what_is_not_a_file_of_the_store_is_named_and_never_read(folder, spoil, cause):
    folder.write("good", ["fine"])
    path = folder.write("bad", ["first", "private"])
    spoil(path)
    (path.parent / "again").symlink_to(folder.root)

    assert find_stores(folder.root.parent) == [Store(folder.kind, folder.root)]
    [problem] = folder.sync().problems()
    assert path.name in problem
    assert cause in problem
    assert (folder.prompts("good"), folder.prompts("bad").count("private")) == (["fine"], 0)

    path.unlink()
    folder.write("bad", ["first", "private"])
    assert (folder.sync().prompts("bad"), folder.problems()) == (["first", "private"], [])


@with_writers(lambda writer: writer.refuses_linked_folders)
def test_a_linked_folder_of_sessions_outside_the_store_is_named(folder, tmp_path):
    place = folder.write("a", ["private"]).parent
    place.symlink_to(place.rename(tmp_path / "outside"))
    (place.parent / "notes").symlink_to(
        shutil.copytree(tmp_path / "outside", tmp_path / "empty", ignore=lambda _, n: n)
    )

    [problem] = folder.sync().problems()

    assert f"{place.name}: it is a link that leads out of the store" in problem
    assert not folder.source.sessions.exists()


@with_text_files
@pytest.mark.parametrize("error", [errno.EACCES, errno.ENOENT])
def test_a_file_that_cannot_be_opened_after_the_listing_loses_nothing_and_is_tried_again(folder, monkeypatch, error):
    folder.write("a", ["first"])
    path = folder.sync().write("a", ["first", "second"])
    folder.write("good", ["fine"])

    with monkeypatch.context() as patch:
        refuse(patch, "open", path, error)
        folder.sync()
    assert (folder.prompts("a", gone=False), folder.prompts("good")) == (["first"], ["fine"])
    if error == errno.EACCES:
        [problem] = folder.problems()
        assert f"{path.name}: it cannot be read (Permission denied)" in problem

    assert (folder.sync().prompts("a"), folder.problems()) == (["first", "second"], [])
    assert not folder.session("a").archived


@with_text_files
@pytest.mark.parametrize("spoil", [os.unlink, lambda path: os.truncate(path, 0)], ids=["deleted", "emptied"])
def test_a_file_that_goes_while_it_is_being_read_loses_nothing_and_doubles_nothing(folder, monkeypatch, spoil):
    folder.write("a", ["first"])
    path = folder.sync().write("a", ["first", "second"])
    open_regular = files.open_regular

    def open_and_spoil(target, *rest):
        file = open_regular(target, *rest)
        if str(target) == str(path):
            spoil(path)
        return file

    with monkeypatch.context() as patch:
        patch.setattr(files, "open_regular", open_and_spoil)
        folder.sync()
    assert not path.exists() or not path.read_bytes()
    assert folder.prompts("a") in (["first"], ["first", "second"])

    folder.write("a", ["first", "second"])
    assert (folder.sync().prompts("a"), folder.problems()) == (["first", "second"], [])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (link_out, "link out of the store"),
        (loop, "symbolic links"),
        (fifo, "not a plain file"),
        (lambda path: os.truncate(path, 3 << 20), "larger than 2 MB"),
    ],
)
def test_a_config_that_is_no_readable_file_is_named_and_the_others_are_read(tmp_path, spoil, cause):
    root = tmp_path / "store"
    for path in ("agents/scout.md", ".claude.json"):
        append(root / path, CONFIGS[path])
    spoil(root / "agents/scout.md")

    inventory = read_configs(Draft(FORMATS["claude-code"].configs, root))

    assert [(each.path, cause in each.cause) for each in inventory.problems] == [("agents/scout.md", True)]
    assert [entry.name for entry in inventory.entries] == ["files"]


@with_text_files
def test_a_folder_that_cannot_be_listed_archives_nothing(folder, monkeypatch):
    place = folder.write("a", ["first"]).parent
    folder.sync()

    with monkeypatch.context() as patch:
        refuse(patch, "scandir", place, errno.EACCES)
        find_stores(folder.root.parent)
        folder.sync()
    assert "Permission denied" in " ".join([*folder.problems(), folder.source.offline_reason])
    assert (folder.prompts("a", gone=False), folder.session("a").archived) == (["first"], False)

    assert (folder.sync().problems(), folder.source.offline_reason) == ([], "")


def test_a_folder_whose_files_cannot_even_be_looked_at_archives_nothing(folder, monkeypatch):
    folder.write("a", ["first"])
    folder.sync()

    with monkeypatch.context() as patch:
        for path in list(folder.root.rglob("*")):
            for call in ("stat", "scandir", "open"):
                refuse(patch, call, path, errno.EACCES)
        for call in ("scandir", "listdir"):
            refuse(patch, call, folder.root, errno.EACCES)
        assert find_stores(folder.root.parent) == []
        folder.sync()

    assert (folder.source.offline_reason, folder.session("a").archived) == ("Permission denied.", False)

import errno
import os

import pytest

from apps.lib.errors import Refusal
from apps.lib.writing import Change
from apps.sources.models import Source
from apps.sources.writes import changes_of, write_to_store

CHANGES = [Change("a", b"old a", b"new a"), Change("b", b"old b", b"new b")]


@pytest.fixture
def write_with_full_disk(tmp_path, admin, monkeypatch):
    source = Source.objects.create(kind="project", path=str(tmp_path), name="app", writable=True)
    for change in CHANGES:
        (tmp_path / change.path).write_bytes(change.before)

    def write(*fits):
        answers = iter(fits)

        def fsync(descriptor):
            if not next(answers):
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(Refusal) as refusal:
            write_to_store(source, admin, "config.edit", "a and b", lambda: CHANGES, keep_whole=True)
        return str(refusal.value), [[each.old_bytes() for each in changes_of(write)] for write in source.writes.all()]

    return write


def test_a_write_that_fails_and_is_taken_back_leaves_nothing(tmp_path, write_with_full_disk):
    message, kept = write_with_full_disk(True, False, True)

    assert ((tmp_path / "a").read_bytes(), kept) == (b"old a", [])
    assert "Nothing was changed" in message


def test_a_write_that_cannot_be_taken_back_says_so_and_keeps_the_old_bytes(tmp_path, write_with_full_disk):
    message, kept = write_with_full_disk(True, False, False)

    assert ((tmp_path / "a").read_bytes(), kept) == (b"new a", [[b"old a", b"old b"]])
    assert message == "The write failed part-way, and a could not be put back. Check the disk, then that file."

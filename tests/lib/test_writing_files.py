import errno
import os

import pytest

from apps.lib.errors import Conflict
from apps.lib.writing import Change, apply


def test_written_files_belong_to_whoever_owns_the_store(tmp_path):
    owner = (4242, 4243) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    (tmp_path / "old").write_bytes(b"a")
    for path in (tmp_path, tmp_path / "old"):
        os.chown(path, *owner)

    apply(tmp_path, [Change("old", b"a", b"b"), Change("agents/new", None, b"c")])

    assert {(path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")} == {owner}


def test_without_hard_links_a_file_is_created_but_never_over_another_writers(tmp_path, monkeypatch):
    def no_links(source, target):
        if target.name == "raced":
            target.write_bytes(b"theirs")
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", no_links)

    apply(tmp_path, [Change("new", None, b"ours")])
    with pytest.raises(Conflict):
        apply(tmp_path, [Change("raced", None, b"ours")])

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"new": b"ours", "raced": b"theirs"}

import hashlib
import io
import random
import threading
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection

from apps.accounts.people import add_user
from apps.lib.errors import Refusal
from apps.upkeep import backup, backup_file
from apps.upkeep.backup_file import BackupFile, Header, Rows, write_file

ROWS = Rows("notes", ["id", "text"], [[number, f"note {number}" * 50] for number in range(50)])


def made(migrations=(), rows=ROWS):
    file = io.BytesIO()
    write_file(file, Header(datetime(2026, 1, 1, tzinfo=UTC), list(migrations), {}), [rows])
    return file.getvalue()


def read(data):
    return list(BackupFile(io.BytesIO(data)).batches())


def test_any_cut_or_changed_byte_is_noticed_on_opening():
    whole, chance = made(), random.Random(1)
    assert read(whole) == [ROWS]

    for at in range(len(whole)):
        changed = whole[:at] + bytes([whole[at] ^ chance.randrange(1, 256)]) + whole[at + 1 :]
        for damaged in (whole[:at], changed, whole + whole[at:]):
            with pytest.raises(Refusal):
                BackupFile(io.BytesIO(damaged))


def test_a_file_cannot_inflate_past_its_stated_size_or_the_largest_row(monkeypatch):
    understated = made()[:-40] + (100).to_bytes(8)
    with pytest.raises(Refusal, match="inflates to more than it may"):
        read(understated + hashlib.sha256(understated).digest())

    whole = made()
    monkeypatch.setattr(backup_file, "MAX_FRAME_BYTES", 1000)
    with pytest.raises(Refusal, match="inflates to more than it may"):
        read(whole)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"SQLite format 3\x00", "not a file made by"),
        (made()[:-1], "cut short or altered"),
        (made([("sync", "9999_later")]), "newer version of Tracedesk"),
        (made().replace(b"backup 1", b"backup 2"), "newer version of Tracedesk"),
    ],
    ids=["another file", "cut", "newer tables", "newer format"],
)
def test_restore_says_why_it_refuses_a_file_before_touching_the_database(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)

    with pytest.raises(Refusal, match=message):
        call_command("restore", str(tmp_path / "file"))


def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(transactional_db, monkeypatch):
    add_user("before", "admin")
    read_rows = backup.read_rows

    def write():
        add_user(f"during-{random.random()}", "viewer")
        connection.close()

    def read_while_another_writes(model):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()
        return read_rows(model)

    monkeypatch.setattr(backup, "read_rows", read_while_another_writes)
    file = io.BytesIO()
    backup.write_backup(file)

    counts = {rows.table: len(rows.rows) for rows in read(file.getvalue())}
    assert (counts["accounts_user"], counts["accounts_auditentry"]) == (1, 1)


def test_a_failed_backup_leaves_the_earlier_file_and_nothing_else(transactional_db, tmp_path, monkeypatch):
    path = tmp_path / "backups" / "nightly"
    path.parent.mkdir()
    path.write_text("earlier")

    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    with pytest.raises(Refusal, match="exists"):
        call_command("backup", str(path))
    monkeypatch.setattr(backup.os, "fsync", fill_the_disk)
    with pytest.raises(Refusal, match="No space left"):
        call_command("backup", str(path), "--force")

    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


def test_a_missing_folder_is_not_taken_for_a_files_name(db, tmp_path):
    with pytest.raises(Refusal, match="No such file or directory"):
        call_command("backup", f"{tmp_path}/backups/")

    assert not (tmp_path / "backups").exists()

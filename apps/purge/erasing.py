"""Erasing what removed sessions leave on the disk: their words in the search index, and pages in SQLite's log."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from django.db import connection

from apps.core.long_writes import ask_for_a_turn
from apps.jobs.job import Job, job
from apps.jobs.runner import surviving
from apps.search.compaction import compact

PURGED_WITHIN = timedelta(minutes=1)  # A purge runs the job itself when it is done, so this is for one that is killed.
EXPIRED_WITHIN = timedelta(days=1)  # Sessions expire one by one, and each erasure reads the whole index.
LOG_WAIT_S = 5  # Every writer waits meanwhile.


@job("Erasing purged text from the disk")
def erase_purged_text() -> None:
    compact(rewrite_files=True)
    _empty_log()


@job("Erasing expired text from the disk")
def erase_expired_text() -> None:
    compact(rewrite_files=False)
    _empty_log()


def erase_now(erasure: Job) -> None:
    """Run one of the jobs above. If it fails, the removal stands, and a server tries again."""
    erasure.ask()
    with surviving(erasure.label):
        erasure.drain()


def _empty_log() -> None:
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    ask_for_a_turn()
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=LOG_WAIT_S)) as database:
        is_blocked, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise TimeoutError("A long read, such as a backup, still needs the log.")

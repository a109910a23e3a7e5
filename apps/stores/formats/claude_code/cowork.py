"""Claude Desktop's Cowork tasks. Each has a Claude Code folder of its own, and beside it a file with its title."""

import re
from collections.abc import Iterator
from pathlib import Path

from apps.stores.reading.listing import Entry, Wanted, peek_object, subfolders, walk
from apps.stores.reading.values import as_text, dig

TASKS = "local-agent-mode-sessions"

_TASK_FILE = re.compile(rf"{TASKS}/[^/]+/[^/]+/local_[^/]+\.json")


def is_task_file(path: str) -> bool:
    return bool(_TASK_FILE.fullmatch(path))


def session_of(root: Path, task_file: str) -> str | None:
    return as_text(dig(peek_object(root / task_file), "cliSessionId")) or None


def list_files(root: Path, is_session_file: Wanted) -> Iterator[Entry]:
    """List the tasks' files. A task's folder also has its output, and an audit log that repeats the transcript."""
    for account in subfolders(root / TASKS):
        for organisation in subfolders(root / TASKS / account):
            folder = f"{TASKS}/{account}/{organisation}"
            yield from walk(root, folder, is_task_file, depth=0)
            for task in subfolders(root / folder):
                yield from walk(root, f"{folder}/{task}/.claude/projects", is_session_file)

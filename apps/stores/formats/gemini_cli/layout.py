"""Where Gemini CLI keeps a session's files."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, decode_object
from apps.stores.reading.listing import Entry, above, peek, walk
from apps.stores.reading.values import as_object

HEADER_BYTES = 4096

_SESSION_ID = re.compile(rb'"sessionId"\s*:\s*"([^"\\]+)"')
_CHAT = re.compile(r"(?:(?:^|/)session-[^/]*|(?:^|/)chats/[^/]+/[^/]+)\.jsonl?$")


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    return [Path(environ.get("GEMINI_CLI_HOME") or home) / ".gemini"]


def find_root(folder: Path) -> Path | None:
    if _holds_projects(folder / "tmp") or _holds_configs(folder):
        return folder
    if folder.name == "tmp" and _holds_projects(folder):
        return folder.parent
    project = above(folder, "chats", levels=1) or folder
    if project.parent.name == "tmp" and _holds_chats(project / "chats"):
        return project.parent.parent
    # Chats that someone copied out of their store.
    return folder if _holds_chats(folder) else None


def list_files(root: Path) -> Iterator[Entry]:
    yield from walk(root, "", _CHAT.search, depth=0)
    for project in _projects(root / "tmp"):
        # The working folder is part of every session, so a session is read again when that file arrives.
        has_folder = os.path.exists(root / "tmp" / project / ".project_root")
        for entry in walk(root, f"tmp/{project}/chats", _CHAT.search, depth=1):
            yield entry._replace(stamp=f"{entry.stamp}:{has_folder}") if entry.stamp else entry


def unit_of(root: Path, path: str) -> str | None:
    found = _SESSION_ID.search(peek(root / path))
    return found[1].decode(errors="replace") if found else None


def parent_of(path: str) -> str | None:
    folder, _, _ = path.partition("/chats/")[2].rpartition("/")
    return folder or None


def working_folder(path: str, files: Files) -> str:
    project, found, _ = path.partition("/chats/")
    if not found:
        return ""
    if recorded := files.read_named(f"{project}/.project_root"):
        return recorded.decode(errors="replace").strip()
    with suppress(Damaged):
        for folder, name in as_object(
            decode_object(files.read_named("projects.json") or b"{}").get("projects")
        ).items():
            if project.removeprefix("tmp/") in (name, hashlib.sha256(folder.encode()).hexdigest()):
                return folder
    return ""


def output_place(path: str, named_path: str) -> str | None:
    """Where a large output is in this store. The result names it by its full path, on any machine."""
    _, found, rest = named_path.replace("\\", "/").rpartition("/tool-outputs/")
    return f"{path.partition('/chats/')[0]}/tool-outputs/{rest}" if found and ".." not in rest.split("/") else None


def _projects(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as scan:
            return [child.name for child in scan if child.is_dir(follow_symlinks=False)]
    except OSError:
        return []


def _holds_projects(folder: Path) -> bool:
    return any(_holds_chats(folder / project / "chats") for project in _projects(folder))


def _holds_chats(folder: Path) -> bool:
    starts = (peek(folder / entry.path, HEADER_BYTES) for entry in islice(walk(folder, "", _CHAT.search, 0), 20))
    return any(_SESSION_ID.search(start) and b'"projectHash"' in start for start in starts)


def _holds_configs(folder: Path) -> bool:
    """A repository's .gemini folder holds the same files, and belongs to the project."""
    if folder.name == ".gemini" and not (folder.parent / ".git").exists():
        return any((folder / name).exists() for name in ("settings.json", "agents", "skills"))
    return all((folder / name).exists() for name in ("settings.json", "installation_id"))

"""Where Gemini CLI keeps a session's files."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import dirname

from apps.stores.agent_configs import is_in_a_home
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import value_or_text
from apps.stores.reading.listing import Entry, above, first_files, holds_any, peek, subfolders, walk
from apps.stores.reading.values import as_object, dig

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
    for project in subfolders(root / "tmp"):
        # The working folder is part of every session, so a session is read again when that file arrives.
        has_folder = holds_any(root / "tmp" / project, ".project_root")
        for entry in walk(root, f"tmp/{project}/chats", _CHAT.search, depth=1):
            yield entry._replace(stamp=f"{entry.stamp}:{has_folder}") if entry.stamp else entry


def unit_of(root: Path, path: str) -> str | None:
    found = _SESSION_ID.search(peek(root / path))
    return found[1].decode(errors="replace") if found else None


def parent_of(path: str) -> str | None:
    """Return the parent's id, which is the name of the folder that a subagent's chat is in."""
    _, _, in_chats = path.partition("/chats/")
    return dirname(in_chats) or None


def working_folder(path: str, files: Files) -> str:
    project, separator, _ = path.partition("/chats/")
    if not separator:
        return ""
    if recorded := files.named_text(f"{project}/.project_root"):
        return recorded.strip()
    projects = dig(value_or_text(files.named_text("projects.json")), "projects")
    for folder, name in as_object(projects).items():
        if project.removeprefix("tmp/") in (name, hashlib.sha256(folder.encode()).hexdigest()):
            return folder
    return ""


def full_output(path: str, named_path: str, files: Files) -> str | None:
    """Read a large output of the chat at `path`. The result names it by its full path, on any machine."""
    project, _, _ = path.partition("/chats/")
    _, separator, name = named_path.replace("\\", "/").rpartition("/tool-outputs/")
    if not separator or ".." in name.split("/"):
        return None
    return files.named_text(f"{project}/tool-outputs/{name}")


def _holds_projects(folder: Path) -> bool:
    return any(_holds_chats(folder / project / "chats") for project in subfolders(folder))


def _holds_chats(folder: Path) -> bool:
    starts = (peek(path, HEADER_BYTES) for path in first_files(folder, _CHAT.search))
    return any(_SESSION_ID.search(start) and b'"projectHash"' in start for start in starts)


def _holds_configs(folder: Path) -> bool:
    """Whether this is a store with no chats yet. A project's .gemini has the same configs, and is none."""
    if folder.name == ".gemini" and (holds_any(folder, "oauth_creds.json") or is_in_a_home(folder, default_places)):
        return holds_any(folder, "settings.json", "agents", "skills")
    return holds_any(folder, "settings.json") and holds_any(folder, "installation_id")

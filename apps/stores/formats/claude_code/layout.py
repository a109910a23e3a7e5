"""Where Claude Code keeps a session's files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import basename

from apps.stores.formats.claude_code import cowork
from apps.stores.formats.claude_code.configs import is_claude_root
from apps.stores.reading.jsonl import first_objects
from apps.stores.reading.listing import Entry, above, first_files, holds_any, peek, walk
from apps.stores.reading.values import as_text

SIDE_REQUESTS = "/subagents/model-calls/calls.jsonl.record"
TOOL_RESULTS = "/tool-results/"
SIDECAR = ".meta.json"
SUBAGENT_PREFIX = "agent-"


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    configured = environ.get("CLAUDE_CONFIG_DIR")
    return [Path(configured)] if configured else [home / ".claude", home / ".config" / "claude"]


def find_root(folder: Path) -> Path | None:
    if is_claude_root(folder) or _holds_transcripts(folder / "projects", depth=1):
        return folder
    root = above(folder, "projects")
    if root and _holds_transcripts(root / "projects", depth=1) and _holds_transcripts(folder, depth=3):
        return root
    desktop = above(folder, cowork.TASKS, levels=3) or folder
    if any(not entry.fault for entry in cowork.list_files(desktop, is_transcript)):
        return desktop
    # Transcripts that someone copied out of their store.
    return folder if _holds_transcripts(folder, depth=0) else None


def list_files(root: Path) -> Iterator[Entry]:
    is_store = holds_any(root, "projects", cowork.TASKS) or is_claude_root(root)
    yield from walk(root, "projects" if is_store else "", _is_wanted)
    yield from cowork.list_files(root, _is_wanted)


def lists(path: str) -> bool:
    return path.startswith("projects/") and _is_wanted(path)


def unit_of(root: Path, path: str) -> str | None:
    if cowork.is_task_file(path):
        return cowork.session_of(root, path)
    for marker in (SIDE_REQUESTS, TOOL_RESULTS):
        if marker in path:
            session_folder, _, _ = path.rpartition(marker)
            return basename(session_folder)
    return basename(path).removesuffix(".jsonl").removesuffix(SIDECAR)


def is_of_subagent(path: str) -> bool:
    return basename(path).startswith(SUBAGENT_PREFIX) and TOOL_RESULTS not in path


def parent_in(root: Path, path: str) -> str:
    """Read the parent's id from a subagent's lines. A sidecar belongs with the transcript beside it."""
    transcript = path.removesuffix(SIDECAR).removesuffix(".jsonl") + ".jsonl"
    for line in first_objects(peek(root / transcript)):
        if parent := as_text(line.get("sessionId")):
            return parent
    return ""


def is_transcript(path: str) -> bool:
    return path.endswith(".jsonl") and not path.endswith("/journal.jsonl") and TOOL_RESULTS not in path


def output_places(transcript: str, named_path: str) -> list[str]:
    """List where a large output may be. A fork's copy names the original session's folder, on any machine."""
    *folders, name = named_path.replace("\\", "/").split("/")
    session = transcript.removesuffix(".jsonl").partition("/subagents/")[0]
    places = [f"{session}{TOOL_RESULTS}{name}"]
    if len(folders) > 1 and folders[-1] == "tool-results" and folders[-2] not in ("", ".", ".."):
        project, slash, _ = session.rpartition("/")
        places.append(f"{project}{slash}{folders[-2]}{TOOL_RESULTS}{name}")
    return places


def _is_wanted(path: str) -> bool:
    return is_transcript(path) or path.endswith((SIDECAR, SIDE_REQUESTS)) or TOOL_RESULTS in path


def _holds_transcripts(folder: Path, depth: int) -> bool:
    for path in first_files(folder, is_transcript, depth, count=50):
        if any("sessionId" in line and "type" in line for line in first_objects(peek(path))):
            return True
    return False

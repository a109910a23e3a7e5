"""Which MCP server a tool belongs to. OpenCode records only SERVER_TOOL, which any custom tool's name can resemble."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from apps.configfiles import jsonc
from apps.configfiles.data import Unparsable
from apps.stores.reading.files import Files, read_document
from apps.stores.reading.jsonl import Damaged
from apps.stores.reading.values import as_object
from apps.stores.records import Kind, Session

_ARCHIVED = "opencode.json#servers"
_CONFIG_FILES = ("opencode.json", "opencode.jsonc")
_OWN_TOOLS = ("apply_patch", "plan_enter", "plan_exit", "lsp_diagnostics", "lsp_hover")
_REPLACED_IN_NAMES = re.compile(r"[^a-zA-Z0-9_-]")


def name_mcp_calls(session: Session, files: Files) -> None:
    """Give our form of name to the calls of configured servers. Their names are archived, as configs change."""
    calls = [step for step in session.steps if step.kind is Kind.CALL and "_" in step.name]
    calls = [call for call in calls if call.name not in _OWN_TOOLS]
    if not calls:
        return
    earlier = files.extract(_ARCHIVED, lambda: None) or b""
    servers = {*earlier.decode().split(), *_configured(files.root, session.cwd)}
    used = set()
    for call in calls:
        if server := max((name for name in servers if call.name.startswith(f"{name}_")), key=len, default=""):
            call.name = f"mcp__{server}__{call.name.removeprefix(f'{server}_')}"
            used.add(server)
    files.extract(_ARCHIVED, lambda: " ".join(sorted(used)).encode() or None)


def _configured(root: Path, cwd: str) -> Iterator[str]:
    for folder in _config_folders(root, cwd):
        for name in _CONFIG_FILES:
            with suppress(OSError, ValueError, Damaged, Unparsable):
                config = jsonc.parse(read_document(folder / name).decode("utf-8-sig"))
                yield from (_REPLACED_IN_NAMES.sub("_", server) for server in as_object(config.get("mcp")))


def _config_folders(root: Path, cwd: str) -> Iterator[Path]:
    """Yield the config folder of the home that the store is in, then the project's folders up to its repository."""
    if root.parts[-3:] == (".local", "share", "opencode"):
        yield root.parents[2] / ".config" / "opencode"
    data_home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    if root == data_home / "opencode":
        yield Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        return
    for folder in (Path(cwd), *Path(cwd).parents):
        yield from (folder, folder / ".opencode")
        if os.path.lexists(folder / ".git"):
            return

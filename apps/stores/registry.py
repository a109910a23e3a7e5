"""Every supported format, by kind."""

from importlib import import_module
from importlib.util import find_spec

from apps.stores.format import Format

_MODULES = "arc_llama atif claude_code codex crabtalk gemini_cli opencode project tinyagents tinycortex vtcode"
_FOUND = [import_module(f"apps.stores.{name}") for name in _MODULES.split() if find_spec(f"apps.stores.{name}")]

FORMATS: dict[str, Format] = {module.FORMAT.kind: module.FORMAT for module in _FOUND if hasattr(module, "FORMAT")}

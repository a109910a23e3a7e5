"""Every supported format, by kind."""

from apps.stores import (
    arc_llama,
    atif,
    claude_code,
    codex,
    crabtalk,
    gemini_cli,
    opencode,
    project,
    tinyagents,
    tinycortex,
    vtcode,
)
from apps.stores.format import Format

FORMATS: dict[str, Format] = {
    module.FORMAT.kind: module.FORMAT
    for module in (
        arc_llama,
        atif,
        claude_code,
        codex,
        crabtalk,
        gemini_cli,
        opencode,
        tinyagents,
        tinycortex,
        vtcode,
        project,
    )
}

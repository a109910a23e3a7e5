"""Writing the sample stores, each in its agent's own format."""

from datetime import datetime
from pathlib import Path

from apps.samples.playing import play, with_secret
from apps.samples.scripts import ConfigFile, Graph, Script, story
from apps.samples.takes import moment
from apps.samples.writers import arc_llama, claude_code, crabtalk, tinyagents, tinycortex, vtcode
from apps.samples.writers.common import put
from apps.stores.discovery import Store

WRITERS = {
    "claude-code": (claude_code.write, ("claude_code_earlier", "claude_code_lately")),
    "crabtalk": (crabtalk.write, ("crabtalk",)),
    "vtcode": (vtcode.write, ("vtcode",)),
    "arc-llama": (arc_llama.write, ("arc_llama",)),
    "tinycortex": (tinycortex.write, ("tinycortex",)),
}
EDITED_AT = "18:30"  # After that day's sessions.


def write_sessions(folder: Path, now: datetime) -> list[Store]:
    scripts = {
        kind: [script for name in names for script in story(name, list[Script])] for kind, (_, names) in WRITERS.items()
    }
    for kind, takes in play(scripts, now).items():
        WRITERS[kind][0](folder / kind, takes)
    tinyagents.write(folder / "tinyagents", story("tinyagents", list[Graph]), now)
    return [Store(kind, folder / kind) for kind in (*WRITERS, "tinyagents")]


def config_versions() -> list[list[ConfigFile]]:
    """The config files as they first were, then each later round of edits."""
    versions: list[dict[str, ConfigFile]] = []
    for file in sorted(story("configs", list[ConfigFile]), key=lambda file: -file.days_ago):
        if all(file.path in version for version in versions):
            versions.append({})
        next(version for version in versions if file.path not in version)[file.path] = file
    return [list(version.values()) for version in versions]


def write_configs(folder: Path, files: list[ConfigFile], now: datetime) -> None:
    for file in files:
        put(folder / file.path, with_secret(file.text), moment(now, file.days_ago, EDITED_AT))

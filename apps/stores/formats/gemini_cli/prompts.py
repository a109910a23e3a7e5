"""Telling what a person typed from everything else that Gemini CLI files under `user`."""

import re
from collections.abc import Iterator

from apps.stores.formats.gemini_cli.parts import text_and_images
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import label_by_prefix
from apps.stores.records import HOOK, SHELL_OUTPUT, Kind, Step

_INJECTED = {
    "<session_context>": "Session context",
    "<hook_context>": f"{HOOK} context",
    "System: Please continue.": "System",
    "System: Potential loop detected.": "System",
}
_SHELL_LINE = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n```\n(.*?)\n?```\s*",
    re.DOTALL,
)
_STEER = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>", re.DOTALL)
_COMMAND = re.compile(r"/(\w[\w:-]*)(?:\s|$)")
_TOP_FOLDERS = ("Users", "bin", "dev", "etc", "home", "mnt", "opt", "root", "srv", "tmp", "usr", "var")


def user_steps(key: str, fields: Object, *, is_subagent: bool) -> Iterator[Step]:
    text, images = text_and_images(fields.get("content"))
    if not text.strip() and not images:
        return
    if label := label_by_prefix(text, _INJECTED):
        yield Step(key, Kind.CONTEXT, text, label, images=images)
    elif shell := _SHELL_LINE.fullmatch(text):
        yield Step(key, Kind.COMMAND, "! " + shell[1].replace("\\`", "`"))
        yield Step(f"{key}.context", Kind.CONTEXT, shell[2], SHELL_OUTPUT)
    elif steer := _STEER.match(text):
        yield Step(key, Kind.PROMPT, steer[1], steer=True)
    else:
        displayed, _ = text_and_images(fields.get("displayContent"))
        typed = displayed or text.partition("\n<hook_context>")[0]
        kind = Kind.COMMAND if _is_command(typed) else Kind.PROMPT
        yield Step(key, Kind.TASK if is_subagent else kind, typed, images=images)
        if added := text.removeprefix(typed).strip():
            yield Step(f"{key}.context", Kind.CONTEXT, added, "Added to the prompt")


def _is_command(typed: str) -> bool:
    """Whether this is a slash command, rather than a prompt that begins with a path or a comment."""
    command = _COMMAND.match(typed)
    return command is not None and command[1] not in _TOP_FOLDERS

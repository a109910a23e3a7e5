"""Programs that only run the command that follows them: `sudo`, `timeout 5`, `uv run`, `python -m`, `bash -c`."""

import re
from collections.abc import Container, Sequence

Words = tuple[str, ...]

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell"})

# Each wrapper, with those of its options that take the next word as their value.
_WRAPPERS = {
    "builtin": "",
    "bun x": "-p --package",
    "bundle exec": "",
    "bunx": "-p --package",
    "caffeinate": "-t -w",
    "command": "",
    "conda run": "-n -p --name --prefix",
    "corepack": "",
    "coverage run": "--source --rcfile --data-file",
    "cross-env": "",
    "doas": "-u",
    "dotenv": "-e -f",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "gtimeout": "-k -s --kill-after --signal",
    "mise exec": "-C --cd",
    "mise x": "-C --cd",
    "nice": "-n",
    "nohup": "",
    "npm exec": "-p -w --package --workspace",
    "npx": "-p -w --package --workspace",
    "pdm run": "-p --project",
    "pipenv run": "",
    "pipx run": "--spec --python",
    "pnpm dlx": "--package",
    "pnpm exec": "",
    "poetry run": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D --user --group",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "uv run": "-p -w --with --python --project --directory --package --extra --group --env-file --with-requirements",
    "uvx": "-p -w --from --with --python",
    "watch": "-n",
    "xargs": "-I -J -L -n -P -d -a -s -E",
    "xcrun": "--sdk",
    "xvfb-run": "-s -n",
    "yarn dlx": "-p",
    "yarn exec": "",
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?")


def program_of(word: str) -> str:
    """Return a program's name without its folder, and Python's and pip's without a version."""
    name = re.split(r"[/\\]", word)[-1].removesuffix(".exe")
    if _PYTHON.fullmatch(name):
        return "python"
    return "pip" if name == "pip3" else name


def unwrapped(words: Sequence[str]) -> tuple[Words, Words]:
    """Split a command into the assignments and wrappers that lead it, and the command that they run."""
    start = 0
    while start < len(words):
        following = start + 1 if _ASSIGNMENT.match(words[start]) else _after_wrapper(words, start)
        if following == start or (following >= len(words) and not _ASSIGNMENT.match(words[start])):
            break
        start = following
    return tuple(words[:start]), tuple(words[start:])


def script_of(words: Words) -> str | None:
    """Return the text that a shell is given to run, as by `bash -lc TEXT` or `eval TEXT`."""
    program = program_of(words[0])
    if program == "eval":
        return " ".join(words[1:])
    if program in SHELLS:
        first_operand = after_options(words, 1, ("-o", "+o", "-O", "-ExecutionPolicy"))
        if any(re.fullmatch(r"-[a-z]*c|-Command", option) for option in words[1:first_operand]):
            return "".join(words[first_operand : first_operand + 1]) or None
    return None


def after_options(words: Sequence[str], start: int, valued: Container[str]) -> int:
    """Return the index of the first word from `start` on that is neither an option nor a `valued` option's value."""
    while start < len(words) and words[start].startswith(("-", "+")):
        if words[start] == "--":
            return start + 1
        start += 2 if words[start] in valued else 1
    return start


def _after_wrapper(words: Sequence[str], start: int) -> int:
    """Return where the command begins that the wrapper at `start` runs, or `start` if no wrapper is there."""
    program = program_of(words[start])
    second = "".join(words[start + 1 : start + 2])
    if program == "python":
        following = after_options(words, start + 1, ("-W", "-X"))
        return following if words[following - 1] == "-m" else start
    if program == "command" and second in ("-v", "-V"):  # It only says where the program is.
        return start
    name = program if program in _WRAPPERS else f"{program} {second}"
    if name not in _WRAPPERS:
        return start
    if program == "mise" and "--" in words[start:]:  # Tools' versions come before it.
        return words.index("--", start) + 1
    following = after_options(words, start + len(name.split()), _WRAPPERS[name].split())
    return following + 1 if program in ("timeout", "gtimeout") else following

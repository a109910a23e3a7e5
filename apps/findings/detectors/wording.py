"""Taking out of a line what differs between people and tries, so that it can be a title and part of a key."""

import re

from apps.ingest.steps import StoredStep
from apps.lib.paths import below, full_path, is_absolute, normal
from apps.lib.shell.labels import JOINER
from apps.lib.text import first_line
from apps.sessions.models import Session
from apps.stores.calls import Verb, mcp_parts, verb_of

GAP = "…"
TITLE_CHARACTERS = 120
KEY_WORDS = 20

# Commands that only look at things.
LOOKS = re.compile(
    r"""ls|cat|head|tail|nl|wc|sed|awk|sort|e?grep|rg|find|fd|tree|stat|file|diff|cmp|test|which|command|type|echo
    | printf|pwd|cd|sleep|pgrep|git\ (?:status|diff|log|show|grep|blame|branch|rev-parse|ls-files|check-ignore)""",
    re.VERBOSE,
)

# Other spellings of one command.
_ALIASES = {
    "npm i": "npm install",
    "npm add": "npm install",
    "npm t": "npm test",
    "npm run test": "npm test",
    "npm rm": "npm uninstall",
    "npm remove": "npm uninstall",
    "pnpm i": "pnpm install",
    "pnpm t": "pnpm test",
    "bun i": "bun install",
    "apt-get install": "apt install",
    "cargo t": "cargo test",
    "cargo b": "cargo build",
}

_EDGES = "\"'`()[]{}<>,.:;!?"
_PLACE = re.compile(r"[/\\~]|.@|\.[a-z]{1,5}[:(]\d")
_SCOPED_PACKAGE = re.compile(r"@[a-z-]+/[a-z-]+")
_FILE = re.compile(r"[\w.-]+\.[a-z]{1,5}")
_NAME_WITH_A_DIGIT = re.compile(r"[A-Z]{1,5}\d{3,4}|[A-Za-z]{1,20}\d[A-Za-z]{0,3}")
_ABOVE_A_HOME = re.compile(r"\.?|(?:[A-Za-z]:)?/?(?:home|Users)?")
_HTTP_STATUS = re.compile(r"(?:^|\b(?:HTTP(?:/[\d.]+)?|status|code|error):? )([45]\d\d)(?![\w:.])", re.IGNORECASE)
_GAPS = re.compile(rf"{GAP}(?:[ ,:]+{GAP})+")


def plain(line: str) -> str:
    """Put a gap for each path, address, number and id. A file's bare name, `TS2307` and an HTTP status stay."""
    statuses = _HTTP_STATUS.findall(line)
    words = []
    for word in line.split():
        core = word.strip(_EDGES)
        if _varies(core) and core not in statuses:
            closing = r"\)?" if "(" in core else ""  # As in `a.ts(3,10)`.
            word = re.sub(rf"\.*{re.escape(core)}(?:\.\.\.)?{closing}", GAP, word)
        words.append(word)
    text = _GAPS.sub(GAP, " ".join(words)).removeprefix(f"{GAP}: ").removeprefix(f"{GAP} - ")
    return first_line(text, TITLE_CHARACTERS)


def key_words(line: str) -> list[str]:
    """Return the words by which two lines count as the same."""
    words = []
    for word in line.split():
        core = word.strip(_EDGES)
        if not (_PLACE.search(core) or _FILE.fullmatch(core) or _has_digit(core)):
            words += re.findall(r"\w+", core.casefold())
    return words[:KEY_WORDS] + _HTTP_STATUS.findall(line)[:1]


def commands_in(step: StoredStep) -> list[str]:
    """List the pieces of work of a shell call, such as `git commit` and `git push`."""
    return [usual_name(name) for name in step.command.split(JOINER) if name not in ("", GAP)]


def usual_name(command: str) -> str:
    """Spell a command in one way: `npm i` is `npm install`."""
    command = command.replace("docker-compose", "docker compose").replace(" run-script ", " run ")
    return _ALIASES.get(command, command)


def tool_of(step: StoredStep) -> str:
    """Name a call's tool, alike for every agent where they all have one."""
    verb = verb_of(step.name)
    if verb is not Verb.OTHER:
        return f"the {verb} tool"
    return f"`{' · '.join(filter(None, mcp_parts(step.name)))}`"


def project_path(path: str, session: Session) -> str:
    """Return a path from the top of the session's project, or nothing if it lies outside."""
    if path.startswith(("~", "$")) or GAP in path:
        return ""
    full = full_path(path, session.cwd)
    if not is_absolute(full):
        return "" if full.startswith("..") else full
    top = normal(session.root or session.cwd)
    return "" if _ABOVE_A_HOME.fullmatch(top) else below(full, top)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _varies(word: str) -> bool:
    if _SCOPED_PACKAGE.fullmatch(word):
        return False
    return bool(_PLACE.search(word)) or (_has_digit(word) and not _NAME_WITH_A_DIGIT.fullmatch(word))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))

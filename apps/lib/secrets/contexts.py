"""What a call's command, path or field says about the text that the call prints, reads, writes or types."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from apps.lib.secrets.rules import matcher
from apps.lib.secrets.settings import is_secret_value
from apps.lib.secrets.values import MASK, Holds, is_reference, looks_like_password, named_to_hold

LONGEST_NAME = 200
MOST_PLAIN_VALUES = 2  # An old one and a new one.

_PATH_KEYS = frozenset({"path", "file_path", "filePath", "absolute_path", "file", "filename"})
_FIELD_KEYS = frozenset({"element", "selector", "locator", "label", "field", "placeholder", "name"})
_NOT_OF_THE_NAME = re.compile(r"(?i)field|input|text ?box|name=|type=|id=|\b(?:for|of|on|in) .*")
_READS = re.compile(r"(?i)read|view|get")
_VARIABLE = re.compile(r"(?:\$\{?(?:env:)?|%)(\w{1,80})[}%]?")
_ENV_FILE = re.compile(r"\.env(?:rc|\.[\w.-]+)?|[\w.-]+\.env|\.dev\.vars")
_FILE = re.compile(r"(?P<stem>\.?[\w-]+)(?:\.(?:txt|key|secret|token|(?P<settings>json|ya?ml|toml|ini|conf|tfvars)))?")
_may_name_a_secret = matcher(r"(?i)pass|pw|secret|key|token|cred|auth|env|vars|_pat|op read")
_PRINTS = re.compile(  # A program, its arguments, and whether its output goes to a file or to another program.
    r"""(?<![\w$-])(?P<program>printenv|echo|printf|Write-Output|cat|head|tail|less|type|Get-Content|cut|base64"""
    r"""|(?:grep|rg|sed|awk)(?: -\S+){0,9} (?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\S+))"""
    r" (?P<words>[^\n;&|>]*+)(?P<elsewhere>(?<!2)>|\|(?!\|| *(?:head|tail|cut|tr|base64|grep|sed|awk)\b))?"
)
_PRINTS_A_SECRET = re.compile(r"auth token|print-access-token|secret-value|op read|-password\b.{0,99} -w|\{\.data\.")
_may_write = matcher(r"\*\*\* \w+ File: |cat >|(?:echo|printf) [ -~]+ >")
_WRITES = (
    re.compile(r"^\*\*\* \w+ File: (?P<path>.+)(?P<text>(?:\n[-+ @].*)*)", re.MULTILINE),  # A patch
    re.compile(r"cat >>? ?(?P<path>\S{1,200}) <<-? ?['\"]?(\w+)['\"]?(?P<text>(?:\n(?!\2\b).*)*)"),
    re.compile(r"""(?:echo(?: -n)?|printf(?: \S?%s\S*)?) (["']?)(?P<text>.{1,200}?)\1 >>? ?(?P<path>[^\s;]+)"""),
)
_MARGIN = re.compile(r"^ *\d+(?:[→\t]|[:|] )", re.MULTILINE)
_MESSAGE = re.compile(  # A comment, or what a tool says around or instead of a value.
    r"""(?i)^(?:# |\{"\w+":|<\w+>.*</)|: |^[a-z_]+:$|^(?=.* ).*\b(?:exit|error|no|not|with|is|the|failed)\b"""
)
_SETTING = re.compile(  # Also after grep's margin. The second group is the value.
    r"""(?:\S*?:\d+:|\d+:)?(?:export |# ?)?"?[A-Za-z_][\w.-]+"?(?: ?=|: ) *(["']?)([^\s=]\S*?)\1,?(?: |$)"""
)
_DOTTED_NAME = re.compile(r"[a-z0-9]{1,12}(?:[./:@_-]+[a-z0-9]{1,12})+|\w+://.*")  # A host, an address, a model.


def of_result(tool: str, arguments: Any) -> Holds | None:
    """What a call's result holds, if the call prints or reads a secret."""
    if not isinstance(arguments, dict):
        return _of_command(arguments)
    if _READS.search(tool):
        return of_members(arguments) or named_to_hold(tool[-LONGEST_NAME:])
    return _of_command(arguments.get("command") or arguments.get("cmd"))


def of_members(members: dict[str, Any]) -> Holds | None:
    """What the text in an object holds, by the path or the field that another of its members names."""
    for key, value in members.items():
        holds = None
        if key in _PATH_KEYS and isinstance(value, str):
            holds = _of_file(value)
        elif key in _FIELD_KEYS and isinstance(value, str):
            holds = named_to_hold(_NOT_OF_THE_NAME.sub("", value[:LONGEST_NAME]))  # "Password field", input[name=token]
        if holds:
            return holds
    return None


def secrets_written_by(text: str) -> Iterator[str]:
    """Find the secrets that a patch or a command writes to a file."""
    if not _may_write(text):
        return
    for pattern in _WRITES:
        for write in pattern.finditer(text):
            holds = _of_file(write["path"])
            if holds:
                yield from secrets_in(write["text"], holds)


def secrets_in(text: str, holds: Holds) -> Iterator[str]:
    """Find the secrets in a text that is known to hold some. Among several values, each must look the part."""
    if text.startswith(("@@\n", "@@ ", "\n@@", "\n+", "\n-")):
        text = re.sub(r"(?m)^(?:[-+]|@@.*)", "", text)
    line_holds = Holds.KEY if holds in (Holds.SETTINGS, Holds.LIKELY) else holds
    alone = set()
    for line in map(str.strip, _MARGIN.sub("", text).split("\n")):
        setting = _SETTING.match(line)
        is_a_message = _MESSAGE.search(line)
        if setting and (holds is Holds.SETTINGS or is_a_message):
            if _is_unusual(setting[2]):
                yield setting[2]
        elif not is_a_message and MASK not in line and is_secret_value(line_holds, line):
            alone.add(line)
    for value in sorted(alone):
        if len(alone) <= MOST_PLAIN_VALUES or _is_unusual(value):
            yield value


def _is_unusual(value: str) -> bool:
    is_a_password = looks_like_password(value) and not _DOTTED_NAME.fullmatch(value)
    return is_a_password and MASK not in value and not is_reference(value)


def _of_command(command: Any) -> Holds | None:
    text = " ".join(map(str, command)) if isinstance(command, list) else str(command)
    if not _may_name_a_secret(text):
        return None
    for printer in _PRINTS.finditer(text):
        for word in re.findall(r"""[^\s"']+""", printer["words"]):
            holds = _of_argument(printer["program"], word)
            if holds and not printer["elsewhere"]:
                return holds
    return Holds.KEY if _PRINTS_A_SECRET.search(text) else None


def _of_argument(program: str, word: str) -> Holds | None:
    if program == "printenv":
        return named_to_hold(word[-LONGEST_NAME:])
    if program not in ("echo", "printf", "Write-Output"):
        return _of_file(word)
    variable = _VARIABLE.fullmatch(word)
    return named_to_hold(variable[1]) if variable else None


@lru_cache(maxsize=1024)
def _of_file(path: str) -> Holds | None:
    folder, _, name = path[-LONGEST_NAME:].replace("\\", "/").strip("\"'").rpartition("/")
    if _ENV_FILE.fullmatch(name):
        return Holds.SETTINGS
    file = _FILE.fullmatch(name)
    if not file or name in ("passwd", "auth"):
        return None
    holds = named_to_hold(file["stem"])
    if not holds and not folder.endswith("secrets") and not name.endswith((".key", ".secret", ".token")):
        return None
    if file["settings"] or name.endswith("credentials"):
        return Holds.SETTINGS
    return Holds.PASSWORD if holds is Holds.PASSWORD else Holds.KEY

"""What an agent was asked, in every format: a prompt's one-line heading, and which commands set it no task."""

import re
from collections.abc import Iterator

from apps.lib.text import first_line
from apps.stores.registry import FORMATS

COMMON_HOUSEKEEPING = frozenset(
    {"clear", "compact", "exit", "help", "login", "logout", "mcp", "model", "new", "quit", "resume", "status", "theme"}
)
HEADING_CHARACTERS = 200
FEW_WORDS = 3  # A line with fewer says too little by itself.

_READ_CHARACTERS = 4000
_PLAN_PREAMBLES = tuple(preamble for each in FORMATS.values() for preamble in each.plan_preambles)
_MARKDOWN_HEADING = re.compile(r"#{1,6} +(.*?)(?: +#+)?")
_LEADING_MARKS = re.compile(r"(?:(?:#{1,6}|[-*•>❯⏺]) )+")
_BOLD = re.compile(r"(?<![\w/])\*\*(\w[^*]*)\*\*(?![\w/])")
_NO_WORDS = re.compile(r"(?:```|~~~)\S*|</?[a-z][\w-]*>|[-=*_#>\s]*")  # A fence, a lone tag or a rule.
_IMAGE_MARK = re.compile(r"\[Image #\d+\]")
_UNFINISHED = re.compile(r"(?:[:：,]|\b(?:and|at|following|for|of|the|to|with))$")
_LOG_START = re.compile(r"\s*(?:[•⨯✓✗] |=== |\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d|Traceback \()")
_LOG_FAILURE = re.compile(r"(?:error|exception|panic):|\bfail(?:ed)?\b", re.IGNORECASE)
_LOG_LINES = 4
_DESCRIBING = r", (?=\w{3,}(?:ed|ing) |an? |who |with )"  # After any other comma, a request may follow.
_ROLE = re.compile(rf"(?:you are|you're|act as) an? (?:[^.!,]|{_DESCRIBING})*[.!](?: |$)", re.IGNORECASE)
_PLAN_WORDS = r"(?:(?:implementation|revised|updated|final|proposed) )?plan"
_PLAN_LABEL = re.compile(rf"^{_PLAN_WORDS}(?::| [-\u2013—]) +|(?::| [-\u2013—]) {_PLAN_WORDS}$", re.IGNORECASE)
_SECTION_NAME = re.compile(
    rf"(?:{_PLAN_WORDS}|background|context|description|goals?|objective|overview|problem|summary|task):?", re.IGNORECASE
)
_ASSENT = frozenset(
    """
    again agreed ahead all alright and approved both carry continue do done fine go going good great is it keep let lets
    lgtm looks n next no nope now ok okay on or perfect please proceed resume retry s sounds sure thank thanks that the
    this try y yeah yep yes you yup da ja nein non oui si sim sí да нет はい 好 好的 是 继续 네
    """.split()  # noqa: SIM905
)
_GREETING = frozenset({"bye", "exit", "hello", "hey", "hi", "ping", "quit", "test", "testing", "there", "你好"})
_ID = re.compile(
    r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-f]*\d)[0-9a-f]{7,}|[a-z]{2,10}-\d+|\d+|[a-d])\b"
)


def is_housekeeping(kind: str, command: str) -> bool:
    """Whether a command in a store of this kind only works the agent's program, or is a person's own shell line."""
    if command.startswith("!"):
        return True
    name = first_line(command).partition(" ")[0].removeprefix("/")
    return command.startswith("/") and (name in COMMON_HOUSEKEEPING or name in FORMATS[kind].housekeeping)


def says_something(heading: str) -> bool:
    """Whether a heading names any work. "Yes", "hello", "1 and 2" and a bare id do not."""
    if heading.startswith("/"):
        return True
    return not (is_assent(heading) or _words(heading) <= _GREETING or hands_over_a_plan(heading))


def is_assent(heading: str) -> bool:
    """Whether it only answers or points at something that was said before."""
    return _words(heading) <= _ASSENT


def hands_over_a_plan(text: str) -> bool:
    return text.startswith(_PLAN_PREAMBLES)


def heading_of(text: str) -> str:
    """Return one line that says what a prompt, task or command asks. For a plan to carry out, the plan's heading."""
    start = text.lstrip()[:_READ_CHARACTERS]
    if hands_over_a_plan(start):
        return plan_heading(_after_preamble(start)) or first_line(start)
    return _point_of_a_log(text) or _opening(start) or first_line(start)


def plan_heading(plan: str) -> str:
    """Return the heading of a plan in Markdown, less a label such as "Plan:", or else its opening."""
    return _PLAN_LABEL.sub("", _opening(plan[:_READ_CHARACTERS]))


def _words(heading: str) -> set[str]:
    return set(re.findall(r"\w+", _ID.sub("", heading.lower())))


def _after_preamble(text: str) -> str:
    preamble = next(each for each in _PLAN_PREAMBLES if text.startswith(each))
    if preamble.endswith(":"):
        return text.removeprefix(preamble)
    return text.partition("\n\n")[2]


def _point_of_a_log(text: str) -> str:
    """For a prompt that begins with a program's output, return the question after it, or else its failure."""
    if not _LOG_START.match(text) or text.count("\n") < _LOG_LINES - 1:
        return ""
    last = text.rstrip().rpartition("\n")[2]
    if last.endswith("?"):
        return first_line(last)
    for line in text[:_READ_CHARACTERS].splitlines():
        if _LOG_FAILURE.search(line):
            return first_line(line.lstrip(" •⨯✗"))
    return ""


def _opening(text: str) -> str:
    """Return the first line that says something, with the lines that it only leads in to."""
    opening = ""
    for line, is_heading in _worded_lines(text):
        if opening[:1].isalnum() and opening[-1].isalnum() and not _UNFINISHED.search(opening):
            opening += ":"  # It is a label, such as "Ideas".
        opening = f"{opening} {line}".lstrip()
        is_whole = len(opening.split()) >= FEW_WORDS or not opening.isascii()
        if is_heading or len(opening) > HEADING_CHARACTERS or (is_whole and not _UNFINISHED.search(opening)):
            break
    return first_line(opening, HEADING_CHARACTERS)


def _worded_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line without its markup, and whether it is a heading. A role given to the model is left out."""
    for written in text.splitlines():
        line = " ".join(_IMAGE_MARK.sub("", written).split())
        if _NO_WORDS.fullmatch(line):
            continue
        heading = _MARKDOWN_HEADING.fullmatch(line)
        if heading:
            line = heading[1]
        for lead in (_LEADING_MARKS, _ROLE):
            if found := lead.match(line):
                line = line[found.end() :]
        line = _BOLD.sub(r"\1", line)
        if line and not _SECTION_NAME.fullmatch(line):
            yield line, bool(heading)

"""Finding the line of a failed call's output that gives the cause.

An exit code, "FAIL" or a runner's closing words say only that something failed. The finders in `cause_of` look for what
the test, compiler or tool itself said, the surest first.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile

import msgspec

from apps.lib.text import first_line

SEARCHED_CHARACTERS = 50_000  # At each end of the output.
LINE_CHARACTERS = 400
FEW_LINES = 2  # Of so few, the first is the cause whatever its words.
MANY_LINES = 40  # Among so many, a mild word is more likely part of a log.

Lines = Sequence[str]

_TAG = re.compile(r"</?(?:tool_use_error|error|(?:bash-|local-command-)?std(?:err|out))>")
_LABEL = re.compile(r"^Output: (?:\(empty\))?", re.MULTILINE)  # Some agents put it before the first line printed.
# What a runner puts before each line of a task: "[lint] ", "web:build: ", "api-1  | ", "#7 0.42 ".
_TASK_PREFIX = re.compile(r"\[[a-z][\w:./-]*\] |[@a-z][\w@/-]*:[a-z][\w:-]*[a-z]: |[\w-]+-\d +\| |#\d+ \d+\.\d+ ")
_NO_CAUSE = re.compile(
    r"""(?:error:\ )?(?:exit\ (?:code|status)|(?:process|command)\ (?:exited|running|failed\ with\ exit))\b
    | (?:command|directory|chunk\ id|wall\ time|original\ token\ count|total\ output\ lines|signal):
    | process\ group\ pgid:
    | (?:output|stdout|stderr|error):\ *(?:\((?:empty|none)\))?$
    | (?-i:FAIL(?:ED|URES?)?\W*$ | FAIL\t | PASS\b | ok\s | \?\s | ===\ [A-Z]+\ | ---\ (?:PASS|SKIP) | .*\ PASSED\b)
    | [$>✓✔]\ | hint: | warn(?:ing)?\b | \[(?:info|warn|warning|debug)\] | npm\ (?:warn|notice) | traceback\ \(
    | error\ task\ failed | (?:npm\ (?:err!|error)\ (?:code|errno|syscall|path|command|a\ complete\ log))\b
    | (?:\W*elifecycle|error)\W+command\ failed | (?:failure:\ )?build\ fail | \[error\]\ (?:compilation\ error\ :)?$
    | go:\ (?:downloading|finding)\ | \#\ \S+(?:\ \[\S+\])?$ | \S+\ :\ \#\ | 0\ (?:issues|errors)
    | finished\ in\ | \W*$""",
    re.IGNORECASE | re.VERBOSE,
)
# These sum up a failure that an earlier line explains, if the output has that line.
_SUMMARY = re.compile(
    r"""g?make(?:\[\d+\])?:\ \*\*\*\ \[ | (?:---\ )?FAIL(?:ED)?\b(?!.*\ -\ ) | ●
    | test\ result: | tests?(?:\ run|\ suites)?:
    | error:\ (?:could\ not\ compile|aborting\ due|test\ failed|failed\ to\ push|recipe\ |script\ ")
    | =*\ ?\d+\ (?:failed|errors?|issues?)\b | found\ \d+\ errors? | \[error\]\ tests\ run:""",
    re.IGNORECASE | re.VERBOSE,
)
_COMPLAINT = re.compile(
    r"""\b(?:errors?|fail(?:s|ed|ure)?|fatal|cannot|can't|could\ not|couldn't|unable|denied|refused|rejected|invalid
    | unknown|unrecognized|unexpected|expected|want|missing|need(?:s|ed)?|required?|illegal|timed\ out|killed|aborted
    | exceeds|no|not|doesn't|should|must|already|ignored|please|conflicts?|segmentation\ fault)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_MILD = re.compile(r"\b(?:no|not|should|must|already|ignored|please|need(?:s|ed)?|want)\b", re.IGNORECASE)
# Code, help, a search's hits and a log of commits may hold the same words.
_QUOTED = re.compile(
    r"""\s++(?![\w./ -]+: [a-z ]*(?:cannot|not) )|(?:\S+:)?\d+[:-]|[/#*+{"-][/\s"]|[0-9a-f]{7,40} |.*[{;,]$"""
)
_EXCEPTION = r"(?:Uncaught |Exception in thread \S+ )?[\w.$:]*[a-z](?:Error|Exception|Failure)(?: \[\w+\])?(?::|$)"
_DIAGNOSTICS = [
    re.compile(pattern)
    for pattern in (
        r"! \[(?:remote )?rejected\]|CONFLICT \(",
        r"panic: |thread '.*' .*panicked at |fatal error: ",
        # A place in a file, as compilers and linters give it. grep -n has no single space after the line's number.
        r"(?:\[ERROR\] |e: |vet: )?\S+\.\w+(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\[\d+,\d+\]|:\d+:\d+ -) "
        r"(?!\w*[wW]arning|note|\s)",
        r"\d+:\d+ +error |error\[\w+\]: |[A-Z]+\d{3,4} (?:\[\*\] )?[`A-Z]|.*: undefined reference to ",
        rf"{_EXCEPTION}|expect\(.*\)\.|\S+:\d+:in .*\([\w:]+Error\)$|Failure/Error: |FAILED .* - ",
        r"(?i:fatal|error)(?: \w+)?: |ERROR |\[ERROR\] |npm (?:ERR!|error) |level=(?:error|fatal) |g?make\S*: \*\*\* ",
        r"(?:\(eval\)|zsh)(?::\w+)+: |\S+: line \d+: |\S*\b(?:ba|da)?sh: ",
        r"nothing (?:added )?to commit|no changes added to commit",
        r"(?i).*(?:command not found|no such file or directory|permission denied|operation not permitted)",
        r"(?i).*(?:: no such host|could not resolve host|: connection refused)",
    )
]
_GO_FAILURE = re.compile(r"\s*--- FAIL: (\S+)")
_GO_HEADING = re.compile(r"\s*(?:=== [A-Z]+ +|--- [A-Z]+: )(\S+)")
_GO_MESSAGE = re.compile(r"\s+(?:\S+\.go:\d+: \S|Error: )")
_VARYING = re.compile(r"\b(?:\d+\.\d+(?=m?s\b)|\d{4,}(?=(?:m?s)?\b)|[0-9a-f]{8}[0-9a-f-]*\b)")


def cause_of(output: str, *, is_command: bool = True) -> str:
    """Return the line that says why a call failed, or nothing if no line does.

    A tool that runs no command starts with its reason, and may go on to quote its arguments.
    """
    raw_lines = _lines(output)
    lines = [line.strip() for line in raw_lines if not _NO_CAUSE.match(line.strip())]
    if not lines:
        return ""
    cause = _json_message(output) or _pytest_assertion(raw_lines) or _python_exception(raw_lines)
    if not cause and not is_command and (_COMPLAINT.search(lines[0]) or _TAG.match(output)):
        cause = _completed(lines, 0)
    cause = cause or _go_test_message(raw_lines) or _mismatch(lines) or _root_exception(lines) or _diagnostic(lines)
    cause = cause or _complaint(raw_lines) or _first(lines, _SUMMARY.match)
    if not cause and (len(lines) <= FEW_LINES or not is_command):
        cause = lines[0]
    return first_line(re.sub(r"^=+ (.*) =+$", r"\1", cause))


def generalised(cause: str) -> str:
    """Put `#` for the ids and timings that differ between two tries."""
    return _VARYING.sub("#", cause)


def _lines(output: str) -> list[str]:
    if len(output) > 2 * SEARCHED_CHARACTERS:
        output = f"{output[:SEARCHED_CHARACTERS]}\n{output[-SEARCHED_CHARACTERS:]}"
    lines = []
    for line in _LABEL.sub("", _TAG.sub("", output), count=1).splitlines():
        prefix = _TASK_PREFIX.match(line)
        if prefix and prefix[0] != "[error] ":
            line = line[prefix.end() :]
        lines.append(line[:LINE_CHARACTERS])
    return lines


def _first(lines: Lines, matches: Callable[[str], object]) -> str:
    return next(filter(matches, lines), "")


def _completed(lines: Lines, index: int) -> str:
    """Return a line, with the next one if it only introduces that."""
    if lines[index].endswith(":"):
        return " ".join(lines[index : index + 2])
    return lines[index]


def _json_message(output: str) -> str:
    """Return the message of an error that is a JSON object, as an API's is."""
    if not output.startswith("{") or len(output) > SEARCHED_CHARACTERS:
        return ""
    try:
        value = msgspec.json.decode(output)
    except (msgspec.DecodeError, RecursionError):
        return ""
    while isinstance(value, dict):
        fields = {name.lower(): field for name, field in value.items()}
        value = fields.get("message") or fields.get("error") or fields.get("detail")
    return value if isinstance(value, str) else ""


def _pytest_assertion(lines: Lines) -> str:
    marked = [line[1:].strip() for line in lines if line.startswith("E   ")]
    return _first(marked, re.compile(f"assert |Failed: |{_EXCEPTION}").match) or _first(marked, bool)


def _python_exception(lines: Lines) -> str:
    """Return the line that ends the last traceback."""
    starts = [index for index, line in enumerate(lines) if line.startswith("Traceback (most recent call last)")]
    if not starts:
        return ""
    return _first(lines[starts[-1] + 1 :], lambda line: line[:1].isalpha())


def _go_test_message(lines: Lines) -> str:
    """Return what the first failed Go test reported. With -v that is apart from its verdict, among others' logs."""
    failed = {found[1] for found in map(_GO_FAILURE.match, lines) if found}
    if not failed:
        return ""
    test = ""
    messages: list[tuple[str, str]] = []
    for index, line in enumerate(lines):
        if heading := _GO_HEADING.match(line):
            test = heading[1]
        elif test in failed and _GO_MESSAGE.match(line):
            messages.append((test, _completed([line.strip(), *lines[index + 1 : index + 2]], 0)))
    panic = _first(lines, lambda line: line.startswith("panic: "))
    said = [message for _, message in takewhile(lambda each: each[0] == messages[0][0], messages)]
    if panic or not said:
        return panic or _first(lines, _GO_FAILURE.match)
    return _first(said, lambda message: message.startswith("Error: ") or _COMPLAINT.search(message)) or said[-1]


def _mismatch(lines: Lines) -> str:
    """Return the two values of a failed expectation, which Jest and its like print on lines of their own."""
    for line, following in pairwise(lines):
        if re.match(r"Expected[\w ]*: ", line) and re.match(r"(?:Received|Actual|But was)[\w ]*: ", following):
            return f"{line}, {following}"
    return ""


def _root_exception(lines: Lines) -> str:
    """Return the innermost of a chain of Java exceptions."""
    return _first(lines[::-1], lambda line: line.startswith("Caused by: ")).removeprefix("Caused by: ")


def _diagnostic(lines: Lines) -> str:
    candidates = [index for index, line in enumerate(lines) if not _SUMMARY.match(line)]
    for pattern in _DIAGNOSTICS:
        for index in candidates:
            if pattern.match(lines[index]):
                return _completed(lines, index)
    return ""


def _complaint(raw_lines: Lines) -> str:
    """Return the first line that sounds like a failure."""
    lines = [line for line in raw_lines if not _NO_CAUSE.match(line.strip())]
    for index, line in enumerate(lines):
        words = _MILD.sub("", line) if len(lines) > MANY_LINES else line
        if not _QUOTED.match(line) and _COMPLAINT.search(words) and not _SUMMARY.match(line):
            return _completed(lines, index)
    return _first(lines, lambda line: line.lower().startswith("usage:"))

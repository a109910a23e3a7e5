"""How a call ended.

`is_error` is also set on calls that were refused, cancelled or interrupted. Recent releases say which in a field of the
line; in the others only Claude Code's fixed wording at the start of the result does.
"""

import re
from typing import NamedTuple

from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_flag, as_object, as_objects, as_text, dig
from apps.stores.records import PERSON, Status


class Outcome(NamedTuple):
    status: Status
    denied_by: str = ""


BY_PERSON = Outcome(Status.DENIED, PERSON)
BY_RULE = Outcome(Status.DENIED, "a permission rule")
BY_HOOK = Outcome(Status.DENIED, "a hook")
CANCELLED = Outcome(Status.CANCELLED)
INTERRUPTED = Outcome(Status.INTERRUPTED)

_OPENINGS = {
    BY_PERSON: (
        r"The user doesn.t want to proceed",
        r"Permission for this tool use was denied\. The tool use was rejected",  # As a subagent is told.
        r"The agent proposed a plan that was rejected by the user",
        r"User (?:rejected|denied|refused|declined) (?:tool use|permission|to answer)",
    ),
    BY_HOOK: (
        r"(?:PreToolUse|PermissionRequest)(?::\S+)? hook ",
        r"Hook \S+ (?:denied|blocked) this tool",
        r"(?:\S+ operation blocked|Blocked|Permission denied) by (?:\S+ )?hook",
        r"Execution stopped by (?:PreToolUse )?hook",
    ),
    BY_RULE: (
        r"Permission to (?:use|read|edit|write) .* (?:has been|was) (?:auto-)?denied",
        r"Permission for this (?:action|tool use) (?:has been|was) denied",
        r"Claude requested permissions to ",
        r"This (?:\w+ )?command (?:requires approval|contains multiple operations|uses shell operators)",
        r"[^\n]{0,2000} (?:was|were) blocked\. For security, Claude Code ",
        r"[^\n]{0,500} requires? (?:manual|explicit) approval",
        r"Command contains [^\n]*(?:substitution|could (?:hide|separate))",
        r"Contains \w+_(?:expansion|substitution|statement)$",
        r"File is in a directory that is denied by your permission settings",
        r"Blocked: (?:standalone )?sleep \d",
        r"Auto mode could not evaluate this action",
    ),
    CANCELLED: (
        r"Sibling tool call errored",
        r"Cancelled: parallel tool call",
        r"The user doesn.t want to take this action right now",  # The turn was stopped before this call's start.
        r"(?:Error: )?Streaming fallback - tool execution discarded",
    ),
    INTERRUPTED: (r"(?:Exit code \d+\n)?\[Request interrupted by user", r"Interrupted by user"),
}
_PATTERNS = {outcome: re.compile("|".join(openings), re.DOTALL) for outcome, openings in _OPENINGS.items()}
_DENIAL_KINDS = {"user-rejected": BY_PERSON, "interrupted": INTERRUPTED, "cancelled": CANCELLED}

_WORDS_FOLLOW = re.compile(r"[^\n]* [Tt]he user said:\s")
_LISTED_ANSWER = re.compile(r'^- "(.*)"\n +Answer: (.+)$', re.MULTILINE)
_ADDED_NOTE = "\n\nNote: The user's next message may contain"
_CANNED_WORDS = (
    "The user wants to clarify these questions",
    "The user has indicated they have provided enough answers",
)


def outcome_of(result: Object, output: str, line: TranscriptLine) -> Outcome:
    if as_text(dig(result, "content", "type")).endswith("_error"):
        return Outcome(Status.FAILED)
    if not as_flag(result.get("is_error")):
        return Outcome(Status.OK)
    if dig(line.permission_decision, "decision") == "reject" and line.permission_decision.get("source") == "hook":
        return BY_HOOK
    text = _unwrapped(output)
    for outcome, pattern in _PATTERNS.items():
        if pattern.match(text):
            return outcome
    if kind := as_text(line.tool_denial_kind):
        return _DENIAL_KINDS.get(kind, BY_RULE)
    return Outcome(Status.FAILED)


def words_in_refusal(output: str) -> str:
    """Return what the person typed in refusing a call, without what Claude Code put around it or in its place."""
    text = _unwrapped(output)
    lead = _WORDS_FOLLOW.match(text)
    if not lead:
        return ""
    words = text[lead.end() :].partition(_ADDED_NOTE)[0].strip()
    return "" if words.startswith(_CANNED_WORDS) else words


def answers_in(detail: Object, output: str, arguments: object) -> dict[str, str]:
    """Return a person's answers by question. Where the line lacks them, the result quotes them as "Q"="A"."""
    if recorded := as_object(detail.get("answers")):
        return {question: _answer_text(answer) for question, answer in recorded.items()}
    answers = {}
    for asked in as_objects(dig(arguments, "questions")):
        question = as_text(asked.get("question"))
        quoted = re.search(
            rf'"{re.escape(question)}"="(.*?)"(?=, "|\. [A-Z]|\.?$| selected | user notes)', output, re.S
        )
        if quoted:
            answers[question] = quoted[1]
    return answers


def answers_before_refusal(output: str) -> dict[str, str]:
    """Return what a person had answered when they chose to talk about the other questions."""
    return dict(_LISTED_ANSWER.findall(output))


def _answer_text(answer: object) -> str:
    return ", ".join(map(str, answer)) if isinstance(answer, list) else as_text(answer)


def _unwrapped(output: str) -> str:
    return output.strip().removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")

"""What hooks said, from the several kinds of line that hold it."""

import re

from apps.stores.formats.claude_code.draft import Draft
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_list, as_text, dig, filled, joined
from apps.stores.records import HOOK, Kind

_RESULTS = {
    "hook_blocking_error": "Objected",
    "hook_stopped_continuation": "Stopped the agent",
    "hook_non_blocking_error": "Failed",
    "hook_error_during_execution": "Failed",
    "hook_cancelled": "Cancelled",
}
_OLD_REPORT = re.compile(
    r"(?:\x1b\[\d+m)?(PreToolUse|PostToolUse|UserPromptSubmit|SessionStart|(?:Subagent)?Stop)\S* \["
)


def add_attachment(draft: Draft, attachment: Object) -> None:
    """Add what a `hook_*` attachment holds. A hook that ran well and told nobody anything gives no step."""
    result = _RESULTS.get(attachment["type"], "")
    text = _words_of(attachment)
    if result and not text:
        text = as_text(attachment.get("stderr")) or as_text(attachment.get("stdout")) or result
    command = dig(attachment, "blockingError", "command") or attachment.get("command")
    _add(draft, _event_of(attachment), text, filled({"Result": result, "Command": as_text(command)}))


def add_stop_summary(draft: Draft) -> None:
    for text in (*as_list(draft.line.hook_errors), draft.line.stop_reason):
        if not _was_just_said(draft, as_text(text).strip()):
            _add(draft, "Stop", as_text(text), {})


def refused_call(attachment: Object) -> str:
    """Return the id of the call that this hook kept from running, if it did."""
    is_objection = attachment["type"] == "hook_blocking_error" and _event_of(attachment) == "PreToolUse"
    is_denial = attachment["type"] == "hook_permission_decision" and attachment.get("decision") == "deny"
    return as_text(attachment.get("toolUseID")) if is_objection or is_denial else ""


def name_of_report(text: str) -> str:
    """Name a `system` line in which an early release reports on a hook. Empty for any other text."""
    report = _OLD_REPORT.match(text)
    return f"{HOOK}: {report[1]}" if report else ""


def _event_of(attachment: Object) -> str:
    return as_text(attachment.get("hookEvent")) or as_text(attachment.get("hookName")).partition(":")[0]


def _words_of(attachment: Object) -> str:
    content = attachment.get("content")
    objection = attachment.get("blockingError")
    parts = [*as_list(content), content, dig(objection, "blockingError"), objection, attachment.get("message")]
    return joined("\n\n", *map(as_text, parts))


def _add(draft: Draft, event: str, text: str, facts: Object) -> None:
    if text.strip():
        draft.step(Kind.CONTEXT, text.strip(), name=joined(": ", HOOK, event), facts=facts)


def _was_just_said(draft: Draft, text: str) -> bool:
    """Whether the hooks' own lines, which newer releases write before the summary, have this text."""
    for step in reversed(draft.steps):
        if not step.name.startswith(HOOK):
            break
        if text in step.text:
            return True
    return False

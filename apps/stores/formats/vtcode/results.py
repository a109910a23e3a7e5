"""A tool's result as a person wants to read it."""

import re
from typing import Any

from apps.stores.formats.vtcode import layout
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.questions import note_answers
from apps.stores.reading.values import as_list, as_object, as_text, dig, joined
from apps.stores.records import Status, Step

TEXT_MEMBERS = ("output", "stdout", "stderr", "content")
MAX_FACT_LENGTH = 200
NOT_FAILURES = (Status.DENIED, Status.INTERRUPTED)

_DENIED = re.compile(r"Tool (?:'[^']*' )?(?:execution denied by policy|permission denied)")
_CANCELLED = re.compile(r"Tool (?:'[^']*' )?execution cancelled")


def answer(call: Step, result: str, files: Files) -> None:
    fields = as_object(value_or_text(result)) if result.lstrip().startswith("{") else {}
    call.status = _status(call.name, fields, result)
    if call.name == "request_user_input":
        note_answers(call, lambda _, question: _picks(dig(fields, "answers", as_text(question.get("id")))))
    call.output = result
    texts = {name: fields[name] for name in TEXT_MEMBERS if isinstance(fields.get(name), str)}
    rest = {name: value for name, value in fields.items() if name not in texts and value is not None}
    texts |= _error_text(rest) | _spooled(rest, files)
    # Only a result that loses nothing by it is taken apart.
    if texts and all(map(_is_short, rest.values())):
        call.output = joined("\n", *dict.fromkeys(texts.values()))
        call.facts |= {name.replace("_", " ").capitalize(): value for name, value in sorted(rest.items())}
    elif "spool" in texts:
        call.output += f"\n{texts['spool']}"


def _status(tool: str, fields: Object, result: str) -> Status:
    error = fields.get("error")
    message = as_text(error) or as_text(dig(error, "message"))
    if _DENIED.match(message) or _DENIED.fullmatch(result):
        return Status.DENIED
    if _CANCELLED.match(message) or _CANCELLED.fullmatch(result):
        return Status.INTERRUPTED
    if error is not None or fields.get("success") in (False, "false") or fields.get("exit_code") not in (None, 0, "0"):
        return Status.FAILED
    return Status.DENIED if tool == "request_user_input" and fields.get("cancelled") is True else Status.OK


def _picks(given: Any) -> list[Any]:
    return [*as_list(dig(given, "selected")), dig(given, "other")]


def _error_text(rest: Object) -> dict[str, str]:
    """Move an error's message out of `rest`, and its other members into it."""
    error = rest.get("error")
    details = dict(as_object(error))
    message = as_text(error) or as_text(details.pop("message", None))
    if not message:
        return {}
    del rest["error"]
    rest.update((name, value) for name, value in details.items() if name != "tool_name" and value is not None)
    return {"error": message}


def _spooled(rest: Object, files: Files) -> dict[str, str]:
    """Read a large output, which VT Code moves to a file of its own."""
    _, found, name = as_text(rest.get("spool_path")).replace("\\", "/").rpartition(layout.OUTPUTS)
    if not found or ".." in name.split("/"):
        return {}
    text = files.named_text(layout.OUTPUTS + name)
    return {} if text is None else {"spool": text}


def _is_short(value: Any) -> bool:
    return not isinstance(value, dict | list) and len(str(value)) <= MAX_FACT_LENGTH

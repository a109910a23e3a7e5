"""Log lines, as text or JSON, that hold no transcript text and no secret. Imports no Django, for import workers' sake.

An exception's message can quote anything that the failing code held, so only its type, its code and its frames are
written.
"""

import json
import logging
import os
import re
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from apps.lib.errors import Refusal

MAX_CHAINED = 5

_HIDDEN = [
    (re.compile(r"(/(?:sign-in|join)/+)[^/\s]+"), r"\1[hidden]"),
    (re.compile(r"tdk_\w+"), "[hidden]"),
    (re.compile(r"(?<=://)[^/\s]*@"), "[hidden]@"),
    (re.compile(r"\?\S+"), "?[hidden]"),
    (re.compile(r"[\x00-\x1f\x7f-\x9f]"), " "),  # So that a URL cannot forge a line.
]


class SafeFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, fields = _message(record), getattr(record, "fields", {})
        errors = _chain(record.exc_info[1] if record.exc_info else None)
        if self._as_json:
            line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            return json.dumps(line | fields | ({"errors": errors} if errors else {}))
        pairs = (f"{name}={value}" for name, value in fields.items() if value is not None)
        lines = [" ".join([time, record.levelname, record.name, message, *pairs])]
        for error in errors:
            lines += [f"  {error['type']}", *(f"    {frame}" for frame in error["frames"])]
        return "\n".join(lines)


def stderr_handler() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter(as_json=os.environ.get("TRACEDESK_LOG_FORMAT", "").strip().lower() == "json"))
    return handler


def log_stray_errors() -> None:
    """Python would print warnings, and the exceptions that end a thread, past the formatter."""

    def log(stray: threading.ExceptHookArgs) -> None:
        logging.getLogger(__name__).error("A background thread failed", exc_info=stray.exc_value)

    threading.excepthook = log
    logging.captureWarnings(True)


def _message(record: logging.LogRecord) -> str:
    message = str(_without_text(record.msg))
    if record.args:
        arguments = tuple(map(_without_text, record.args)) if isinstance(record.args, tuple) else record.args
        try:
            message %= arguments
        except (TypeError, ValueError, KeyError):
            message += " (its arguments do not fit)"  # logging would print them all.
    for pattern, replacement in _HIDDEN:
        message = pattern.sub(replacement, message)
    return message


def _without_text(value: object) -> object:
    """A refusal that is logged on purpose is in our own words."""
    return describe_error(value) if isinstance(value, BaseException) and not isinstance(value, Refusal) else value


def describe_error(error: BaseException) -> str:
    """An exception's type and its code from the system or the database, without its message."""
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{name}: {os.strerror(error.errno)}"
    for each in (error, error.__cause__):
        code = getattr(each, "sqlite_errorname", None) or getattr(each, "sqlstate", None)
        if code:
            return f"{name}: {code}"
    return name


def _chain(error: BaseException | None) -> list[dict[str, Any]]:
    """The error, then what caused it."""
    errors: list[dict[str, Any]] = []
    while error and len(errors) < MAX_CHAINED:
        frames = traceback.walk_tb(error.__traceback__)
        places = [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]
        errors.append({"type": describe_error(error), "frames": places})
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return errors

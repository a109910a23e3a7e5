"""What every reader guarantees of its records, which a pushed one has to prove."""

import re
from collections.abc import Iterable

from msgspec.structs import astuple

from apps.lib.errors import Invalid
from apps.push import messages
from apps.stores import records
from apps.stores.reading.values import LATEST_TIME_MS, MAX_COUNT
from apps.stores.registry import FORMATS

MAX_ID_BYTES = 2_000  # PostgreSQL cannot index much more.
MAX_DEPTH = 2**15 - 1
UPGRADE = "Upgrade Tracedesk on the server."

_STEP_KEY = re.compile(r"\w[\w.:~-]{0,199}", re.ASCII)
_MEDIA_TYPE = re.compile(r"image/[\w.+-]{1,26}", re.ASCII)


def check_offer(offer: messages.Offer) -> None:
    _require(offer.kind in FORMATS, "kind", f"The server does not know stores of this kind. {UPGRADE}")
    _require(bool(offer.path) or not offer.has_text, "path", "A source that the team can read needs one.")
    _ids("path", offer.path)


def check_piece(piece: messages.Piece) -> None:
    record = piece.record
    _ids("record", record.native_id, record.parent, record.path, record.precedence)
    _times("record", record.started_at, record.ended_at, piece.active_at)
    _check_outline("steps", piece.steps, len(record.steps))
    _check_outline("checkpoints", piece.checkpoints, len(record.checkpoints))
    for step in record.steps:
        _check_step(step)
    for request in record.requests:
        _times("requests", request.at)
        _counts("requests", request.duration_ms, request.cost_microdollars, request.web_searches)
        _counts("requests", *(astuple(request.tokens) if request.tokens else ()))
    for checkpoint in record.checkpoints:
        _ids("checkpoints", checkpoint.key, checkpoint.parent_key)
        _counts("checkpoints", abs(checkpoint.step))


def require_distinct(field: str, values: Iterable[object]) -> None:
    listed = list(values)
    _require(len(set(listed)) == len(listed), field, "One of them is listed twice.")


def _check_outline(field: str, lines: list[messages.Line], sent: int) -> None:
    require_distinct(field, (line.digest for line in lines))
    _require(sum(line.sent for line in lines) == sent, field, "The outline does not match the record.")


def _check_step(step: records.Step) -> None:
    _require(bool(_STEP_KEY.fullmatch(step.key)), "steps", "A key is not safe in an address.")
    _require(0 <= step.depth <= MAX_DEPTH, "steps", "A depth is out of range.")
    _require(all(_MEDIA_TYPE.fullmatch(each.media_type) for each in step.images), "steps", "An image is not one.")
    _counts("steps", step.waiting_ms, step.duration_ms)
    _times("steps", step.at, step.at and step.at + (step.waiting_ms or 0) + (step.duration_ms or 0))


def _ids(field: str, *values: str | None) -> None:
    fit = all("\x00" not in value and len(value.encode()) <= MAX_ID_BYTES for value in values if value)
    _require(fit, field, f"An id or path holds a NUL or is longer than {MAX_ID_BYTES:,} bytes.")


def _times(field: str, *values: int | None) -> None:
    _require(all(0 <= value <= LATEST_TIME_MS for value in values if value), field, "A time is out of range.")


def _counts(field: str, *values: int | None) -> None:
    _require(all(0 <= value <= MAX_COUNT for value in values if value), field, "A number is out of range.")


def _require(condition: bool, field: str, message: str) -> None:
    if not condition:
        raise Invalid(field, message)

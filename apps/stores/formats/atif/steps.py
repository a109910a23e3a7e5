"""ATIF steps as ours. One agent step holds a request's thinking, reply, calls and results."""

import mimetypes
import posixpath
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.resuming import Mark, Prefix, Tail
from apps.stores.reading.values import (
    IMAGE_TYPES,
    as_count,
    as_flag,
    as_list,
    as_object,
    as_objects,
    as_text,
    as_time,
    image_from_url,
)
from apps.stores.records import Image, Kind, Origin, Request, Session, Status, Step, Tokens

EXTRA_KEY = "tracedesk"
"""Under this key in `extra`, our own exports keep what ATIF has no field for."""

REREAD_STEPS = 2  # The last may still get its results.

_KINDS = {kind.value: kind for kind in Kind if kind is not Kind.CALL}
_STATUSES = {status.value: status for status in Status}


def own_extra(fields: Object) -> Object:
    return as_object(as_object(fields.get("extra")).get(EXTRA_KEY))


def references(trajectory: Object) -> Iterator[Object]:
    for step in as_objects(trajectory.get("steps")):
        for result in _results(step):
            yield from as_objects(result.get("subagent_trajectory_ref"))


class Earlier(Struct):
    prefix: Prefix = Prefix()
    requests: int = 0


class Builder:
    def __init__(self, session: Session, tail: Tail[Earlier], subagent_of: Callable[[Object], str]) -> None:
        self.session, self.files, self.subagent_of = session, tail.files, subagent_of
        self.mark: Mark | None = None
        self.earlier = Earlier()
        self._tail, self._keys = tail, tail.keys
        self._folder = ""

    def add_trajectory(self, trajectory: Object, origin: Origin) -> None:
        self._folder = posixpath.dirname(origin.path)
        model = as_text(as_object(trajectory.get("agent")).get("model_name"))
        steps, context = as_list(trajectory.get("steps")), (origin, model, self.session.parent)
        start = self._tail.skip(self._tail.state.prefix, steps, context)
        for number, fields in enumerate(steps[start:], start):
            if number == len(steps) - REREAD_STEPS:
                self.mark = self._tail.mark(origin, self.session.steps, self.session.requests)
                self.earlier = Earlier(Prefix.of(steps, number, context), self._requests())
            if isinstance(fields, dict):
                self._add(fields, model, replace(origin, pointer=f"{origin.pointer}/steps/{number}"))

    def _requests(self) -> int:
        return self._tail.state.requests + len(self.session.requests)

    def add_totals(self, totals: Object, model: str) -> None:
        """For a run whose steps have no figures: one request stands for them all."""
        metrics = {name.removeprefix("total_"): value for name, value in totals.items()}
        metrics["extra"] = {
            name.removeprefix("total_"): value for name, value in as_object(totals.get("extra")).items()
        }
        tokens, cost = _tokens(metrics), as_count(metrics.get("cost_usd"), 1_000_000)
        if not tokens and cost is None:
            return
        self._tail.require_whole()
        self.mark = None
        models = {request.model for request in self.session.requests if request.model}
        at = max((step.at for step in self.session.steps if step.at), default=None)
        model = models.pop() if len(models) == 1 else model
        self.session.requests = [Request("total", model, at, tokens=tokens, summed=True, cost_microdollars=cost)]
        for step in self.session.steps:
            step.request = step.request and "total"

    def _add(self, fields: Object, model: str, origin: Origin) -> None:
        at, inherited = as_time(fields.get("timestamp")), as_flag(fields.get("is_copied_context")) is True
        metrics, request_count = as_object(fields.get("metrics")), as_count(fields.get("llm_call_count"))
        key = None
        if metrics or (
            fields.get("source") == "agent" and request_count != 0 and not own_extra(fields).get("no_request")
        ):
            key = str(self._requests() + 1)
            request = Request(key, as_text(fields.get("model_name")) or model, at, inherited=inherited)
            request.tokens, request.summed = _tokens(metrics), (request_count or 0) > 1
            request.cost_microdollars = as_count(metrics.get("cost_usd"), 1_000_000)
            request.cost_included = as_flag(own_extra(metrics).get("cost_included")) is True
            request.summed |= as_flag(own_extra(metrics).get("summed")) is True
            self.session.requests.append(request)
        for step in self._steps(fields):
            step.at, step.request, step.inherited, step.origins = step.at or at, key, inherited, [origin]
            step.undone = as_flag(own_extra(fields).get("undone")) is True
            self.session.steps.append(step)

    def _steps(self, fields: Object) -> Iterator[Step]:
        if thinking := as_text(fields.get("reasoning_content")):
            yield Step(self._keys.of(Kind.THINKING, thinking), Kind.THINKING, thinking)
        ours, (text, images) = own_extra(fields), self._content(fields.get("message"))
        spoken = {"agent": Kind.REPLY, "user": Kind.TASK if self.session.parent else Kind.PROMPT}
        kind = _KINDS.get(as_text(ours.get("kind"))) or spoken.get(as_text(fields.get("source")), Kind.CONTEXT)
        if text.strip() or images or kind is Kind.COMPACTION:
            status = _STATUSES.get(as_text(ours.get("status")))
            yield Step(self._keys.of(kind, text), kind, text, as_text(ours.get("name")), status=status, images=images)
        calls = [(as_text(call.get("tool_call_id")), self._call(call)) for call in as_objects(fields.get("tool_calls"))]
        yield from (call for _, call in calls)
        by_id = dict(calls)
        for result in _results(fields):
            text, images = self._content(result.get("content"))
            only_call = calls[0][1] if len(calls) == 1 and not result.get("source_call_id") else None
            if call := only_call or by_id.get(as_text(result.get("source_call_id"))):
                call.output, call.images = "\n".join(filter(None, [call.output, text])), call.images + images
                call.status = Status.UNKNOWN if call.status is Status.UNANSWERED else call.status
                launched = map(self.subagent_of, as_objects(result.get("subagent_trajectory_ref")))
                call.subagent = next(launched, call.subagent)
            elif text.strip() or images:
                yield Step(self._keys.of("observation", text), Kind.CONTEXT, text, "Observation", images=images)

    def _call(self, call: Object) -> Step:
        ours, name, arguments = own_extra(call), as_text(call.get("function_name")), call.get("arguments")
        if as_flag(ours.get("wrapped")):
            arguments = as_object(arguments).get("input")
        elif isinstance(arguments, str):
            arguments = value_or_text(arguments)
        return Step(
            self._keys.native(as_text(call.get("tool_call_id")) or name),
            Kind.CALL,
            name=name,
            arguments=arguments,
            status=_STATUSES.get(as_text(ours.get("status")), Status.UNANSWERED),
            duration_ms=as_count(ours.get("duration_ms")),
            derived=as_flag(ours.get("derived")) is True,
            subagent=as_text(ours.get("subagent")),
        )

    def _content(self, content: Any) -> tuple[str, list[Image]]:
        texts, images = [as_text(content)], []
        for part in as_objects(content):
            path = as_text(as_object(part.get("source")).get("path"))
            if not path:
                texts.append(as_text(part.get("text")))
            elif image := image_from_url(path) or self._image(path):
                images.append(image)
            else:
                texts.append(f"[{as_text(part.get('type')).title()}: {path.partition(';base64,')[0]}]")
        return "\n".join(filter(None, texts)), images

    def _image(self, path: str) -> Image | None:
        media_type = mimetypes.guess_type(path)[0] or ("image/webp" if path.endswith(".webp") else "")
        if media_type not in IMAGE_TYPES or "://" in path or posixpath.isabs(path):
            return None
        data = self.files.read_named(posixpath.normpath(posixpath.join(self._folder, path)))
        return Image(media_type, data) if data else None


def _results(step: Object) -> list[Object]:
    return as_objects(as_object(step.get("observation")).get("results"))


def _tokens(metrics: Object) -> Tokens | None:
    counts = [as_count(metrics.get(name)) for name in ("prompt_tokens", "cached_tokens", "completion_tokens")]
    if counts == [None] * 3:
        return None
    prompt, cached, output = (count or 0 for count in counts)
    written = as_count(as_object(metrics.get("extra")).get("cache_creation_input_tokens")) or 0
    one_hour = min(written, as_count(own_extra(metrics).get("cache_write_1h_tokens")) or 0)
    return Tokens(max(0, prompt - cached - written), output, cached, written, one_hour)

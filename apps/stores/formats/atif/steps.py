"""Turning ATIF's steps into ours. One agent step holds a request's thinking, reply, calls and results."""

import mimetypes
import posixpath
from collections.abc import Callable, Iterator
from typing import Any

from apps.stores.reading.files import Files
from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Object, objects_at, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import (
    IMAGE_TYPES,
    as_count,
    as_flag,
    as_object,
    as_objects,
    as_text,
    as_time,
    counts_in,
    dig,
    joined,
)
from apps.stores.records import EXTRA_KEY, Image, Kind, Origin, Request, Session, Status, Step, Tokens

_KINDS = {kind.value: kind for kind in Kind if kind is not Kind.CALL}
_STATUSES = {status.value: status for status in Status}


def own_extra(fields: Object) -> Object:
    return as_object(dig(fields, "extra", EXTRA_KEY))


def subagent_references(trajectory: Object) -> Iterator[Object]:
    for step in as_objects(trajectory.get("steps")):
        for result in as_objects(dig(step, "observation", "results")):
            yield from as_objects(result.get("subagent_trajectory_ref"))


class Builder:
    """Adds the steps and requests of a trajectory, and of its continuations, to a session."""

    def __init__(self, session: Session, files: Files, subagent_of: Callable[[Object], str]) -> None:
        self.session = session
        self.files = files
        self.subagent_of = subagent_of
        self.has_metrics = False
        self._keys = Keys()
        self._speakers = {"agent": Kind.REPLY, "user": Kind.TASK if session.parent else Kind.PROMPT}
        self._folder = ""

    def add_trajectory(self, trajectory: Object, origin: Origin) -> None:
        self._folder = posixpath.dirname(origin.path)
        model = as_text(dig(trajectory, "agent", "model_name"))
        for fields, place in objects_at(trajectory, "steps", origin):
            self.has_metrics |= bool(fields.get("metrics"))
            at = as_time(fields.get("timestamp"))
            inherited = bool(as_flag(fields.get("is_copied_context")))
            request = self._add_request(fields, model, at, inherited=inherited)
            for step in self._steps(fields):
                step.at = at
                step.request = request
                step.inherited = inherited
                step.undone = bool(as_flag(own_extra(fields).get("undone")))
                step.origins = [place]
                self.session.steps.append(step)

    def add_totals(self, totals: Object, model: str) -> None:
        """Let one request stand for them all, for a run whose steps have no figures."""
        metrics = _without_total(totals)
        metrics["extra"] = _without_total(as_object(totals.get("extra")))
        tokens = _tokens(metrics)
        cost = as_count(metrics.get("cost_usd"), 1_000_000)
        if not tokens and cost is None:
            return
        models = {request.model for request in self.session.requests if request.model}
        if len(models) == 1:
            [model] = models
        at = max((step.at for step in self.session.steps if step.at), default=None)
        self.session.requests = [Request("total", model, at, tokens=tokens, summed=True, cost_microdollars=cost)]
        for step in self.session.steps:
            if step.request:
                step.request = "total"

    def _add_request(self, fields: Object, model: str, at: int | None, *, inherited: bool) -> str | None:
        """Add the step's request, if it made one, and return its key."""
        metrics = as_object(fields.get("metrics"))
        count = as_count(fields.get("llm_call_count"))
        asked_model = fields.get("source") == "agent" and count != 0 and not own_extra(fields).get("no_request")
        if not metrics and not asked_model:
            return None
        key = str(len(self.session.requests) + 1)
        request = Request(key, as_text(fields.get("model_name")) or model, at, inherited=inherited)
        request.tokens = _tokens(metrics)
        request.cost_microdollars = as_count(metrics.get("cost_usd"), 1_000_000)
        request.cost_included = bool(as_flag(own_extra(metrics).get("cost_included")))
        request.tier = as_text(own_extra(metrics).get("tier"))
        request.web_searches = as_count(own_extra(metrics).get("web_searches")) or 0
        request.summed = as_flag(own_extra(metrics).get("summed")) or (count or 0) > 1
        self.session.requests.append(request)
        return key

    def _steps(self, fields: Object) -> Iterator[Step]:
        if thinking := as_text(fields.get("reasoning_content")):
            yield Step(self._keys.of(Kind.THINKING, thinking), Kind.THINKING, thinking)
        ours = own_extra(fields)
        text, images = self._content(fields.get("message"))
        kind = _KINDS.get(as_text(ours.get("kind"))) or self._speakers.get(as_text(fields.get("source")), Kind.CONTEXT)
        if text.strip() or images or kind is Kind.COMPACTION:
            said = Step(self._keys.of(kind, text), kind, text, as_text(ours.get("name")), images=images)
            said.status = _STATUSES.get(as_text(ours.get("status")))
            said.steer = bool(as_flag(ours.get("steer")))
            said.correction = bool(as_flag(ours.get("correction")))
            yield said
        recorded_calls = as_objects(fields.get("tool_calls"))
        calls: dict[str, Step] = {}
        for recorded in recorded_calls:
            step = self._call(recorded)
            calls[as_text(recorded.get("tool_call_id"))] = step
            if len(recorded_calls) == 1:  # Its results need not name it.
                calls[""] = step
            yield step
        for result in as_objects(dig(fields, "observation", "results")):
            text, images = self._content(result.get("content"))
            if call := calls.get(as_text(result.get("source_call_id"))):
                call.output = joined("\n", call.output, text)
                call.images += images
                if call.status is Status.UNANSWERED:
                    call.status = Status.UNKNOWN
                if launched := as_objects(result.get("subagent_trajectory_ref")):
                    call.subagent = self.subagent_of(launched[0])
            elif text.strip() or images:
                yield Step(self._keys.of("observation", text), Kind.CONTEXT, text, "Observation", images=images)

    def _call(self, call: Object) -> Step:
        ours = own_extra(call)
        name = as_text(call.get("function_name"))
        arguments = call.get("arguments")
        return Step(
            self._keys.native(as_text(call.get("tool_call_id")) or name),
            Kind.CALL,
            name=name,
            arguments=dig(arguments, "input") if as_flag(ours.get("wrapped")) else value_or_text(arguments),
            status=_STATUSES.get(as_text(ours.get("status")), Status.UNANSWERED),
            waiting_ms=as_count(ours.get("waiting_ms")),
            duration_ms=as_count(ours.get("duration_ms")),
            derived=bool(as_flag(ours.get("derived"))),
            subagent=as_text(ours.get("subagent")),
            facts=as_object(ours.get("facts")),
        )

    def _content(self, content: Any) -> tuple[str, list[Image]]:
        texts = [as_text(content)]
        images = []
        for part in as_objects(content):
            path = as_text(dig(part, "source", "path"))
            if not path:
                texts.append(as_text(part.get("text")))
            elif image := image_from_url(path) or self._image(path):
                images.append(image)
            else:
                texts.append(f"[{as_text(part.get('type')).title()}: {path.partition(';base64,')[0]}]")
        return joined("\n", *texts), images

    def _image(self, path: str) -> Image | None:
        media_type = "image/webp" if path.endswith(".webp") else mimetypes.guess_type(path)[0]
        if media_type not in IMAGE_TYPES or "://" in path or posixpath.isabs(path):
            return None
        data = self.files.read_named(posixpath.normpath(posixpath.join(self._folder, path)))
        return Image(str(media_type), data) if data else None


def _without_total(totals: Object) -> Object:
    return {name.removeprefix("total_"): value for name, value in totals.items()}


def _tokens(metrics: Object) -> Tokens | None:
    names = ("prompt_tokens", "cached_tokens", "completion_tokens")
    if all(as_count(metrics.get(name)) is None for name in names):
        return None
    prompt, cached, output = counts_in(metrics, *names)
    written = as_count(dig(metrics, "extra", "cache_creation_input_tokens")) or 0
    one_hour = min(written, as_count(own_extra(metrics).get("cache_write_1h_tokens")) or 0)
    return Tokens(max(0, prompt - cached - written), output, cached, written, one_hour)

"""A session as an ATIF trajectory. Every request is written once, so that the steps add up to the session's tokens."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from apps.accounts.models import User
from apps.core.times import from_ms
from apps.exports.rows import images_of, json_object, steps_of, subagents_of
from apps.outcomes.line import line_of
from apps.sessions.models import Session, Step
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import IMAGE_TYPES
from apps.stores.records import EXTRA_KEY, Kind, Status
from apps.usage.ledger import RequestFacts, request_facts

MAX_GROUPED_STEPS = 50

_AGENT_ORDER: dict[str, int] = {Kind.THINKING: 0, Kind.REPLY: 1, Kind.CALL: 2}
_USER_KINDS = (Kind.PROMPT, Kind.TASK, Kind.COMMAND)


def write(session: Session, user: User, with_subagents: bool = False) -> Iterator[str]:
    return json_object(_trajectory(session, user, with_subagents))


def _trajectory(session: Session, user: User, with_subagents: bool) -> Object:
    requests, children = request_facts(session), subagents_of(session) if with_subagents else []
    embedded = ({"trajectory_id": child.native_id, **_trajectory(child, user, with_subagents)} for child in children)
    agent = {
        "name": session.agent or session.source.kind,
        "version": str(session.facts.get("Version") or "unknown"),
        "model_name": session.model_names[0] if len(session.model_names) == 1 else None,
    }
    place = {"cwd": session.cwd, "branch": session.branch, "remote": session.remote}
    outcome = " · ".join(item.words for item in line_of(session, user))
    ours = _extra(title=session.native_title, parent=session.parent_native_id, outcome=outcome, **place)
    steps = (_known({"step_id": number, **step}) for number, step in enumerate(_steps(session, requests, children), 1))
    fields = {
        "schema_version": "ATIF-v1.8",
        "session_id": session.native_id,
        "agent": _known(agent),
        "extra": ours,
        "final_metrics": _totals([request for request in requests if not request.inherited]),
        "steps": steps,
        "subagent_trajectories": embedded if children else None,
    }
    return _known(fields)


def _steps(session: Session, requests: Sequence[RequestFacts], children: Sequence[Session]) -> Iterator[Object]:
    unwritten = {request.number: request for request in requests}
    for group in _groups(steps_of(session)):
        first = group[0]
        fields: Object = {"timestamp": first.at, "is_copied_context": first.inherited or None}
        marks = {"undone": first.undone, "gone": first.gone}
        if first.kind not in _AGENT_ORDER:
            marks |= {"steer": first.steer, "correction": first.correction}
            source = "user" if first.kind in _USER_KINDS else "system"
            ours = _extra(kind=first.kind, name=first.name, status=first.status, **marks)
            yield fields | {"source": source, "message": _content(first.body.content.text, first), "extra": ours}
            continue
        request = unwritten.get(first.request_number or 0)
        if request and bool(request.inherited) == first.inherited:
            fields |= _request(unwritten.pop(request.number), first.at_ms) | {"extra": _extra(**marks)}
        else:
            fields["extra"] = _extra(no_request=True, **marks)
        yield fields | _answer(group, children)
    for request in unwritten.values():
        yield {"source": "agent", "message": "", **_request(request, None)}


def _groups(steps: Iterable[Step]) -> Iterator[list[Step]]:
    """An agent step of ATIF is one request's thinking, then its reply, then its calls."""
    group: list[Step] = []
    for step in steps:
        if group and (len(group) == MAX_GROUPED_STEPS or not _follows(group[-1], step)):
            yield group
            group = []
        group.append(step)
    if group:
        yield group


def _follows(before: Step, step: Step) -> bool:
    if before.kind not in _AGENT_ORDER or step.kind not in _AGENT_ORDER:
        return False
    is_alike = all(getattr(before, name) == getattr(step, name) for name in ("request_number", "inherited", "undone"))
    return is_alike and (step.kind == Kind.CALL or _AGENT_ORDER[before.kind] < _AGENT_ORDER[step.kind])


def _answer(group: Sequence[Step], children: Sequence[Session]) -> Object:
    said = {step.kind: step for step in group}
    thinking, reply = said.get(Kind.THINKING), said.get(Kind.REPLY)
    calls = [step for step in group if step.kind == Kind.CALL]
    results = [
        _result(call, children)
        for call in calls
        if call.status != Status.UNANSWERED and (call.body.output is not None or call.body.content.images)
    ]
    return {
        "source": "agent",
        "reasoning_content": (thinking.body.content.text or None) if thinking else None,
        "message": _content(reply.body.content.text, reply) if reply else "",
        "tool_calls": [_call(call) for call in calls] or None,
        "observation": {"results": results} if results else None,
    }


def _result(call: Step, children: Sequence[Session]) -> Object:
    named = call.body.content.subagent
    launched = [
        {"trajectory_id": child.native_id}
        for child in children
        if child.native_id in (named, f"{named}/{child.parent_native_id}") or child.launched_by == call.key
    ]
    content = _content(call.body.output or "", call)
    return _known({"source_call_id": call.key, "content": content, "subagent_trajectory_ref": launched or None})


def _call(call: Step) -> Object:
    arguments = call.body.content.arguments
    wrapped = not isinstance(arguments, dict)
    ours = _extra(
        status=call.status,
        waiting_ms=call.waiting_ms,
        duration_ms=call.duration_ms,
        derived=call.derived,
        subagent=call.body.content.subagent,
        facts=call.body.content.facts or None,
        wrapped=wrapped,
    )
    arguments = _known({"input": arguments}) if wrapped else arguments
    return _known({"tool_call_id": call.key, "function_name": call.name, "arguments": arguments, "extra": ours})


def _content(text: str, step: Step) -> str | list[Object]:
    images: list[Object] = [
        {"type": "image", "source": {"media_type": image.media_type, "path": image.data_url}}
        for image in images_of(step)
        if image.media_type in IMAGE_TYPES
    ]
    return [{"type": "text", "text": text}, *images] if images else text


def _request(request: RequestFacts, at_ms: int | None) -> Object:
    metrics = _metrics([request])
    ours = _extra(
        cache_write_1h_tokens=request.cache_write_1h_tokens or None,
        cost_included=bool(request.cost_included),
        summed=bool(request.summed),
        tier=request.tier or None,
        web_searches=request.web_searches or None,
    )
    return {
        "timestamp": from_ms(at_ms or request.at_ms),
        "is_copied_context": bool(request.inherited) or None,
        "model_name": request.model or None,
        "metrics": _known(metrics | {"extra": (metrics.get("extra", {}) | (ours or {})) or None}) or None,
    }


def _totals(requests: Sequence[RequestFacts]) -> Object | None:
    totals = {name if name == "extra" else f"total_{name}": value for name, value in _metrics(requests).items()}
    return totals or None


def _metrics(requests: Sequence[RequestFacts]) -> Object:
    """Leaves out what none of the requests records."""
    costs = [cost for request in requests if (cost := request.recorded_cost_microdollars) is not None]
    metrics: Object = {"cost_usd": sum(costs) / 1_000_000} if costs else {}
    if any(request.input_tokens is not None for request in requests):
        uncached, cached, written, output = (
            sum(getattr(request, f"{name}_tokens") or 0 for request in requests)
            for name in ("input", "cache_read", "cache_write", "output")
        )
        metrics |= {"prompt_tokens": uncached + cached + written, "cached_tokens": cached, "completion_tokens": output}
        if written:
            metrics["extra"] = {"cache_creation_input_tokens": written}
    return metrics


def _extra(**fields: Any) -> Object | None:
    given = {name: value for name, value in fields.items() if value is not None and value is not False and value != ""}
    return {EXTRA_KEY: given} if given else None


def _known(fields: Object) -> Object:
    return {name: value for name, value in fields.items() if value is not None}

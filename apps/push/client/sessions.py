"""From a source's rows, which are masked already, back to the neutral records that a reader gives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from django.db.models import F, OuterRef, Subquery
from msgspec.structs import replace

from apps.checkpoints.models import Checkpoint
from apps.core.times import to_ms
from apps.ingest.lasting_facts import EARLIER_HOLDERS
from apps.lib.packing import unpack
from apps.push import totals
from apps.push.client.identity import Sender
from apps.push.messages import Digests, Line, Piece
from apps.sessions.ids import packed_id
from apps.sessions.models import Body, Image, Session, Step
from apps.sources.models import Source, Visibility
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.usage.models import Request

PIECE_BYTES = 8 * 1024 * 1024
ROWS_PER_QUERY = 200

_CHECKPOINT_COLUMNS = (
    *("key", "checkpoint_id", "parent_key", "run_id", "namespace", "source", "step", "next_nodes"),
    *("completed_tasks", "interrupts", "pending_writes", "metadata"),
)


class Listed(NamedTuple):
    pk: int
    alias: str
    mark: str
    parent_alias: str | None
    formerly: list[str]


class _Part(NamedTuple):
    digest: int
    gone: bool


@dataclass(frozen=True)
class Outgoing:
    """One source's sessions, as far as its visibility lets them leave."""

    sender: Sender
    source: Source

    @property
    def has_text(self) -> bool:
        return self.source.visibility == Visibility.TEAM

    def listing(self) -> list[Listed]:
        """The most recently active first."""
        first_step = Step.objects.filter(pk=OuterRef("first_id")).values("key")
        first_request = Request.objects.filter(pk=OuterRef("first_id")).values("at_ms")
        sessions = self.source.sessions.annotate(
            first_id=F("pk") * packed_id(1, 0) + 1, first_key=Subquery(first_step), first_at=Subquery(first_request)
        )
        columns = ("pk", "native_id", "first_key", "first_at", "parent", "parent_native_id")
        state = ("revision", "step_count", "active_at", "shares_history")
        rows = list(sessions.order_by("-active_at", "pk").values_list(*columns, *state))
        later_holders = self.source.sessions.filter(facts__has_key=EARLIER_HOLDERS)
        earlier = {pk: facts[EARLIER_HOLDERS] for pk, facts in later_holders.values_list("pk", "facts")}
        aliases = {row[0]: self._alias(row[1], row[2], row[3], earlier.get(row[0])) for row in rows}
        in_use = set(aliases.values())
        return [
            Listed(
                pk,
                aliases[pk],
                self.sender.alias("mark", self.has_text, self.source.created_at, pk, parent, *state),
                aliases.get(parent) or (self._alias(parent_native_id) if parent_native_id else None),
                self._former_aliases(native_id, key, in_use),
            )
            for pk, native_id, key, _, parent, parent_native_id, *state in rows
        ]

    def pieces(self, listed: Listed, held: Digests) -> Iterator[Piece]:
        """The caller holds the source's sync lock, so that the rows are of one moment."""
        if not (session := self.source.sessions.filter(pk=listed.pk).first()):
            return
        requests = {row.number: self._request(session, row) for row in Request.objects.of(session.pk)}
        record = _record(session, list(requests.values()))
        if not self.has_text:
            record = totals.bare_session(record, listed.alias, listed.parent_alias)
        steps, checkpoints = self._steps(session, requests), self._checkpoints(session)
        lacking = [(pk, part.digest, step) for pk, (part, step) in steps.items() if part.digest not in held.steps]
        contents = _with_contents(lacking) if self.has_text else ((digest, step) for _, digest, step in lacking)
        arrived = held.steps | held.checkpoints
        states = [(pk, part.digest) for pk, part in checkpoints.items() if part.digest not in arrived]
        for share, is_last in _shares(contents, ((digest, _checkpoint(pk)) for pk, digest in states)):
            arrived |= share.keys()
            record.steps = [each for each in share.values() if isinstance(each, records.Step)]
            record.checkpoints = [each for each in share.values() if isinstance(each, records.Checkpoint)]
            yield Piece(
                alias=listed.alias,
                mark=listed.mark if is_last else None,
                record=replace(record),
                steps=[Line(*part, part.digest in share) for part, _ in steps.values() if part.digest in arrived],
                checkpoints=[
                    Line(*each, each.digest in share) for each in checkpoints.values() if each.digest in arrived
                ],
                active_at=to_ms(session.active_at),
                archived=session.archived,
                replaced=session.replaced,
                formerly=listed.formerly,
                began_at=totals.began_at(session),
            )

    def _checkpoints(self, session: Session) -> dict[int, _Part]:
        rows = session.checkpoints.order_by("position").values_list("pk", "digest", "gone") if self.has_text else []
        return {pk: _Part(self.sender.digest("checkpoint", digest), gone) for pk, digest, gone in rows}

    def _alias(
        self, native_id: str, first_key: str | None = None, first_at: int | None = None, earlier: int | None = None
    ) -> str:
        """Where ids are reused, the first step and the first request's time tell sessions apart, once they exist.

        Elsewhere only Tracedesk gives an id again, and counts the `earlier` sessions that had it.
        """
        told_apart_by = (first_key, first_at) if self.source.format.reuses_ids else earlier
        return self.sender.alias("session", self.source.kind, self.source.path, native_id, told_apart_by)

    def _former_aliases(self, native_id: str, first_key: str | None, in_use: set[str]) -> list[str]:
        if not self.source.format.reuses_ids:
            return []
        return [each for each in (self._alias(native_id, first_key), self._alias(native_id)) if each not in in_use]

    def _request(self, session: Session, row: Request) -> records.Request:
        """The server works out who owns shared history, since it may hold other relatives than we do."""
        counts = (row.output_tokens, row.cache_read_tokens, row.cache_write_tokens, row.cache_write_1h_tokens)
        return records.Request(
            key=self.sender.alias("request", row.key),
            model=row.model,
            at=row.at_ms,
            duration_ms=row.duration_ms,
            derived=row.derived,
            tokens=None if row.input_tokens is None else records.Tokens(row.input_tokens, *(n or 0 for n in counts)),
            summed=row.summed,
            cost_microdollars=row.recorded_cost_microdollars,
            cost_included=row.cost_included,
            stop_reason=row.stop_reason,
            shared=True,
            inherited=row.inherited and not session.shares_history,
        )

    def _steps(self, session: Session, requests: dict[int, records.Request]) -> dict[int, tuple[_Part, records.Step]]:
        """By id, in order, and without their contents."""
        steps, keys = {}, Keys()
        for row in session.steps.defer("spans", "summary"):
            request = requests.get(row.request_number or 0)
            step = totals.bare_step(row, keys, request.key if request else None)
            step.inherited &= not session.shares_history or row.at_ms is None
            if self.has_text:
                step.key, step.name = row.key, row.name
            steps[row.pk] = _Part(self.sender.digest("step", step, self.has_text and row.digest), row.gone), step
        return steps


def _record(session: Session, requests: list[records.Request]) -> records.Session:
    same = ("native_id", "path", "launched_by", "agent", "cwd", "branch", "folder", "precedence", "facts")
    return records.Session(
        **{name: getattr(session, name) for name in same},
        title=session.native_title,
        parent=session.parent_native_id,
        subagent=session.is_subagent,
        started_at=to_ms(session.recorded_start) if session.recorded_start else None,
        ended_at=to_ms(session.recorded_end) if session.recorded_end else None,
        requests=requests,
    )


def _with_contents(steps: Sequence[tuple[int, int, records.Step]]) -> Iterator[tuple[int, records.Step]]:
    for start in range(0, len(steps), ROWS_PER_QUERY):
        some = steps[start : start + ROWS_PER_QUERY]
        ids = [pk for pk, _, _ in some]
        bodies, images = Body.objects.in_bulk(ids), defaultdict(list)
        for image in Image.objects.filter(step__in=ids).order_by("number"):
            images[image.step_id].append(records.Image(image.media_type, bytes(image.data)))
        for pk, digest, step in some:
            body = bodies.pop(pk)
            content = msgspec.structs.asdict(body.content) | {"images": images[pk]}
            yield digest, replace(step, **content, output=body.output)


def _checkpoint(pk: int) -> records.Checkpoint:
    row = Checkpoint.objects.get(pk=pk)
    return records.Checkpoint(
        **{name: getattr(row, name) for name in _CHECKPOINT_COLUMNS},
        parent_id=row.parent_checkpoint_id,
        state=unpack(row.packed_state),
        origin=records.Origin(""),
    )


def _shares(*streams: Iterator[tuple[int, Any]]) -> Iterator[tuple[dict[int, Any], bool]]:
    """As many parts as fit in a piece, by digest, and whether they are the last."""
    share: dict[int, Any] = {}
    size = 0
    for stream in streams:
        for digest, part in stream:
            part_size = len(msgspec.json.encode(part))
            if share and size + part_size > PIECE_BYTES:
                yield share, False
                share, size = {}, 0
            share[digest] = part
            size += part_size
    yield share, True

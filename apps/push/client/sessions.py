"""Turning a source's rows, which are masked already, back into the neutral records that a reader gives."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from django.db.models import F, OuterRef, Subquery
from msgspec.structs import replace

from apps.checkpoints.models import Checkpoint
from apps.core.bulk import in_batches
from apps.core.times import to_ms
from apps.ingest.added_facts import EARLIER_HOLDERS
from apps.ingest.replacing import TEXT_FIELDS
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
    """A step or checkpoint of a session."""

    pk: int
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
        """List the sessions, the most recently active first."""
        first_step = Step.objects.filter(pk=OuterRef("first_id")).values("key")
        first_request = Request.objects.filter(pk=OuterRef("first_id")).values("at_ms")
        sessions = self.source.sessions.annotate(
            first_id=F("pk") * packed_id(1, 0) + 1,
            first_key=Subquery(first_step),
            first_at=Subquery(first_request),
            earlier=F(f"facts__{EARLIER_HOLDERS}"),
        )
        identity = ("pk", "native_id", "first_key", "first_at", "earlier", "parent", "parent_native_id")
        state = ("revision", "step_count", "active_at", "shares_history")
        rows = sessions.order_by("-active_at", "pk").values_list(*identity, *state, named=True)
        aliases = {row.pk: self._alias(row.native_id, row.first_key, row.first_at, row.earlier) for row in rows}
        in_use = set(aliases.values())
        listing = []
        for row in rows:
            parent_alias = aliases.get(row.parent)
            if not parent_alias and row.parent_native_id:
                parent_alias = self._alias(row.parent_native_id)
            values = row[len(identity) :]
            mark = self.sender.alias("mark", self.has_text, self.source.created_at, row.pk, row.parent, *values)
            formerly = self._former_aliases(row.native_id, row.first_key, in_use)
            listing.append(Listed(row.pk, aliases[row.pk], mark, parent_alias, formerly))
        return listing

    def pieces(self, listed: Listed, held: Digests) -> Iterator[Piece]:
        """Yield what the server lacks of a session. The caller holds the sync lock, so the rows are of one moment."""
        session = self.source.sessions.filter(pk=listed.pk).first()
        if not session:
            return
        requests = {row.number: self._request(session, row) for row in Request.objects.of(session.pk)}
        record = _record(session, list(requests.values()))
        steps = self._steps(session, requests)
        checkpoints = self._checkpoints(session)
        arrived = held.steps | held.checkpoints
        lacking: Iterable[tuple[_Part, Any]] = [(part, steps[part]) for part in steps if part.digest not in arrived]
        if self.has_text:
            states = [part for part in checkpoints if part.digest not in arrived]
            lacking = chain(_with_contents(list(lacking)), map(_with_state, states))
        else:
            record = totals.bare_session(record, listed.alias, listed.parent_alias)
        for share, is_last in _shares(lacking):
            arrived |= share.keys()
            record.steps = [each for each in share.values() if isinstance(each, records.Step)]
            record.checkpoints = [each for each in share.values() if isinstance(each, records.Checkpoint)]
            yield Piece(
                alias=listed.alias,
                mark=listed.mark if is_last else None,
                record=replace(record),
                steps=_outline(steps, arrived, share),
                checkpoints=_outline(checkpoints, arrived, share),
                active_at=to_ms(session.active_at),
                archived=session.archived,
                replaced=session.replaced,
                formerly=listed.formerly,
                began_at=totals.began_at(session),
            )

    def _checkpoints(self, session: Session) -> list[_Part]:
        if not self.has_text:
            return []
        rows = session.checkpoints.order_by("position").values_list("pk", "digest", "gone")
        return [_Part(pk, self.sender.digest("checkpoint", digest), gone) for pk, digest, gone in rows]

    def _alias(
        self, native_id: str, first_key: str | None = None, first_at: int | None = None, earlier: int | None = None
    ) -> str:
        """Return a session's alias. Where ids are reused, its first step and first request's time tell it apart.

        Elsewhere only Tracedesk gives an id again, and counts the `earlier` sessions that had it.
        """
        told_apart_by = (first_key, first_at) if self.source.format.reuses_ids else earlier
        return self.sender.alias("session", self.source.kind, self.source.path, native_id, told_apart_by)

    def _former_aliases(self, native_id: str, first_key: str | None, in_use: set[str]) -> list[str]:
        if not self.source.format.reuses_ids:
            return []
        return [each for each in (self._alias(native_id, first_key), self._alias(native_id)) if each not in in_use]

    def _request(self, session: Session, row: Request) -> records.Request:
        """Turn a request into a record. The server works out who owns shared history: it may hold other relatives."""
        tokens = None
        if row.input_tokens is not None:
            tokens = records.Tokens(*(getattr(row, f"{name}_tokens") for name in records.Tokens.__struct_fields__))
        return records.Request(
            key=self.sender.alias("request", row.key),
            model=row.model,
            at=row.at_ms,
            duration_ms=row.duration_ms,
            derived=row.derived,
            tokens=tokens,
            summed=row.summed,
            cost_microdollars=row.recorded_cost_microdollars,
            cost_included=row.cost_included,
            tier=row.tier,
            web_searches=row.web_searches,
            stop_reason=row.stop_reason,
            shared=True,
            inherited=row.inherited and not session.shares_history,
            secondhand=row.secondhand,
        )

    def _steps(self, session: Session, requests: dict[int, records.Request]) -> dict[_Part, records.Step]:
        """Return the steps in order, without their contents."""
        steps = {}
        keys = Keys()
        for row in session.steps.defer("spans", "summary"):
            request = requests.get(row.request_number or 0)
            step = totals.bare_step(row, keys, request.key if request else None)
            if session.shares_history and row.at_ms is not None:
                step.inherited = False
            text_digest: int = False
            if self.has_text:
                step.key = row.key
                step.name = row.name
                text_digest = row.digest
            steps[_Part(row.pk, self.sender.digest("step", step, text_digest), row.gone)] = step
        return steps


def _record(session: Session, requests: list[records.Request]) -> records.Session:
    return records.Session(
        **{name: getattr(session, name) for name in ("native_id", "facts", *TEXT_FIELDS)},
        remote=session.remote,
        checkout=session.checkout,
        main_checkout=session.main_checkout,
        title=session.native_title,
        parent=session.parent_native_id,
        subagent=session.is_subagent,
        started_at=to_ms(session.recorded_start) if session.recorded_start else None,
        ended_at=to_ms(session.recorded_end) if session.recorded_end else None,
        requests=requests,
    )


def _outline(parts: Iterable[_Part], arrived: Set[int], sent: Container[int]) -> list[Line]:
    return [Line(part.digest, part.gone, part.digest in sent) for part in parts if part.digest in arrived]


def _with_contents(steps: Sequence[tuple[_Part, records.Step]]) -> Iterator[tuple[_Part, records.Step]]:
    for some in in_batches(steps):
        ids = [part.pk for part, _ in some]
        bodies = Body.objects.in_bulk(ids)
        images = defaultdict(list)
        for image in Image.objects.filter(step__in=ids).order_by("number"):
            images[image.step_id].append(records.Image(image.media_type, bytes(image.data)))
        for part, step in some:
            body = bodies.pop(part.pk)
            content = msgspec.structs.asdict(body.content) | {"images": images[part.pk]}
            yield part, replace(step, **content, output=body.output)


def _with_state(part: _Part) -> tuple[_Part, records.Checkpoint]:
    row = Checkpoint.objects.get(pk=part.pk)
    return part, records.Checkpoint(
        **{name: getattr(row, name) for name in _CHECKPOINT_COLUMNS},
        parent_id=row.parent_checkpoint_id,
        state=unpack(row.packed_state),
        origin=records.Origin(""),
    )


def _shares(parts: Iterable[tuple[_Part, Any]]) -> Iterator[tuple[dict[int, Any], bool]]:
    """Yield as many records as fit in a piece, by digest, and whether they are the last."""
    share: dict[int, Any] = {}
    size = 0
    for part, record in parts:
        record_size = len(msgspec.json.encode(record))
        if share and size + record_size > PIECE_BYTES:
            yield share, False
            share = {}
            size = 0
        share[part.digest] = record
        size += record_size
    yield share, True

"""Turning a session's rows, which are masked already, back into the neutral records that a reader gives."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from apps.checkpoints.models import Checkpoint
from apps.core.bulk import in_batches
from apps.core.times import to_ms
from apps.ingest.identities import NONE, is_random
from apps.ingest.replacing import TEXT_FIELDS
from apps.lib.packing import unpack
from apps.push import totals
from apps.push.client.identity import Sender
from apps.push.client.listing import Listed
from apps.push.messages import Digests, Line, Piece
from apps.sessions.models import Body, Image, Session
from apps.sources.models import Visibility
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.usage.models import Request

PIECE_BYTES = 8 * 1024 * 1024

_CHECKPOINT_COLUMNS = (
    *("key", "checkpoint_id", "parent_key", "run_id", "namespace", "source", "step", "next_nodes"),
    *("completed_tasks", "interrupts", "pending_writes", "metadata"),
)


class _Part(NamedTuple):
    """A step or checkpoint of a session."""

    pk: int
    digest: int
    gone: bool


@dataclass(frozen=True)
class Outgoing:
    """One session, as far as it may leave."""

    sender: Sender
    listed: Listed

    @property
    def has_text(self) -> bool:
        return self.listed.offered == Visibility.TEAM

    def pieces(self, held: Digests, *, follows_last_push: bool) -> Iterator[Piece]:
        """Yield what the server lacks of it. The caller holds the sync lock, so the rows are of one moment."""
        listed = self.listed
        session = Session.objects.filter(pk=listed.session.pk).first()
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
                offered="team" if self.has_text else "totals",
                identity=(session.identity or NONE) if self.has_text or is_random(session.native_id) else NONE,
                follows_last_push=follows_last_push,
            )

    def _checkpoints(self, session: Session) -> list[_Part]:
        if not self.has_text:
            return []
        rows = session.checkpoints.order_by("position").values_list("pk", "digest", "gone")
        return [_Part(pk, self.sender.digest("checkpoint", digest), gone) for pk, digest, gone in rows]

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
            text_digest: int = False  # Not 0, which would change the digests that servers hold.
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

"""One push: ask the server what it has of each source, take back what it should not have, and send the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass, field

import msgspec
from django.db.models import F

from apps.core.locks import lock
from apps.push import messages
from apps.push.client.catching_up import follow_restore, follow_upgrade
from apps.push.client.configs import changed_configs
from apps.push.client.identity import Sender, this_identity
from apps.push.client.link import Link, TurnedDown
from apps.push.client.listing import Listed, allowance_of
from apps.push.client.plan import Plan
from apps.push.client.rules import Rules
from apps.push.client.sessions import Outgoing
from apps.push.client.stores import own_sources
from apps.push.models import Identity, Sent
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility
from apps.sync.models import DismissedStore
from apps.sync.run import Progress

BATCH_BYTES = 2 * 1024 * 1024  # Packs to well under the 1 MB that proxies often allow.
BATCH_ITEMS = 50
RESTORED = (
    "warning: this machine has forgotten that it withdrew something, as after a restore. "
    "It now shares only the projects that the server has of it. See `tracedesk status`."
)


@dataclass
class PushReport:
    source: Source
    offered: str = Visibility.PRIVATE
    purged: bool = False  # On the server, as are the next four.
    ceiling: str = Visibility.TEAM
    purged_sessions: int = 0
    narrowed_sessions: int = 0
    left_shared: int = 0
    withdrawal: messages.Withdrawal = field(default_factory=messages.Withdrawal)
    sessions: int = 0
    configs: int = 0
    size: int = 0  # In bytes, before compression.
    failures: list[str] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        return bool(self.sessions or self.configs or self.withdrawal or self.failures)


@dataclass(frozen=True, slots=True)
class _Parcel:
    """A session or config, as the JSON of its pieces."""

    label: str
    pieces: list[bytes]
    listed: Listed | None = None


@dataclass(frozen=True)
class Push:
    link: Link
    sender: Sender
    dry_run: bool = False

    def greet(self) -> messages.Overview:
        """Ask what the server has, tell it which of those sources are this machine's, and catch up on choices."""
        overview = self.link.get("/sources", messages.Overview)
        ours = set(map(self.sender.alias_of, own_sources()))
        ours.update(map(self.sender.alias_of, DismissedStore.objects.filter(machine="")))
        self._send("PUT", "/machine", self.sender.greeting(overview.sources & ours))
        if overview.shared_whole:
            held = {source: self.holdings(source, overview.shared_whole) for source in own_sources()}
            follow_upgrade(self.sender, held)
        if overview.withdrawals > this_identity().withdrawals:
            held = {source: self.holdings(source, overview.sources) for source in own_sources()}
            follow_restore(self.sender, held, overview.withdrawals)
            self.link.tell(RESTORED)
        if Identity.objects.filter(must_withdraw_all=True).exists():
            self.withdraw_all(overview.sources)
            Identity.objects.update(must_withdraw_all=False)
        return overview

    def holdings(self, source: Source, known: Set[str]) -> messages.Holdings:
        if self.sender.alias_of(source) not in known:
            return messages.Holdings()
        return self.link.get(self._route(source), messages.Holdings)

    def source(self, source: Source, overview: messages.Overview, progress: Progress | None = None) -> PushReport:
        """Push one source. The server hears of one that shares nothing only if it has it from before."""
        report = PushReport(source)
        try:
            held = self.holdings(source, overview.sources)
            report.purged = held.purged
            if not held.purged:
                plan = Plan(self.sender, source, Rules(), held, overview.elsewhere)
                self._carry_out(plan, report, progress or (lambda *_: None))
        except TurnedDown as refusal:
            report.failures.append(f"{source.path} was not pushed: {refusal}")
        return report

    def purge_dismissed(self, known: Set[str]) -> Iterator[DismissedStore]:
        """Purge on the server the sources that were purged here, and yield them."""
        for store in DismissedStore.objects.filter(machine="", made_at__isnull=False):
            if self.sender.alias_of(store) in known and not self.link.get(self._route(store), messages.Holdings).purged:
                self._send("DELETE", self._route(store))
                yield store

    def withdraw_all(self, known: Set[str]) -> None:
        """Make every source private on the server, with the sessions that this machine has forgotten."""
        self._count_withdrawal()
        for source in own_sources():
            if self.holdings(source, known).offered != Visibility.PRIVATE:
                self._send("PUT", self._route(source), messages.Offer(source.kind, "private"))

    def _count_withdrawal(self) -> None:
        Identity.objects.update(withdrawals=F("withdrawals") + 1)
        self._send("PUT", "/machine", self.sender.greeting())

    def _route(self, source: Source | DismissedStore) -> str:
        return f"/sources/{self.sender.alias_of(source)}"

    def _send(self, method: str, route: str, message: object = None) -> None:
        if not self.dry_run:
            self.link.send(method, route, message)

    def _carry_out(self, plan: Plan, report: PushReport, progress: Progress) -> None:
        source = plan.source
        held = plan.held
        offer = plan.offer()
        report.offered = offer.visibility
        report.ceiling = held.ceiling
        report.purged_sessions = sum(each.alias in held.purged_sessions for each in plan.shared)
        report.narrowed_sessions = held.narrowed
        report.left_shared = plan.left_shared
        if plan.withdrawal.elsewhere and held.offered == Visibility.PRIVATE:  # The server may not know the source.
            self._send("PUT", self._route(source), messages.Offer(source.kind, "private"))
        if plan.withdrawal:
            self._count_withdrawal()
            self._send("POST", f"{self._route(source)}/withdrawals", plan.withdrawal)
            report.withdrawal = plan.withdrawal
        if offer.visibility == held.offered == Visibility.PRIVATE:
            return
        self._send("PUT", self._route(source), offer)
        configs = changed_configs(self.sender, source, plan.configs, held.configs)
        parcels = (_Parcel(f"The config {each.name}", [msgspec.json.encode(each)]) for each in configs)
        report.configs = self._deliver(report, "configs", parcels, lambda done: None)
        changed = plan.changed
        parcels = (self._parcel(source, each, held.sessions.get(each.alias)) for each in changed)
        report.sessions = self._deliver(report, "sessions", parcels, lambda done: progress(done, len(changed)))
        if any(each.alias not in held.sessions for each in changed) and not self.dry_run:
            report.narrowed_sessions = self.link.get(self._route(source), messages.Holdings).narrowed

    def _parcel(self, source: Source, listed: Listed, held: messages.Held | None) -> _Parcel:
        digests = messages.Digests()
        if held:
            digests = self.link.get(f"{self._route(source)}/sessions/{listed.alias}", messages.Digests)
        follows = bool(held and Sent.objects.filter(alias=listed.alias, mark=held.mark).exists())
        with nullcontext() if self.dry_run else lock(f"sync-{source.pk}"):
            # A long push must notice at once that a session is no longer to be shared.
            *subagents, top = listed.lineage
            now = Session.objects.select_related("source").filter(pk=top.pk).first()
            if now and allowance_of([*subagents, now], now.source, Rules()).offered != listed.offered:
                raise TurnedDown("What is shared changed during the push. Push again.")
            pieces = Outgoing(self.sender, listed).pieces(digests, follows_last_push=follows)
            return _Parcel(f"Session {listed.session.pk}", list(map(msgspec.json.encode, pieces)), listed)

    def _deliver(self, report: PushReport, what: str, parcels: Iterable[_Parcel], tell: Callable[[int], None]) -> int:
        """Send parcels in batches, and return how many arrived."""
        done = arrived = 0
        for batch in _batches(parcels):
            arrived += self._post(report, what, batch)
            done += len(batch)
            tell(done)
        return arrived

    def _post(self, report: PushReport, what: str, batch: Sequence[_Parcel]) -> int:
        """Send one batch. An item that the server turns down does not hold up the others."""
        pieces = [msgspec.Raw(piece) for parcel in batch for piece in parcel.pieces]
        try:
            for items in [[piece] for piece in pieces] if len(batch) == 1 else [pieces]:
                self._send("POST", f"{self._route(report.source)}/{what}", {"items": items})
        except TurnedDown as refusal:
            if len(batch) > 1:
                return sum(self._post(report, what, [parcel]) for parcel in batch)
            report.failures.append(f"{batch[0].label} of {report.source.path} was not pushed: {refusal}")
            return 0
        report.size += sum(map(len, pieces))
        _note_as_sent(report.source, [parcel.listed for parcel in batch if parcel.listed])
        return len(batch)


def _note_as_sent(source: Source, sessions: Sequence[Listed]) -> None:
    rows = [
        Sent(source=source, alias=each.alias, native_id=each.session.native_id, mark=each.mark) for each in sessions
    ]
    Sent.objects.bulk_create(rows, update_conflicts=True, unique_fields=["alias"], update_fields=["mark"])


def _batches(parcels: Iterable[_Parcel]) -> Iterator[list[_Parcel]]:
    batch: list[_Parcel] = []
    size = 0
    for parcel in parcels:
        parcel_size = sum(map(len, parcel.pieces))
        if batch and (size + parcel_size > BATCH_BYTES or len(batch) == BATCH_ITEMS):
            yield batch
            batch = []
            size = 0
        batch.append(parcel)
        size += parcel_size
    if batch:
        yield batch

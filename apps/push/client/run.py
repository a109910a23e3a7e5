"""One push: ask the server what it has of each source, and send the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from apps.core.locks import lock
from apps.push import messages, totals
from apps.push.client.configs import changed_configs
from apps.push.client.identity import Sender
from apps.push.client.link import Link, TurnedDown
from apps.push.client.sessions import Listed, Outgoing
from apps.sources.models import Source, Visibility
from apps.sync.models import DismissedStore
from apps.sync.run import Progress

BATCH_BYTES = 2 * 1024 * 1024  # Packs to well under the 1 MB that proxies often allow.
BATCH_ITEMS = 50


@dataclass
class PushReport:
    source: Source
    withdrawn: bool = False  # It was shared, and has become private.
    purged: bool = False
    visibility: str = ""  # On the server.
    sessions: int = 0
    configs: int = 0
    size: int = 0  # In bytes, before compression.
    purged_sessions: int = 0
    failures: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Parcel:
    """A session or config, as the JSON of its pieces."""

    label: str
    pieces: list[bytes]


@dataclass(frozen=True)
class Push:
    link: Link
    sender: Sender
    dry_run: bool = False

    def known_sources(self) -> dict[str, messages.Known]:
        return {each.alias: each for each in self.link.get("/sources", list[messages.Known])}

    def source(self, source: Source, known: messages.Known | None, progress: Progress | None = None) -> PushReport:
        """Push one source. The server hears of a private one only if it has it from before."""
        report = PushReport(source)
        try:
            if source.visibility != Visibility.PRIVATE:
                self._share(report, progress or (lambda done, total: None), is_new=not known)
            elif known and not known.is_private:
                self._offer(source)
                report.withdrawn = True
        except TurnedDown as refusal:
            report.failures.append(f"{source.path} was not pushed: {refusal}")
        return report

    def _route(self, source: Source) -> str:
        return f"/sources/{self.sender.alias_of(source)}"

    def _introduction(self, source: Source) -> dict[str, object]:
        """Let the server recognise a source that it has from an earlier data folder, whose key gave other aliases."""
        ours = [*Source.objects.filter(machine=""), *DismissedStore.objects.filter(machine="")]
        strangers = sorted(self.known_sources().keys() - set(map(self.sender.alias_of, ours)))
        if not strangers:
            return {}
        # From all of its history: the server may lack the newest, and may have let the oldest expire.
        starts = sorted(map(totals.began_at, source.sessions.only("source", "started_at", "active_at")))
        stride = len(starts) // messages.MAX_STARTS + 1
        return {"strangers": strangers[: messages.MAX_ITEMS], "starts": starts[::stride]}

    def _offer(self, source: Source, **introduction: object) -> messages.Holdings:
        if self.dry_run:
            return self.link.get(self._route(source), messages.Holdings)
        offer = {"machine": self.sender.machine, "kind": source.kind, "visibility": source.visibility, **introduction}
        if source.visibility == Visibility.TEAM:
            offer.update(path=source.path, name=source.name, problems=_problems(source))
        return self.link.send("PUT", self._route(source), msgspec.json.encode(offer), messages.Holdings)

    def _share(self, report: PushReport, progress: Progress, *, is_new: bool) -> None:
        source = report.source
        outgoing = Outgoing(self.sender, source)
        held = self._offer(source, **(self._introduction(source) if is_new else {}))
        report.purged = held.purged
        report.visibility = held.visibility
        if held.purged:
            return
        if outgoing.has_text:
            configs = changed_configs(self.sender, source, held.configs)
            parcels = (_Parcel(f"The config {each.name}", [msgspec.json.encode(each)]) for each in configs)
            report.configs = self._deliver(report, "configs", parcels, lambda done: None)
        listing = outgoing.listing()
        wanted = [each for each in listing if each.alias not in held.purged_sessions]
        changed = [each for each in wanted if held.sessions.get(each.alias) != each.mark]
        report.purged_sessions = len(listing) - len(wanted)
        parcels = (self._parcel(outgoing, each, is_held=each.alias in held.sessions) for each in changed)
        report.sessions = self._deliver(report, "sessions", parcels, lambda done: progress(done, len(changed)))

    def _parcel(self, outgoing: Outgoing, listed: Listed, *, is_held: bool) -> _Parcel:
        source = outgoing.source
        held = messages.Digests()
        if is_held:
            held = self.link.get(f"{self._route(source)}/sessions/{listed.alias}", messages.Digests)
        with lock(f"sync-{source.pk}"):
            # A long push must notice at once that its source is no longer to be shared.
            if not Source.objects.filter(pk=source.pk, visibility=source.visibility).exists():
                raise TurnedDown("Its visibility changed during the push. Push again.")
            return _Parcel(f"Session {listed.pk}", list(map(msgspec.json.encode, outgoing.pieces(listed, held))))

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
        pieces = [piece for parcel in batch for piece in parcel.pieces]
        bodies = pieces if len(batch) == 1 else [b",".join(pieces)]
        if self.dry_run:
            bodies = []
        try:
            for items in bodies:
                self.link.send("POST", f"{self._route(report.source)}/{what}", b'{"items":[%b]}' % items, dict)
        except TurnedDown as refusal:
            if len(batch) > 1:
                return sum(self._post(report, what, [parcel]) for parcel in batch)
            report.failures.append(f"{batch[0].label} of {report.source.path} was not pushed: {refusal}")
            return 0
        report.size += sum(map(len, pieces))
        return len(batch)


def _problems(source: Source) -> list[messages.Problem]:
    rows = source.problems.open().order_by("pk").values_list(*messages.Problem.__struct_fields__)
    return [messages.Problem(*row) for row in rows[: messages.MAX_PROBLEMS]]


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

"""The contract of a detector, and the job that shows each changed session to all of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from django.db import transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Coalesce
from django.utils.module_loading import import_string

from apps.core.bulk import in_batches
from apps.core.times import from_ms
from apps.findings.forgetting import delete_if_without_origin, without_origin
from apps.findings.models import Examined, Finding, Kind, Occurrence, Origin
from apps.ingest.steps import StoredStep, stored_steps
from apps.jobs.job import job
from apps.lib.hashing import digest
from apps.purge.loss import with_subagents
from apps.sessions.following import NEVER, follow, outdated
from apps.sessions.models import Body, Session
from apps.usage.totals import lineage_of


@dataclass(frozen=True, slots=True)
class Sighting:
    kind: Kind
    key: str  # Equal for all occurrences of one finding, in any session. It is stored only as a hash.
    step: StoredStep
    title: str  # What the finding is called by someone who can see this occurrence.
    detail: str = ""  # One line about this occurrence, such as what was run.
    was_refused: bool = False
    recovery_step_id: int | None = None  # The step that worked afterwards.
    lost_ms: int | None = None  # What was spent until then.
    lost_microdollars: int | None = None


@dataclass(frozen=True)
class Reading:
    """A session as a detector gets it."""

    session: Session
    since: int  # The revision after which a step is new.

    @cached_property
    def steps(self) -> list[StoredStep]:
        """All that count in the session, in order and without their text."""
        return [step for step in stored_steps(self.session) if not step.inherited and not step.gone]

    @cached_property
    def new_steps(self) -> list[StoredStep]:
        ids = set(self.session.steps.filter(revision__gt=self.since).values_list("pk", flat=True))
        return [step for step in self.steps if step.id in ids]

    def with_bodies(self, steps: Sequence[StoredStep], *, output: bool = False) -> Iterator[tuple[StoredStep, Body]]:
        """Pair steps with their text. Ask for few but new ones, and for `output` only if it is needed."""
        bodies = Body.objects.all() if output else Body.objects.defer("packed_output")
        for some in in_batches(steps):
            found = bodies.in_bulk([step.id for step in some])
            yield from ((step, found[step.id]) for step in some if step.id in found)


@dataclass(frozen=True, slots=True)
class Detector:
    name: str
    version: Callable[[], str]  # Under another, every session is examined again.
    find: Callable[[Reading], Iterable[Sighting]]
    is_whole: bool = False  # It gives all of a session's sightings each time, and not only those at new steps.


@dataclass(frozen=True, slots=True)
class _Found:
    since: int
    basis: dict[str, object]  # The columns of `Examined`.
    sightings: dict[Detector, list[Sighting]]


@job("Looking for findings")
def examine_sessions() -> None:
    detectors: list[Detector] = list(map(import_string, import_string("config.parts.DETECTORS")))
    version = str(digest(repr([(each.name, each.version()) for each in detectors]).encode()))
    Examined.objects.exclude(
        project=F("session__project"), root=Coalesce("session__root", Value("", TextField()))
    ).delete()
    waiting = without_origin()
    follow(Examined, version, partial(_read, detectors), _write)
    with transaction.atomic():
        delete_if_without_origin(waiting)


def fingerprint_of(kind: str, key: str) -> int:
    return digest(f"{kind} {key}".encode())


def store_sightings(session: Session, detector: Detector, sightings: Sequence[Sighting]) -> None:
    """Add occurrences, and the findings that are new. The caller has a transaction."""
    if not sightings:
        return
    top_id = lineage_of(session.pk)[-1]
    locked = Finding.objects.select_for_update()  # A merge or a purge must not come between.
    findings: dict[int, Finding] = {}
    rows = []
    for sighting in sightings:
        fingerprint = fingerprint_of(sighting.kind, sighting.key)
        if fingerprint not in findings:
            findings[fingerprint], _ = locked.get_or_create(fingerprint=fingerprint, kind=sighting.kind)
        rows.append(_occurrence(session, top_id, detector, sighting, findings[fingerprint]))
    Occurrence.objects.bulk_create(rows, batch_size=200)
    origins = [Origin(finding=finding, session=session) for finding in findings.values()]
    Origin.objects.bulk_create(origins, ignore_conflicts=True, batch_size=200)


def _read(detectors: Sequence[Detector], session: Session, since: int) -> _Found:
    inherited = session.steps.filter(inherited=True).count()
    basis = {"project": session.project, "root": session.root or "", "inherited_steps": inherited}
    if since != NEVER and not Examined.objects.filter(session=session, **basis).exists():
        since = NEVER
    reading = Reading(session, since)
    return _Found(since, basis, {detector: list(detector.find(reading)) for detector in detectors})


def _write(session: Session, _: int, found: _Found) -> None:
    Examined.objects.filter(session=session).update(**found.basis)
    stored = Occurrence.objects.filter(session=session)
    outdated(stored, found.since).delete()
    stored.exclude(step__inherited=False, step__gone=False).delete()
    stored.filter(detector__in=[detector.name for detector in found.sightings if detector.is_whole]).delete()
    top_id = lineage_of(session.pk)[-1]
    family = with_subagents([session]) if session.subagent_count else [session]  # They may have come first.
    for some in in_batches(family):
        Occurrence.objects.filter(session__in=some).exclude(top=top_id).update(top=top_id)
    for detector, sightings in found.sightings.items():
        if not detector.is_whole:
            for step_ids in in_batches([sighting.step.id for sighting in sightings]):
                stored.filter(detector=detector.name, step__in=step_ids).delete()
        store_sightings(session, detector, sightings)


def _occurrence(session: Session, top_id: int, detector: Detector, sighting: Sighting, finding: Finding) -> Occurrence:
    return Occurrence(
        finding_id=finding.merged_into_id or finding.pk,
        found_as=finding,
        detector=detector.name,
        session=session,
        top_id=top_id,
        step_id=sighting.step.id,
        at=from_ms(sighting.step.at_ms) or session.active_at,
        title=sighting.title,
        detail=sighting.detail,
        was_refused=sighting.was_refused,
        recovery_step_id=sighting.recovery_step_id,
        lost_ms=sighting.lost_ms,
        lost_microdollars=sighting.lost_microdollars,
    )

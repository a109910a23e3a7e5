"""Making a finding of a search, and deleting it."""

from contextlib import ExitStack
from secrets import randbits

from django.db import transaction

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import Busy, lock
from apps.core.long_writes import long_write
from apps.findings.detectors.watches import DETECTOR, sighting_of
from apps.findings.examining import examine_sessions, fingerprint_of, store_sightings
from apps.findings.models import Finding, Kind, Occurrence, Watch
from apps.findings.watched import WatchedSearch, key_of, sessions_passing
from apps.ingest.steps import stored_steps
from apps.jobs.job import job
from apps.lib.errors import Forbidden, Invalid, NotFound
from apps.lib.text import safe_text
from apps.search.query import MAX_LENGTH, MAX_PARTS, parse
from apps.sessions.models import Session

MAX_TITLE_LENGTH = 200
MAX_WATCHES = 100  # Each is a search of every session that changes.

_EXAMINING = f"job-{examine_sessions.module_path}"


def create_watch(title: str, query: str, *, by: User) -> Finding:
    """Make a watch, and fill it from all stored sessions. Call it outside a transaction, since that takes a while."""
    require_reviewer(by)
    title = " ".join(safe_text(title).split())
    _validate(title, query)
    with transaction.atomic():
        finding = Finding.objects.create(kind=Kind.WATCH, fingerprint=randbits(63))
        finding.fingerprint = fingerprint_of(Kind.WATCH, key_of(finding.pk))
        finding.save(update_fields=["fingerprint"])
        watch = Watch.objects.create(finding=finding, title=title, query=parse(query).text, owner=by)
        audit(by, "watch.create", finding.pk)  # Its title may quote a private session.
    with ExitStack() as held:
        try:
            held.enter_context(lock(_EXAMINING, wait=False))
        except Busy:
            settle_watch.ask(finding.pk)
        _fill(watch)
    return finding


@transaction.atomic
def delete_watch(finding: Finding, *, by: User) -> None:
    """Delete a watch with its comments."""
    require_reviewer(by)
    watch = Watch.objects.filter(finding=finding).first()
    if not watch:
        raise NotFound("There is no such watch. Other findings can be ignored, but not deleted.")
    if watch.owner_id != by.pk and not by.is_admin:
        raise Forbidden("Only the person who made a watch, or an admin, can delete it.")
    audit(by, "watch.delete", finding.pk)
    settle_watch.ask(finding.pk)
    Finding.objects.filter(pk=finding.pk).delete()


@job("Updating a watch")
def settle_watch(finding_id: int) -> None:
    """Put right what an examination wrote that had begun before a watch was made or deleted."""
    with lock(_EXAMINING):
        Finding.objects.filter(kind=Kind.WATCH, watch=None).delete()
        for watch in Watch.objects.filter(pk=finding_id):
            _fill(watch)


def _validate(title: str, query: str) -> None:
    if not title or len(title) > MAX_TITLE_LENGTH:
        raise Invalid("title", f"Give a title of at most {MAX_TITLE_LENGTH} characters.")
    parsed = parse(query)
    if not parsed:
        raise Invalid("query", 'Give a search, such as command:"git push".')
    if parsed.shortened:
        raise Invalid("query", f"A search can have at most {MAX_LENGTH:,} characters and {MAX_PARTS} parts.")
    if safe_text(parsed.text) != parsed.text:
        raise Invalid("query", "That seems to hold a secret. Secrets are masked, so no search finds them.")
    if Watch.objects.count() >= MAX_WATCHES:
        raise Invalid("query", f"There are {MAX_WATCHES} watches already. Delete one first.")


def _fill(watch: Watch) -> None:
    search = WatchedSearch(watch)
    possible = search.possible_sessions()
    with long_write() as give_way:
        for session_id in list(sessions_passing(watch).values_list("pk", flat=True)):
            if possible is not None and session_id not in possible:
                continue
            for session in Session.objects.filter(pk=session_id):
                own_ids = list(session.steps.own().values_list("pk", flat=True))
                if found := search.steps_in(session, own_ids):
                    _store(watch, session, set(found))
                    give_way()


@transaction.atomic
def _store(watch: Watch, session: Session, step_ids: set[int]) -> None:
    finding = Finding.objects.filter(pk=watch.pk).first()
    if not finding or not Session.objects.select_for_update().filter(pk=session.pk).exists():
        return
    steps = [step for step in stored_steps(session) if step.id in step_ids]
    Occurrence.objects.filter(session=session, found_as=finding).delete()
    store_sightings(session, DETECTOR, [sighting_of(watch, step) for step in steps])

"""Taking back the text of sessions that are no longer shared with the team. Figures, comments and scores stay."""

from collections.abc import Sequence

from django.db import transaction

from apps.core.bulk import in_batches
from apps.ingest import titles
from apps.ingest.run import refresh
from apps.ingest.step_rows import StepRow, delete_steps, insert_steps
from apps.lib.hashing import digest
from apps.projects.visibility import refresh_visibility
from apps.purge.erasing import PURGED_WITHIN, erase_purged_text
from apps.push import totals
from apps.push.models import PushedSession
from apps.sessions.content import Content
from apps.sessions.following import text_withdrawn
from apps.sessions.models import PROJECT_COLUMNS, Session
from apps.sources.models import ALIAS_PREFIX, Source, Visibility
from apps.sources.sharing import narrowest
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.usage.ledger import rewrite_stop_reasons

WORDED_COLUMNS = ("path", "launched_by", "agent", "cwd", "branch", "folder", *PROJECT_COLUMNS)


def narrow_sessions(source: Source, sessions: Sequence[Session], offered: str) -> None:
    """Share sessions as totals or not at all. The caller holds the source's sync lock."""
    wider = [session.pk for session in sessions if narrowest(session.offered, offered) != session.offered]
    if not wider:
        return
    receipts = PushedSession.objects.filter(source=source)
    aliases = dict(receipts.exclude(session=None).values_list("session", "alias"))
    ids = {pk: totals.bare_id(aliases.get(pk, str(pk))) for pk in source.sessions.values_list("pk", flat=True)}
    for pk in reversed(wider):  # Subagents first, so that a try that is cut short finds them again.
        with transaction.atomic():
            session = source.sessions.get(pk=pk)
            if session.has_text:
                _strip(source, session, ids)
            # A choice that its owner made here for its project can no longer find it.
            withheld = session.withheld or (offered == Visibility.TOTALS and session.visibility == Visibility.PRIVATE)
            source.sessions.filter(pk=pk).update(offered=offered, withheld=withheld)
            receipts.filter(session=pk).update(native_id=ids[pk], mark="")
            refresh_visibility([pk])
            erase_purged_text.ask(within=PURGED_WITHIN)


def forget_purged_ids(source: Source) -> None:
    """Name the sessions that were purged here by their aliases alone."""
    receipts = PushedSession.objects.filter(source=source, session=None)
    for receipt in receipts.exclude(native_id__startswith=ALIAS_PREFIX):
        bare_id = totals.bare_id(receipt.alias)
        source.tombstones.filter(native_id=receipt.native_id).update(native_id=bare_id, first_key="")
        receipts.filter(pk=receipt.pk).update(native_id=bare_id)


def _strip(source: Source, session: Session, ids: dict[int, str]) -> None:
    session.revision += 1
    keys = Keys()
    steps = {step.pk: totals.bare_step(step, keys, None) for step in session.steps}
    for some in in_batches(list(steps)):
        rows = delete_steps(some, returning=steps)
        insert_steps(session, {pk: _bare_row(row, steps[pk]) for pk, row in rows.items()})
    rewrite_stop_reasons(session, totals.bare_stop_reason)
    session.checkpoints.all().delete()
    titles.set_title(session, totals.TITLE, borrowed=False)
    titles.set_given_title(session, "")
    vars(session).update(dict.fromkeys(WORDED_COLUMNS, ""), facts={}, checkpoint_count=0, replaced=False)
    session.native_id = ids[session.pk]
    session.parent_native_id = ids.get(session.parent_id or 0)
    session.offered = Visibility.TOTALS
    session.save()
    text_withdrawn.send(Session, instance=session)
    refresh(source, [session])


def _bare_row(row: StepRow, step: records.Step) -> StepRow:
    columns = row.data.columns._replace(name=step.name, summary="", command="", cause="")
    data = row.data._replace(columns=columns, content=Content().packed(), output=None, words=b"", images=[], edits=[])
    return row._replace(key=step.key, digest=digest(step.key.encode()), data=data)

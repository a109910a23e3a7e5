"""Taking back the text of a source that is no longer shared with the team. Figures, comments and scores stay."""

from django.db import transaction

from apps.core.bulk import in_batches
from apps.ingest import titles
from apps.ingest.run import refresh
from apps.ingest.step_rows import StepRow, delete_steps, insert_steps
from apps.lib.hashing import digest
from apps.purge.erasing import erase_now, erase_purged_text
from apps.push import totals
from apps.push.models import PushedSession
from apps.sessions.content import Content
from apps.sessions.models import PROJECT_COLUMNS, Session
from apps.sources.models import Source
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.usage.ledger import rewrite_stop_reasons

WORDED_COLUMNS = ("path", "launched_by", "agent", "cwd", "branch", "folder", *PROJECT_COLUMNS)


def remove_text(source: Source) -> None:
    """Strip a source's sessions, going on from any earlier try. The caller holds the source's sync lock."""
    receipts = PushedSession.objects.filter(source=source)
    aliases = dict(receipts.exclude(session=None).values_list("session", "alias"))
    bare = set(receipts.filter(has_text=False).values_list("session", flat=True))
    ids = {pk: totals.bare_id(aliases.get(pk, str(pk))) for pk in source.sessions.values_list("pk", flat=True)}
    for pk in ids.keys() - bare:
        with transaction.atomic():
            _strip(source, source.sessions.get(pk=pk), ids)
            receipts.filter(session=pk).update(native_id=ids[pk], mark="", has_text=False)
    with transaction.atomic():
        source.config_entries.all().delete()
        for receipt in receipts.filter(session=None):
            bare_id = totals.bare_id(receipt.alias)
            source.tombstones.filter(native_id=receipt.native_id).update(native_id=bare_id, first_key="")
            receipts.filter(pk=receipt.pk).update(native_id=bare_id, has_text=False)
    erase_now(erase_purged_text)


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
    session.save()
    refresh(source, [session])


def _bare_row(row: StepRow, step: records.Step) -> StepRow:
    columns = row.data.columns._replace(name=step.name, summary="", command="", cause="")
    data = row.data._replace(columns=columns, content=Content().packed(), output=None, words=b"", images=[], edits=[])
    return row._replace(key=step.key, digest=digest(step.key.encode()), data=data)

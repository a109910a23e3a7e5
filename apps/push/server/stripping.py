"""Taking back the text of a source that is no longer shared with the team. Figures, comments and scores stay."""

from django.db import transaction

from apps.ingest import titles
from apps.ingest.step_rows import StepRow, insert_steps, take_steps
from apps.ingest.store_units import refresh
from apps.lib.hashing import digest
from apps.purge.removal import erase_traces
from apps.push import totals
from apps.push.models import PushedSession
from apps.sessions.content import Content
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.usage.models import Request

WORDED_COLUMNS = ("path", "launched_by", "agent", "cwd", "project", "branch", "folder")


def remove_text(source: Source) -> None:
    """The caller holds the source's sync lock. If this is cut short, running it again goes on from there."""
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
    erase_traces()


def _strip(source: Source, session: Session, ids: dict[int, str]) -> None:
    session.revision += 1
    keys = Keys()
    steps = {step.pk: totals.bare_step(step, keys, None) for step in session.steps}
    insert_steps(session, {pk: _bare_row(row, steps[pk]) for pk, row in take_steps(list(steps))})
    requests = Request.objects.of(session.pk).order_by()
    for reason in set(requests.values_list("stop_reason", flat=True)):
        if reason != totals.bare_request(records.Request("", stop_reason=reason)).stop_reason:
            requests.filter(stop_reason=reason).update(stop_reason="", digest=0)
    session.checkpoints.all().delete()
    titles.set_title(session, totals.TITLE, borrowed=False)
    vars(session).update(dict.fromkeys(WORDED_COLUMNS, ""), facts={}, checkpoint_count=0, replaced=False)
    session.native_id, session.parent_native_id = ids[session.pk], ids.get(session.parent_id or 0)
    session.save()
    refresh(source, [session])


def _bare_row(row: StepRow, step: records.Step) -> StepRow:
    columns = row.data.columns._replace(name=step.name, summary="")
    data = row.data._replace(columns=columns, content=Content().packed(), output=None, words=b"", images=[], edits=[])
    return row._replace(key=step.key, digest=digest(step.key.encode()), data=data)

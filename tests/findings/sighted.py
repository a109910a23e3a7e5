"""Syncs a store, and reads back what the detectors found in it."""

from apps.findings.models import Occurrence
from apps.sources.models import Source
from apps.sync.run import run_jobs_after_sync, sync_source
from tests.support.stores import import_store


def examine(store, **settings):
    if source := Source.objects.filter(path=str(store)).first():
        sync_source(source)
    else:
        import_store(store, **{"visibility": "team", **settings})
    run_jobs_after_sync()


def sighted(kind, *fields):
    rows = Occurrence.objects.filter(finding__kind=kind).order_by("session__native_id", "step", "title")
    return list(rows.values_list(*fields, flat=len(fields) == 1))

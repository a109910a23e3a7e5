"""What `tracedesk doctor` looks at. Nothing here changes anything."""

import os
import shutil
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from django.conf import settings
from django.core import checks
from django.db import connection
from django.template.defaultfilters import filesizeformat

from apps.accounts.models import Role, User
from apps.core.bulk import select
from apps.core.templatetags.formats import counted
from apps.jobs.job import failures
from apps.search import index
from apps.sources.models import Source
from apps.stores.registry import REPOSITORY

LITTLE_ROOM_BYTES = 1024**3
RESTORE = "Restore a backup into a new data folder."


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Diagnosis(NamedTuple):
    level: Level
    message: str


def of_settings() -> Iterator[Diagnosis]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    room = f"The data folder {settings.DATA_DIR} has {filesizeformat(free)} free."
    yield Diagnosis(Level.WARNING if free < LITTLE_ROOM_BYTES else Level.OK, room)
    is_https = settings.PUBLIC_URL.startswith("https:")
    if not settings.PUBLIC_URL:
        yield Diagnosis(Level.OK, "TRACEDESK_URL is not set, so the dashboard is for this machine alone.")
    elif is_https:
        yield Diagnosis(Level.OK, f"The address is {settings.PUBLIC_URL}.")
    else:
        yield Diagnosis(Level.WARNING, f"{settings.PUBLIC_URL} is not https://, so passwords and tokens travel openly.")
    for message in checks.run_checks(include_deployment_checks=is_https):
        if message.level >= checks.WARNING and not message.is_silenced():
            yield Diagnosis(Level.FAULT if message.is_serious() else Level.WARNING, f"{message.msg} ({message.id})")
    if User.objects.exists() and not User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        yield Diagnosis(Level.WARNING, "Nobody is an admin. Add one with `tracedesk user add NAME --role admin`.")


def of_database() -> Iterator[Diagnosis]:
    faults = []
    if connection.vendor == "sqlite":
        faults += [f"is damaged: {line}. {RESTORE}" for (line,) in select("PRAGMA quick_check(3)") if line != "ok"]
        orphaned = sorted({row[0] for row in select("PRAGMA foreign_key_check")})
        faults += [f"has rows in {table} that refer to missing ones. {RESTORE}" for table in orphaned]
    elif (encoding := select("SHOW server_encoding")[0][0]) != "UTF8":
        faults.append(f"is encoded as {encoding}. Make a backup, and restore it into one created with UTF8.")
    name = f"The {connection.display_name} {'.'.join(map(str, connection.get_database_version()))} database"
    for fault in faults:
        yield Diagnosis(Level.FAULT, f"{name} {fault}")
    if not faults:
        yield Diagnosis(Level.OK, f"{name} is up to date.")


def of_sources() -> Iterator[Diagnosis]:
    sources = Source.objects.order_by("pk")
    if not sources:
        yield Diagnosis(Level.WARNING, "There is no source yet. Add one with `tracedesk import FOLDER`.")
    for source in sources:
        where = f"from {source.machine}" if source.machine else f"at {source.path}"
        name = f"{source.format.label} store {where}"
        troubles = list(_troubles(source))
        for trouble in troubles:
            yield Diagnosis(Level.WARNING, f"{name}: {trouble}")
        if not troubles:
            last = f"{'pushed' if source.machine else 'synced'} {source.synced_at:%Y-%m-%d %H:%M} UTC"
            yield Diagnosis(Level.OK, f"{name}: {counted(source.sessions.count(), 'session')}, last {last}.")


def of_jobs() -> Iterator[Diagnosis]:
    failed = failures()
    for job in failed:
        retry = f"The next try is due at {job.retry_at:%Y-%m-%d %H:%M} UTC."
        yield Diagnosis(Level.WARNING, f"{job.label} failed {counted(job.tries, 'time')} ({job.cause}). {retry}")
    if not failed:
        yield Diagnosis(Level.OK, "No background job is failing.")


def of_index() -> Iterator[Diagnosis]:
    faults = index.check()
    for fault in faults:
        yield Diagnosis(Level.FAULT, f"{fault} Run `tracedesk doctor --rebuild-index`.")
    if not faults:
        yield Diagnosis(Level.OK, "The search index matches the sessions.")


def _troubles(source: Source) -> Iterator[str]:
    if problems := source.problems.open().count():
        yield f"{counted(problems, 'problem')}, listed on the Sources page."
    if not source.synced_at:
        yield "it has never been synced. Run `tracedesk sync`."
    if source.machine or source.kind == REPOSITORY:
        return
    try:
        os.scandir(source.root).close()
    except OSError as error:
        yield f"its folder cannot be read ({error.strerror}). Its sessions stay as they were."
        return
    if source.offline_reason:
        yield f"it was offline at the last sync. {source.offline_reason}"
    if source.writable and not os.access(source.root, os.W_OK):
        yield "writing is switched on, but its folder is read-only."

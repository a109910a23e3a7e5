"""Masking what is stored again when the rules have changed, before anything is served.

It works on the rows, so it also reaches what no sync reads again: pushed, offline and replaced sessions, and steps
that are gone. If it is cut short, the next command goes on from the last session that it finished.
"""

import json
import logging
from collections.abc import Callable

from django.apps import apps
from django.db import models, transaction

from apps.configfiles.masking import masked
from apps.configs.models import Entry, Revision
from apps.core.locks import lock
from apps.core.long_writes import long_write
from apps.ingest.models import LooseTitle
from apps.lib import secrets
from apps.lib.text import safe_text
from apps.purge.erasing import erase_now, erase_purged_text
from apps.sessions.models import Session
from apps.sources.models import Problem
from apps.upkeep.models import Remasking
from apps.upkeep.remasking.sessions import remask_column, remask_session

logger = logging.getLogger(__name__)


def remask_if_needed() -> None:
    """Mask everything by this version's rules. Once that is done, this costs one query."""
    if Remasking.objects.filter(version=secrets.VERSION, finished=True).exists():
        return
    with lock("remask"):
        progress, _ = Remasking.objects.get_or_create(version=secrets.VERSION)
        if progress.finished:
            return
        _remask_sessions(progress)
        _remask_the_rest()
        if progress.last_session_id:
            erase_now(erase_purged_text)
        progress.finished = True
        progress.save()


def _remask_sessions(progress: Remasking) -> None:
    waiting = list(Session.objects.filter(pk__gt=progress.last_session_id).order_by("pk").values_list("pk", "source"))
    if not waiting:
        return
    logger.warning("Masking the stored sessions by this version's rules (%d to do). This happens once.", len(waiting))
    with long_write() as give_way:
        for session_id, source_id in waiting:
            with lock(f"sync-{source_id}"), transaction.atomic():
                for session in Session.objects.filter(pk=session_id):
                    remask_session(session)
                progress.last_session_id = session_id
                progress.save()
            give_way()


@transaction.atomic
def _remask_the_rest() -> None:
    columns: list[tuple[type[models.Model], str, Callable[[str], str]]] = [
        (LooseTitle, "text", safe_text),
        (Problem, "cause", safe_text),
        (Entry, "unreadable", safe_text),
        (Entry, "fields_json", _masked_config),
        (Revision, "fields_json", _masked_config),
        (Revision, "reason", safe_text),
        (apps.get_model("findings", "Comment"), "body", safe_text),
        (apps.get_model("findings", "Watch"), "title", safe_text),
        (apps.get_model("findings", "Watch"), "query", safe_text),
        (apps.get_model("findings", "RiskRule"), "command", safe_text),
    ]
    for model, column, mask in columns:
        remask_column(model._default_manager.all(), column, mask)


def _masked_config(fields_json: str) -> str:
    fields = json.loads(fields_json)
    hidden = masked(fields)
    return fields_json if hidden == fields else json.dumps(hidden, ensure_ascii=False)

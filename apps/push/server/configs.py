"""Receiving configs: a copy of each entry, and its revisions added to the end of its history."""

import hashlib
import json
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from apps.configfiles.data import Fields, canonical, plain
from apps.configfiles.masking import masked
from apps.configfiles.schema import Scope
from apps.configs.models import Action, Entry
from apps.configs.recording import add_revision
from apps.core.times import EPOCH
from apps.lib.errors import Conflict, Invalid
from apps.lib.text import safe_text
from apps.push import messages
from apps.push.models import PushedConfig
from apps.push.server.checks import UPGRADE
from apps.push.server.machines import Pusher
from apps.push.server.sources import receiving
from apps.sources.models import Source, Visibility
from apps.stores.registry import DIALECTS


def take_configs(pusher: Pusher, alias: str, configs: Sequence[messages.Config]) -> None:
    with receiving(pusher, alias) as (pushed, source), transaction.atomic():
        if pushed.offered != Visibility.TEAM:
            raise Conflict("Only a source that the team can read shares its configs.")
        for config in configs:
            _check(config)
            _take(source, config)


def _check(config: messages.Config) -> None:
    actions = {revision.action for revision in config.revisions}
    if config.dialect_id not in DIALECTS or config.scope not in set(Scope) or actions - set(Action.values):
        raise Invalid("configs", f"The server does not know configs of this kind. {UPGRADE}")


def _take(source: Source, config: messages.Config) -> None:
    receipt = PushedConfig.objects.filter(entry__source=source, alias=config.alias).first()
    numbers = [revision.number for revision in config.revisions]
    if receipt:
        entry = receipt.entry
        revisions = [each for each in config.revisions if each.number > receipt.revision]
        numbers.append(receipt.revision)
    else:
        entry = _left_by_an_earlier_installation(source, config) or Entry(source=source)
        revisions = [each for each in config.revisions if not entry.pk or each.effective_at > entry.changed_at]
    if not entry.pk and not revisions:
        raise Invalid("revisions", "A new config needs one.")
    for name in messages.CONFIG_COLUMNS:
        setattr(entry, name, getattr(config, name))
    entry.unreadable = safe_text(config.unreadable)
    entry.kind = DIALECTS[config.dialect_id].kind
    entry.fields_json = _stored(config.fields)
    entry.digest = hashlib.sha256(canonical(entry.fields).encode()).hexdigest()
    for revision in revisions:
        at = max(EPOCH, min(revision.effective_at, timezone.now()))
        author = source.owner if revision.authored else None
        state = {"name": revision.name, "fields_json": _stored(revision.fields), "reason": safe_text(revision.reason)}
        add_revision(entry, revision.action, at, None, author=author, **state)
    entry.save()
    PushedConfig(entry=entry, alias=config.alias, mark=config.mark, revision=max(numbers, default=0)).save()


def _left_by_an_earlier_installation(source: Source, config: messages.Config) -> Entry | None:
    claimed = PushedConfig.objects.filter(entry__source=source).values("entry")
    same = source.config_entries.filter(address=config.address, dialect_id=config.dialect_id)
    return same.exclude(pk__in=claimed).order_by("gone").first()


def _stored(fields: Fields) -> str:
    return json.dumps(masked(plain(fields)), ensure_ascii=False)

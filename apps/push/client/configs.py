"""A source's configs, which are masked already. An entry's digest covers its secrets, so it stays here."""

from collections.abc import Iterator, Mapping

from apps.configs.models import Entry
from apps.push import messages
from apps.push.client.identity import Sender
from apps.sources.models import Source
from apps.stores.text import safe_text


def changed_configs(sender: Sender, source: Source, held: Mapping[str, tuple[str, int]]) -> Iterator[messages.Config]:
    for entry in source.config_entries.order_by("pk"):
        columns = {name: getattr(entry, name) for name in messages.CONFIG_COLUMNS}
        alias = sender.alias("config", source.created_at, entry.pk)
        mark = sender.alias("mark", entry.revision, entry.fields_json, columns)
        held_mark, held_revision = held.get(alias, ("", 0))
        if mark != held_mark:
            revisions = _revisions(entry, after=held_revision)
            yield messages.Config(alias=alias, mark=mark, fields=entry.fields, revisions=revisions, **columns)


def _revisions(entry: Entry, after: int) -> list[messages.Revision]:
    return [
        messages.Revision(
            row.number, row.action, row.name, row.fields, row.effective_at, bool(row.author_id), safe_text(row.reason)
        )
        for row in entry.revisions.filter(number__gt=after, number__lte=entry.revision).order_by("number")
    ]

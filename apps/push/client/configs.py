"""Sending a source's configs, which are masked already. An entry's digest covers its secrets, so it stays here."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress

import msgspec

from apps.configfiles.credentials import storable
from apps.configfiles.masked_files import masked_file
from apps.configfiles.reading import read_configs
from apps.configs.models import Entry
from apps.configs.scan import draft_of
from apps.lib.errors import Refusal
from apps.lib.text import safe_text
from apps.push import messages
from apps.push.client.identity import Sender
from apps.sources.models import Source


def alias_of_config(sender: Sender, source: Source, entry: Entry) -> str:
    return sender.alias("config", source.created_at, entry.pk)


def changed_configs(
    sender: Sender, source: Source, entries: Sequence[Entry], held: Mapping[str, tuple[str, int]]
) -> Iterator[messages.Config]:
    files = files_by_address(source, {entry.address for entry in entries}) if entries else {}
    for entry in entries:
        entry.files_json = "" if entry.gone else files.get(entry.address, "")
        columns = {name: getattr(entry, name) for name in messages.CONFIG_COLUMNS}
        alias = alias_of_config(sender, source, entry)
        mark = sender.alias("mark", entry.revision, entry.fields_json, columns)
        held_mark, held_revision = held.get(alias, ("", 0))
        if mark != held_mark:
            revisions = list(_revisions(entry, after=held_revision))
            yield messages.Config(alias=alias, mark=mark, fields=entry.fields, revisions=revisions, **columns)


def files_by_address(source: Source, addresses: Container[str]) -> dict[str, str]:
    """Mask the lines of these entries' files, from which the server makes patches.

    Of a file that holds other settings too, only the tables of these entries are sent.
    """
    draft = draft_of(source)
    entries = [found for found in read_configs(draft).entries if storable(found.address) in addresses]
    files = {}
    by_address = {}
    for found in entries:
        for path in found.paths:
            with suppress(Refusal):
                if path not in files and draft.has(path):
                    tables = {each.place.table for each in entries if each.path == path and each.place.table}
                    files[path] = masked_file(draft, path, tables)
        own_files = {path: files[path] for path in found.paths if path in files}
        by_address[found.address] = msgspec.json.encode(own_files).decode()
    return by_address


def _revisions(entry: Entry, after: int) -> Iterator[messages.Revision]:
    for row in entry.revisions.filter(number__gt=after, number__lte=entry.revision).order_by("number"):
        reason = safe_text(row.reason)
        authored = bool(row.author_id)
        yield messages.Revision(row.number, row.action, row.name, row.fields, row.effective_at, authored, reason)

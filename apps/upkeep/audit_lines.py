"""Audit entries in words. The log holds ids where a name would outlive a purge, so names are looked up on reading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.urls import reverse

from apps.accounts.actions import in_words
from apps.accounts.audit_log import BY_SESSION_NUMBER
from apps.accounts.models import AuditEntry, User
from apps.configs.models import Revision
from apps.core.templatetags.formats import counted, money
from apps.lib.text import first_line
from apps.sources.models import Source, Visibility
from apps.usage.templatetags.usage import rate
from apps.writeback.history import visible_writes

_OF_A_WHOLE_STORE = ("source.", "chat.import", "chat.wipe", "chat.export_exact")
_QUEUE = re.compile(r"queue \d+ of (.+)")


@dataclass(slots=True)
class Line:
    entry: AuditEntry
    name: str  # Of what it was done to, or else why there is none.
    is_named: bool = True
    url: str = ""
    change_url: str = ""
    details: list[str] = field(default_factory=list)

    @property
    def action(self) -> str:
        return in_words(self.entry.action)


def lines_of(entries: Sequence[Any], user: User) -> list[Line]:
    """`entries` come from `audit_log(user)`."""
    sources = (
        Source.objects.visible_to(user).select_related("owner").in_bulk({entry.source_id for entry in entries} - {None})
    )
    write_ids = {pk for entry in entries if (pk := (entry.shown_detail or {}).get("write"))}
    changes = set(visible_writes(user).filter(pk__in=write_ids).values_list("pk", flat=True))
    revisions: dict[int | None, list[Revision]] = {}
    for revision in Revision.objects.filter(write__in=write_ids).select_related("entry").order_by("pk"):
        revisions.setdefault(revision.write_id, []).append(revision)

    lines = []
    for entry in entries:
        line, detail = _named(entry, sources.get(entry.source_id)), entry.shown_detail or {}
        line.details += _details(entry.action, detail)
        if (write_id := detail.get("write")) in changes:
            line.change_url = reverse("writeback:change", args=[write_id])
        elif written := revisions.get(write_id):
            _link_config(line, written)
        lines.append(line)
    return lines


def _named(entry: Any, source: Source | None) -> Line:
    target = entry.shown_target
    if target is None:
        return Line(entry, "In a source that you cannot read", is_named=False)
    if entry.action.startswith("project."):  # Its source only decides who may read the names.
        return Line(entry, target, url=reverse("projects:projects"))
    if source and not entry.session_id and (target == source.name or entry.action.startswith(_OF_A_WHOLE_STORE)):
        renamed = [f"named {target} at the time"] if target not in (source.name, source.public_name) else []
        return Line(entry, source.name, url=f"{reverse('sources:sources')}#source-{source.pk}", details=renamed)
    place = [f"in {source}"] if source else []
    if entry.session_id:
        url = reverse("sessions:transcript", args=[entry.session_id])
        return Line(entry, first_line(entry.session_title, 90) or "A session with no title", url=url, details=place)
    if _is_about_a_session(entry):
        return Line(entry, "A session that is no longer here", is_named=False, details=place)
    if entry.action == "queue.delete" and (queue := _QUEUE.fullmatch(target)):
        if name := entry.shown_detail.get("queue"):
            return Line(entry, name, details=[f"made by {queue[1]}"])
        return Line(entry, f"A queue made by {queue[1]}", is_named=False)
    return Line(entry, target, details=place)


def _is_about_a_session(entry: Any) -> bool:
    is_written = "write" in entry.shown_detail and not entry.action.startswith(("config.", *_OF_A_WHOLE_STORE))
    return is_written or entry.action in ("session.purge", *BY_SESSION_NUMBER)


def _link_config(line: Line, written: Sequence[Revision]) -> None:
    """A rename or a delete also revises the agents that refer to the entry."""
    own = next((each for each in written if line.entry.action == f"config.{each.action}"), written[0])
    line.url, line.change_url = own.entry.get_absolute_url(), own.get_absolute_url()
    line.details += [f"“{own.reason}”"] if own.reason else []


def _details(action: str, detail: Mapping[str, Any]) -> Iterator[str]:
    for key, value in detail.items():
        match key:
            case "write" | "queue" | "before":
                pass
            case "files":  # A session's files are named by its id.
                yield from value[:3] if action.startswith("config.") else ()
            case "role":
                yield f"from {detail['before']} to {value}" if "before" in detail else f"as {value}"
            case "sessions" | "chats":
                yield counted(value, key.removesuffix("s"))
            case "project":
                yield f"into {value}" if action.endswith("merge") else f"to {value}"
            case "visibility":
                yield str(dict(Visibility.choices).get(value, value))
            case "rest_visibility":
                yield f"new projects: {dict(Visibility.choices).get(value, value)}"
            case "daily_microdollars":
                yield "none" if value is None else f"{money(value)} a day"
            case "microdollars_per_million":
                yield from (f"{_spaced(name)} {rate(price)}" for name, price in value.items())
            case _:
                said = {"True": "yes", "False": "no", "None": "none"}.get(str(value), value)
                yield f"{_spaced(key)}: {said}"


def _spaced(key: str) -> str:
    return key.replace("_", " ")

"""An entry's revisions as text, and the differences between them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from apps.configfiles import yaml
from apps.configfiles.data import Fields, KeyPath, canonical, changes_between, dig, dotted, merged, same
from apps.configfiles.draft import syntax_of
from apps.configfiles.masking import masked
from apps.configfiles.syntax import Syntax
from apps.configs.models import Entry, Revision
from apps.core.diffs import unified_diff, without_numbers


class Clash(NamedTuple):
    """One key, three ways."""

    key: str
    loaded: str
    on_disk: str
    yours: str
    is_contested: bool  # Both sides changed it, and differently.

    @property
    def sides(self) -> list[tuple[str, str, str]]:
        """Label, text, and for a text of several lines its diff from the loaded one."""
        return [
            (label, text, unified_diff(self.loaded, text) if "\n" in self.loaded.strip() else "")
            for label, text in (("On disk", self.on_disk), ("Yours", self.yours))
        ]


def syntax_for(path: str) -> Syntax:
    return yaml if path.endswith(".md") else syntax_of(path)


def as_text(entry: Entry, fields: Fields) -> str:
    """In the file's own syntax, without its comments."""
    body = entry.dialect.body
    keys = {key: value for key, value in fields.items() if key != body or not body}
    head = syntax_for(entry.path).render(keys) if keys else ""
    return "\n".join(filter(None, [head, str(fields.get(body, "")) if body else ""]))


def compare(entry: Entry, older: Revision | None, newer: Revision, *, leaving: str = "") -> str:
    texts = [
        as_text(entry, {key: value for key, value in _fields_of(each).items() if key != leaving or not leaving})
        for each in (older, newer)
    ]
    if older and older.name != newer.name and "name" not in newer.fields:
        texts = [f"# {each.name}\n{text}" for each, text in zip((older, newer), texts, strict=True)]
    return unified_diff(*texts)


def compare_in_parts(entry: Entry, older: Revision | None, newer: Revision) -> dict[str, str]:
    """A revision keeps its Markdown line for line, but of its keys only the values, so they have no line numbers."""
    body = entry.dialect.body
    texts = [str(_fields_of(each).get(body, "")) if body else "" for each in (older, newer)]
    return {"keys": without_numbers(compare(entry, older, newer, leaving=body)), "body": unified_diff(*texts)}


def _fields_of(revision: Revision | None) -> Fields:
    return revision.fields if revision and not revision.is_removal else {}


def revision_at(entry: Entry, moment: datetime | None) -> Revision | None:
    """The revision in force at that moment; None if history does not reach back so far."""
    revision = moment and entry.revisions.filter(effective_at__lte=moment).order_by("-number").first()
    return revision if revision and not revision.is_removal else None


def clashes(loaded: Fields, on_disk: Fields, changes: Fields) -> list[Clash]:
    """Every key that either side changed."""
    yours = masked(merged(loaded, changes))
    paths = dict.fromkeys([*_changed(changes), *_changed(changes_between(loaded, on_disk))])
    rows = []
    for path in paths:
        base, disk, mine = (dig(side, path) for side in (loaded, on_disk, yours))
        is_contested = len({canonical(base), canonical(disk), canonical(mine)}) == 3
        if not (same(base, disk) and same(base, mine)):
            rows.append(Clash(dotted(path), _shown(base), _shown(disk), _shown(mine), is_contested))
    return rows


def _changed(changes: Fields, path: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in changes.items():
        yield from _changed(value, (*path, key)) if isinstance(value, dict) else [(*path, key)]


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else "–" if value is None else canonical(value)

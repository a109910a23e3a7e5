"""An entry's revisions as text, and the differences between them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from apps.configfiles.data import Fields, KeyPath, canonical, changes_between, dig, dotted, merged, without
from apps.configfiles.draft import syntax_of_keys
from apps.configfiles.masking import masked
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
    def sides(self) -> Iterator[tuple[str, str, str]]:
        """Each side's label and text, and for a text of several lines its diff from the loaded one."""
        is_long = "\n" in self.loaded.strip()
        for label, text in (("On disk", self.on_disk), ("Yours", self.yours)):
            yield label, text, unified_diff(self.loaded, text) if is_long else ""


def as_text(entry: Entry, fields: Fields) -> str:
    """Write fields in the file's own syntax, without its comments."""
    keys, body = _split(entry, fields)
    head = syntax_of_keys(entry.path).render(keys) if keys else ""
    return "\n".join(filter(None, [head, body]))


def compare(entry: Entry, older: Revision | None, newer: Revision) -> str:
    return _diff(entry, older, newer, _fields_of(older), _fields_of(newer))


def compare_in_parts(entry: Entry, older: Revision | None, newer: Revision) -> dict[str, str]:
    """Compare the keys and the Markdown apart. A revision keeps only the keys' values, so they get no line numbers."""
    old_keys, old_body = _split(entry, _fields_of(older))
    new_keys, new_body = _split(entry, _fields_of(newer))
    keys = _diff(entry, older, newer, old_keys, new_keys)
    return {"keys": without_numbers(keys), "body": unified_diff(old_body, new_body)}


def _diff(entry: Entry, older: Revision | None, newer: Revision, old: Fields, new: Fields) -> str:
    if older and older.name != newer.name and "name" not in newer.fields:
        return unified_diff(f"# {older.name}\n{as_text(entry, old)}", f"# {newer.name}\n{as_text(entry, new)}")
    return unified_diff(as_text(entry, old), as_text(entry, new))


def _split(entry: Entry, fields: Fields) -> tuple[Fields, str]:
    body = entry.dialect.body
    if not body:
        return fields, ""
    return without(fields, body), str(fields.get(body, ""))


def _fields_of(revision: Revision | None) -> Fields:
    return revision.fields if revision and not revision.is_removal else {}


def clashes(loaded: Fields, on_disk: Fields, changes: Fields) -> list[Clash]:
    """List every key that either side changed."""
    yours = masked(merged(loaded, changes))
    rows = []
    for path in dict.fromkeys([*_changed(changes), *_changed(changes_between(loaded, on_disk))]):
        values = [dig(loaded, path), dig(on_disk, path), dig(yours, path)]
        versions = len(set(map(canonical, values)))
        if versions > 1:
            base, disk, mine = map(_shown, values)
            rows.append(Clash(dotted(path), base, disk, mine, is_contested=versions == 3))
    return rows


def _changed(changes: Fields, path: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in changes.items():
        if isinstance(value, dict):
            yield from _changed(value, (*path, key))
        else:
            yield (*path, key)


def _shown(value: Any) -> str:
    if value is None:
        return "–"
    return value if isinstance(value, str) else canonical(value)

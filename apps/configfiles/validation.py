"""Deciding whether an entry may be written, and what to warn of if it may."""

from apps.configfiles.data import MAX_DEPTH, Fields, Unparsable, dig, dotted, plain, same
from apps.configfiles.entries import Found
from apps.configfiles.references import names_in
from apps.configfiles.schema import Dialect, Fault, Key, Kind, Level
from apps.lib.errors import Invalid

MAX_NAME_BYTES = 200


class Rejected(Invalid):
    """Every reason at once, so that a form can show each beside its field."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(faults[0].field, faults[0].message)
        self.faults = faults


def check_name(dialect: Dialect, name: str) -> None:
    if not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES:
        raise Invalid("name", f"Use at most {MAX_NAME_BYTES} bytes, and no control characters.")
    if reason := dialect.check_name(name):
        raise Invalid("name", reason)


def check_input(changes: Fields) -> None:
    """Refuse what no config file can hold."""
    try:
        is_plain = same(plain(changes), changes)
    except Unparsable:
        raise Invalid("fields", f"Values can be nested at most {MAX_DEPTH} deep.") from None
    if not is_plain:
        raise Invalid("fields", "Every number must be finite.")
    pending: list[tuple[tuple[str, ...], object]] = [((), changes)]
    for path, value in pending:
        if isinstance(value, dict):
            pending += [(path, key) for key in value] + [((*path, key), item) for key, item in value.items()]
        elif isinstance(value, list):
            pending += [(path, item) for item in value]
        elif isinstance(value, str) and ("\0" in value or value.encode(errors="replace").decode() != value):
            raise Invalid(dotted(path) or "fields", "This holds a character that cannot be written.")


def check_entry(found: Found, known: list[Fault] | None) -> None:
    """`known` are the faults that the entry had before, or None for a new one. A new skill must meet the standard."""
    is_strict = known is None and found.kind == Kind.SKILL
    faults = found.faults if is_strict else blocking(found.faults, known or [])
    if faults:
        raise Rejected(faults)


def blocking(faults: list[Fault], known: list[Fault]) -> list[Fault]:
    """The faults that forbid a write: errors, and the broken rules that are not `known` from before."""
    return [each for each in faults if each.level == Level.ERROR or (each.level == Level.RULE and each not in known)]


def cautions(dialect: Dialect, old: Fields, new: Fields) -> list[str]:
    """What a person should know before this change is written."""
    keys = list(dialect.keys(new))
    changed = [key for key in keys if not same(dig(old, key.path), dig(new, key.path))]
    found = []
    if runs := [key.name for key in changed if key.runs and dig(new, key.path)]:
        found.append(
            f"This changes what {dialect.label} runs on that machine ({', '.join(runs)}). Tracedesk never runs it."
        )
    for key in changed:
        if key.empty_means_all and _grants_all(key, new) and not _grants_all(key, old):
            found.append(f"With no {key.name} listed, this agent gets all of them.")
    return found


def _grants_all(key: Key, fields: Fields) -> bool:
    """An empty list of tools grants none. Only a missing one grants all."""
    if key.lists_tools:
        return key.name not in fields
    return not names_in(fields.get(key.name))

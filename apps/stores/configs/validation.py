"""Deciding whether an entry may be written, and what to warn of if it may."""

from apps.stores.configs.data import MAX_DEPTH, Fields, Unparsable, dig, dotted, plain, same
from apps.stores.configs.references import empty_means_all, names_in
from apps.stores.configs.schema import Dialect, Fault, Kind, Level
from apps.stores.errors import Invalid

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


def check_fields(dialect: Dialect, handle: str, fields: Fields, known: list[Fault] | None) -> None:
    """`known` are the faults that the entry had before, or None for a new one, which must meet the standard."""
    strict = known is None and dialect.kind == Kind.SKILL
    faults = [
        fault
        for fault in dialect.faults(handle, fields)
        if fault.level == Level.ERROR or strict or (fault.level == Level.RULE and fault not in (known or ()))
    ]
    if faults:
        raise Rejected(faults)


def cautions(dialect: Dialect, old: Fields, new: Fields) -> list[str]:
    """What a person should know before this change is written."""
    paths = [key.path for key in dialect.keys(new) if key.runs]
    paths += [("hooks",), ("mcpServers",)] if "crabtalk" not in dialect.tools else []
    runs = [dotted(path) for path in paths if dig(new, path) and not same(dig(old, path), dig(new, path))]
    found = []
    if runs:
        found.append(
            f"This changes what {dialect.label} runs on that machine ({', '.join(runs)}). Tracedesk never runs it."
        )
    for field, value in old.items() if dialect.kind == Kind.AGENT else ():
        is_open = field not in new or (names_in(value) and not names_in(new[field]) and field != "tools")
        if is_open and (names_in(value) or field == "tools") and empty_means_all(dialect, field):
            found.append(f"With no {field} listed, this agent gets all of them.")
    return found

"""A server that an agent puts together from several files: the user's, and a project's laid over it key by key."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.configfiles.data import Fields, merged
from apps.configfiles.schema import Dialect, Fault, Level


class Layer(NamedTuple):
    where: str  # The file, as the person who asks may know it.
    fields: Fields | None  # None if the file has no entry of this name.


def merged_faults(dialect: Dialect, name: str, users: Sequence[Layer], projects: Sequence[Layer]) -> list[Fault]:
    """What is wrong in the last of `projects`, which are nested. `users` has one layer for each of the agent's stores.

    The agent runs with one store at a time, and most machines have only one.
    """
    over = [layer for layer in projects if layer.fields is not None]
    if not over:
        return []
    bases = [layer for layer in users if layer.fields is not None]
    if bases:
        faults = [fault for base in bases for fault in _faults(dialect, name, [base, *over])]
        return list(dict.fromkeys(faults))
    faults = _faults(dialect, name, over)
    if users or _laid_over(over).keys() & {"command", "url"}:
        return faults
    message = (
        f"It has no command or URL, so {dialect.label} starts only if the user's config has {name} too. "
        f"Add {dialect.label}'s folder as a source to have that checked."
    )
    return [Fault("command", message, Level.RULE)]


def _faults(dialect: Dialect, name: str, layers: Sequence[Layer]) -> list[Fault]:
    faults = dialect.faults(name, _laid_over(layers))
    if len(layers) == 1:
        return faults
    files = " and ".join(layer.where for layer in layers)
    note = f"{dialect.label} merges {name} from {files}."
    return [fault._replace(message=f"{note} {fault.message}") for fault in faults]


def _laid_over(layers: Sequence[Layer]) -> Fields:
    fields: Fields = {}
    for layer in layers:
        fields = merged(fields, layer.fields or {})
    return fields

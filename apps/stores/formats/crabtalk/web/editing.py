"""The changes to a crabtalk session that both pages and the API make."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from apps.lib.errors import Invalid, NotFound
from apps.sources.models import Source
from apps.stores.editing.plans import Plan
from apps.stores.editing.unmasking import unmasked
from apps.stores.formats.crabtalk import operations
from apps.stores.formats.crabtalk.checks import Meta
from apps.writeback.native_ids import check_not_purged, purged_ids, require_shown
from apps.writeback.operation import Operation, for_good


def stored_meta(source: Source, native_id: str) -> dict[str, Any]:
    """Read a session's meta, not masked. It is empty if it is damaged."""
    with suppress(Invalid):
        return dict(msgspec.to_builtins(operations.update_meta(source.root, native_id, {}).result))
    return {}


def update_meta(source: Source, native_id: str, changes: Mapping[str, Any]) -> Operation[Meta]:
    def plan() -> Plan[Meta]:
        check_not_purged(native_id, purged_ids(source))
        require_shown(source, native_id)
        return operations.update_meta(source.root, native_id, unmasked(dict(changes), stored_meta(source, native_id)))

    return Operation(source, "session.update_meta", native_id, plan)


def delete(source: Source, native_id: str) -> Operation[bool]:
    def plan() -> Plan[bool]:
        planned = operations.delete_session(source.root, native_id)
        if not planned.result:
            raise NotFound(f"The store has no session {native_id!r}.")
        if native_id in purged_ids(source):
            return planned._replace(changes=[for_good(change) for change in planned.changes])
        return planned

    return Operation(source, "session.delete", native_id, plan)

"""The changes to a crabtalk session that both pages and the API make."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from apps.sources.models import Source
from apps.stores.crabtalk import operations
from apps.stores.crabtalk.checks import Meta
from apps.stores.errors import Invalid, NotFound
from apps.stores.plans import Plan
from apps.stores.unmasking import unmasked
from apps.writeback.operation import Operation

KIND = "crabtalk"
FIELDS = {"session_id": "native_id"}


def stored_meta(source: Source, native_id: str) -> dict[str, Any]:
    """Not masked. Empty if it is damaged."""
    with suppress(Invalid):
        return dict(msgspec.to_builtins(operations.update_meta(source.root, native_id, {}).result))
    return {}


def update_meta(source: Source, native_id: str, changes: Mapping[str, Any]) -> Operation[Meta]:
    def plan() -> Plan[Meta]:
        return operations.update_meta(source.root, native_id, unmasked(dict(changes), stored_meta(source, native_id)))

    return Operation(source, "session.update_meta", native_id, plan, FIELDS)


def delete(source: Source, native_id: str) -> Operation[bool]:
    def plan() -> Plan[bool]:
        if not (planned := operations.delete_session(source.root, native_id)).result:
            raise NotFound(f"The store has no session {native_id!r}.")
        return planned

    return Operation(source, "session.delete", native_id, plan, FIELDS)

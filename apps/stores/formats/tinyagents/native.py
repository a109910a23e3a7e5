"""A checkpoint as tinyagents itself has it, unmasked and with its keys in the order in which they are written."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from apps.lib.errors import Invalid
from apps.stores.editing.checking import converted, json_line
from apps.stores.reading.jsonl import Object


class NativeCheckpoint(Struct, kw_only=True):
    thread_id: str
    checkpoint_id: str
    run_id: str | None = None
    parent_checkpoint_id: str | None = None
    namespace: list[str] = []
    state: Any
    next_nodes: list[str] = []
    completed_tasks: list[str] = []
    completed_routes: Any = UNSET  # Of builds after 2.1.1: for each completed task, where it chose to go.
    pending_writes: list[Any] = []
    interrupts: list[Any] = []
    pending_activations: Any = UNSET  # This and the next are written from 1.6.0 on.
    barrier_arrivals: Any = UNSET
    metadata: Any = {}


class _Write(Struct):
    node: str
    payload: Any
    task_id: str = ""
    idx: int = 0
    channel: str = ""


class _Interrupt(Struct):
    id: str
    node: str
    payload: Any


class _Activation(Struct):
    node: str


class _Arrival(Struct):
    node: str
    arrived: list[str]


class _Send(Struct):
    node: str
    arg: Any


class _Route(Struct, rename="pascal", forbid_unknown_fields=True):
    node: str | UnsetType = UNSET
    send: _Send | UnsetType = UNSET

    def __post_init__(self) -> None:
        if (self.node is UNSET) == (self.send is UNSET):
            raise ValueError("It must have either Node or Send")


class _Parts(Struct):
    pending_writes: list[_Write]
    interrupts: list[_Interrupt]
    pending_activations: list[_Activation] | None = None
    barrier_arrivals: list[_Arrival] = []
    completed_routes: list[list[_Route]] = []


def members_of(checkpoint: NativeCheckpoint) -> Object:
    return {name: value for name, value in asdict(checkpoint).items() if value is not UNSET}


def encode(checkpoint: NativeCheckpoint) -> bytes:
    """Check and encode a line. One that tinyagents could not read would make it refuse the whole thread."""
    members = members_of(checkpoint)
    converted(members, _Parts)
    if not checkpoint.checkpoint_id:
        raise Invalid("checkpoint_id", "It cannot be empty.")
    return json_line(members)

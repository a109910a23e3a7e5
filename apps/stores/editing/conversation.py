"""A conversation in no format's terms, as it is copied from one store to another."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from apps.stores.records import Image


class Call(Struct, frozen=True):
    name: str
    arguments: Any = None
    output: str | None = None
    failed: bool | None = None  # None: the store does not say.
    duration_ms: int | None = None


class Message(Struct, frozen=True):
    role: str  # user, assistant or system.
    text: str = ""
    calls: Sequence[Call] = ()  # Made after the text was written.
    at: int | None = None  # Epoch ms.
    thinking: str = ""
    images: Sequence[Image] = ()


class Part(Enum):
    """What some formats have no place for."""

    TITLE = auto()
    TIMES = auto()
    USAGE = auto()
    THINKING = auto()
    IMAGES = auto()
    ARGUMENTS = auto()
    OUTPUT = auto()
    FAILURES = auto()
    DURATIONS = auto()


def losses(messages: Sequence[Message], lacking: Mapping[Part, str]) -> list[str]:
    """List the labels of the parts that a format lacks and this conversation has."""
    calls = [call for message in messages for call in message.calls]
    present = {
        Part.TITLE: True,
        Part.USAGE: True,
        Part.TIMES: any(message.at for message in messages),
        Part.THINKING: any(message.thinking for message in messages),
        Part.IMAGES: any(message.images for message in messages),
        Part.ARGUMENTS: any(call.arguments for call in calls),
        Part.OUTPUT: any(call.output for call in calls),
        Part.FAILURES: any(call.failed for call in calls),
        Part.DURATIONS: any(call.duration_ms is not None for call in calls),
    }
    return [label for part, label in lacking.items() if present[part]]

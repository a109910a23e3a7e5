"""A script as it was played: with times, tokens and the tools' outputs. The writers record these."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from apps.stores.records import Tokens
from apps.stores.sampling.scripts import Script

WORKING_FOLDER = "/srv/webshop"


@dataclass(slots=True)
class Call:
    tool: str  # read, search, create, edit, run, skill, delegate, ask or plan; or an MCP server's tool.
    arguments: dict[str, Any]
    output: str
    seconds: float
    failed: bool = False
    server: str = ""  # That MCP server.
    refusal: str = ""  # What the person said in refusing it.
    id: str = ""
    versions: tuple[str, str] | None = None  # Of the file that it edited.
    subagent: "PlayedSession | None" = None

    @property
    def milliseconds(self) -> int:
        return round(self.seconds * 1000)


@dataclass(slots=True)
class Round:
    """One answer of the model, and the calls that it asked for."""

    at: datetime
    steer: str = ""  # This and the next came before it.
    summary: str = ""
    thinking: str = ""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    tokens: Tokens = field(default_factory=lambda: Tokens(0, 0, 0, 0))

    def end_of(self, call: Call) -> datetime:
        return self.at + timedelta(seconds=call.seconds)

    @property
    def ended_at(self) -> datetime:
        return max(map(self.end_of, self.calls), default=self.at)


@dataclass(slots=True)
class Turn:
    at: datetime
    prompt: str
    picture: str = ""  # A PNG, in base64.
    rounds: list[Round] = field(default_factory=list)
    lesson: str = ""
    stop: str = ""

    @property
    def ended_at(self) -> datetime:
        return self.rounds[-1].ended_at

    @property
    def calls(self) -> Iterator[Call]:
        return (call for each in self.rounds for call in each.calls)

    @property
    def tokens(self) -> Tokens:
        names = ("input", "output", "cache_read", "cache_write")
        return Tokens(*(sum(getattr(each.tokens, name) for each in self.rounds) for name in names))


@dataclass(slots=True)
class PlayedSession:
    script: Script
    id: uuid.UUID
    turns: list[Turn] = field(default_factory=list)

    @property
    def started_at(self) -> datetime:
        return self.turns[0].at

    @property
    def ended_at(self) -> datetime:
        return self.turns[-1].ended_at


def stable_id(*parts: object) -> uuid.UUID:
    return uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)).bytes, version=4)


def moment(now: datetime, days_ago: int, at: str) -> datetime:
    hour, minute = map(int, at.split(":"))
    return (now - timedelta(days=days_ago)).replace(hour=hour, minute=minute, second=0, microsecond=0)

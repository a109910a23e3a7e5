"""What a reading knows of the lines behind it, and so what a resumed reading must be told."""

import msgspec

from apps.lib.differences import canonical
from apps.lib.hashing import digest
from apps.lib.remotes import remote_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_object, as_text, as_time, dig

_TIERS = {"priority": "priority", "fast": "priority", "flex": "flex"}  # Fast mode is sold as the priority tier.


class State(msgspec.Struct):
    created_at: int | None = None
    cwd: str = ""
    branch: str = ""
    remote: str = ""
    version: str = ""
    originator: str = ""
    history_mode: str = ""
    title: str = ""
    agent: str = ""
    parent: str = ""
    forked_from: str = ""
    is_subagent: bool = False

    path: str = ""
    model: str = ""
    tier: str = ""
    can_ask: bool = True  # The approval policy lets Codex ask a person.
    turn: str = ""
    is_working: bool = False  # Between the events that open and close a turn.
    has_answered: bool = False  # In this turn.
    awaits_first_output: bool = False  # In a fork, whose first usage events repeat the original's.
    asked_at: int | None = None  # When the model last got something to answer.
    requests: int = 0
    turn_has_records: bool = False
    requests_before_turn: int = 0
    total: Object = {}  # The latest running total of tokens.

    def describe(self, meta: Object) -> None:
        source = as_object(meta.get("source"))
        spawn = as_object(dig(source, "subagent", "thread_spawn"))
        self.created_at = self.created_at or as_time(meta.get("timestamp"))
        self.cwd = self.cwd or as_text(meta.get("cwd"))
        self.branch = as_text(dig(meta, "git", "branch")) or self.branch
        self.remote = self.remote or remote_of(as_text(dig(meta, "git", "repository_url")))
        self.version = as_text(meta.get("cli_version")) or self.version
        self.originator = self.originator or as_text(meta.get("originator"))
        self.history_mode = as_text(meta.get("history_mode"))
        self.parent = self.parent or as_text(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))
        self.is_subagent = self.is_subagent or "subagent" in source or bool(self.parent)
        for name in (spawn.get("agent_role"), spawn.get("agent_nickname"), source.get("subagent")):
            self.agent = self.agent or as_text(name)
        if not self.is_subagent:
            self.forked_from = self.forked_from or as_text(meta.get("forked_from_id"))

    def apply_settings(self, settings: Object) -> None:
        self.model = as_text(settings.get("model")) or self.model
        if "approval_policy" in settings:
            self.can_ask = settings["approval_policy"] != "never"
        if "service_tier" in settings:
            self.tier = tier_of(settings["service_tier"])


def tier_of(service_tier: object) -> str:
    return _TIERS.get(as_text(service_tier), "")


class ResumeState(msgspec.Struct):
    """What is stored with a resume point. A change to its fields, or to `State`'s, needs a new `Format.version`."""

    state: State = msgspec.field(default_factory=State)
    seen: list[int] = []


class Seen:
    """Hashes of the running totals, response ids and call ids met so far, in order."""

    def __init__(self, hashes: list[int]) -> None:
        self.hashes = dict.fromkeys(hashes)

    def has(self, *value: object) -> bool:
        return digest(canonical(value)) in self.hashes

    def add(self, *value: object) -> bool:
        """Note a value, and return whether it is new."""
        before = len(self.hashes)
        self.hashes[digest(canonical(value))] = None
        return len(self.hashes) > before

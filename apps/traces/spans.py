"""The rows of a trace: prompts, model requests and tool calls."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from apps.sessions.models import Session, Step
from apps.stores.calls import verb_of
from apps.stores.records import PROMPT_KINDS, Kind, Status, Verb
from apps.usage.models import TOKEN_CLASSES, Request


class SpanKind(StrEnum):
    PROMPT = "prompt"
    MODEL = "model"
    CALL = "call"
    COMPACTION = "compaction"
    NOTICE = "notice"


# A step of any other kind is a span only if it has a duration, and then shows as a notice.
SPAN_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(PROMPT_KINDS, SpanKind.PROMPT),
    Kind.CALL: SpanKind.CALL,
    Kind.COMPACTION: SpanKind.COMPACTION,
    Kind.NOTICE: SpanKind.NOTICE,
}


@dataclass(slots=True, eq=False)
class Span:
    kind: SpanKind
    start_ms: int | None
    duration_ms: int | None  # The work, which follows the waiting.
    waiting_ms: int | None = None
    step_id: int | None = None  # For a model request, the first step that it produced.
    request_id: int | None = None
    name: str = ""  # The tool, or once it is loaded the model.
    command: str = ""  # What a shell call ran.
    status: str | None = None
    opens_turn: bool = False
    housekeeping: bool = False
    turn: int = 0  # 0 before the first prompt.
    idle_before_ms: int = 0

    # `loading.load_spans` sets the rest, only for the spans of one page.
    step: Step | None = None
    request: Request | None = None
    subagent: Session | None = None  # The session that this call launched.
    summary: str = ""
    derived: bool = False

    @property
    def work_start_ms(self) -> int | None:
        return None if self.start_ms is None else self.start_ms + (self.waiting_ms or 0)

    @property
    def end_ms(self) -> int | None:
        return None if self.start_ms is None else self.start_ms + (self.waiting_ms or 0) + (self.duration_ms or 0)

    @property
    def label(self) -> str:
        """Name a call by what it ran, or else by its tool."""
        return self.command or _tool_label(self.name)

    @property
    def target(self) -> str:
        """Its summary, without a start that only repeats its label. Else `$` marks it as the whole line."""
        if not self.command:
            return self.summary
        if f"{self.summary} ".startswith(f"{self.command} "):
            return self.summary.removeprefix(self.command).lstrip()
        return f"$ {self.summary}"

    @property
    def has_unknown_time(self) -> bool:
        """Whether it is a call whose tool worked for a time that nobody recorded."""
        if self.kind is not SpanKind.CALL or self.duration_ms is not None:
            return False
        never_ran = self.status in (Status.DENIED, Status.CANCELLED)
        return not never_ran and verb_of(self.name) not in (Verb.QUESTION, Verb.PLAN)

    @property
    def tokens(self) -> dict[str, int] | None:
        if not self.request or self.request.input_tokens is None:
            return None
        return {name: getattr(self.request, f"{name}_tokens") or 0 for name in TOKEN_CLASSES}


@lru_cache(maxsize=1024)
def _tool_label(name: str) -> str:
    return Step(name=name).tool_label

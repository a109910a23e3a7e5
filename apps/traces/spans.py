"""The rows of a trace: prompts, model requests and tool calls."""

from dataclasses import dataclass
from enum import StrEnum

from apps.sessions.models import PROMPT_KINDS, Session, Step
from apps.stores.records import Kind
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
    duration_ms: int | None
    step_id: int | None = None  # For a model request, the first step that it produced.
    request_id: int | None = None
    opens_turn: bool = False
    turn: int = 0  # 0 before the first prompt.
    idle_before_ms: int = 0

    # `loading.load_spans` sets the rest, only for the spans of one page.
    step: Step | None = None
    request: Request | None = None
    subagent: Session | None = None  # The session that this call launched.
    name: str = ""
    summary: str = ""
    status: str | None = None
    derived: bool = False

    @property
    def end_ms(self) -> int | None:
        return None if self.start_ms is None else self.start_ms + (self.duration_ms or 0)

    @property
    def tokens(self) -> dict[str, int] | None:
        if not self.request or self.request.input_tokens is None:
            return None
        return {name: getattr(self.request, f"{name}_tokens") or 0 for name in TOKEN_CLASSES}

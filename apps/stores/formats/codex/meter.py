"""Counting a thread's model requests. Codex writes a request's usage after its output, often several times."""

from apps.stores.formats.codex.state import Earlier, Seen
from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import as_count, as_object, as_text, elapsed
from apps.stores.records import Request, Step, Tokens

_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")


class Meter:
    def __init__(self, tail: Tail[Earlier], seen: Seen) -> None:
        self.tail, self.state, self.seen = tail, tail.state.state, seen
        self.requests: list[Request] = []
        self.waiting: list[Step] = []  # Output whose usage has not come yet.
        self._counted: list[Step] = []  # This turn's other output.
        self._asked_at: int | None = None

    def add_output(self, step: Step) -> None:
        if not self.waiting:
            self._asked_at = self.state.asked_at
        self.waiting.append(step)

    def add_record(self, record: Object, at: int | None) -> None:
        usage, response = as_object(record.get("usage")), as_text(record.get("response_id"))
        if not usage or (response and not self.seen.add("response", response)):
            return
        if not self.state.turn_has_records:
            self._forget_turn()
            self.state.turn_has_records = True
        self._add(_tokens(usage), at, as_text(record.get("model")))

    def add_count(self, info: Object, at: int | None, *, inherited: bool) -> None:
        state, total = self.state, as_object(info.get("total_token_usage"))
        usage = as_object(info.get("last_token_usage")) or _rise(state.total, total)
        is_new = not total or self.seen.add("total", state.path, [as_count(total.get(key)) or 0 for key in _COUNTS])
        state.total = total or state.total
        if is_new and not (inherited or state.turn_has_records or state.awaits_first_output):
            tokens = _tokens(usage)
            if tokens != Tokens(0, 0):
                self._add(tokens, at)

    def start_turn(self) -> None:
        self.flush()
        self._counted = []
        self.state.turn_has_records, self.state.requests_before_turn = False, self.state.requests

    def flush(self) -> None:
        """Output with no usage line still came from a request, whose tokens are unknown."""
        if self.waiting and self.state.model:
            self._add(None, self.waiting[-1].at)
        self.waiting = []

    def _add(self, tokens: Tokens | None, at: int | None, model: str = "") -> None:
        self.state.requests += 1
        request = Request(str(self.state.requests), model or self.state.model, at, tokens=tokens)
        if self.waiting:
            request.duration_ms = elapsed(self._asked_at, self.waiting[-1].at)
            # Some versions write the usage only after the calls have run, which is not the model's time.
            if self.state.asked_at == self._asked_at:
                request.duration_ms = elapsed(self._asked_at, at)
        for step in self.waiting:
            step.request = request.key
        self._counted += self.waiting
        self.waiting = []
        self.requests.append(request)

    def _forget_turn(self) -> None:
        """A turn that has usage records is counted from them alone."""
        if count := self.state.requests - self.state.requests_before_turn:
            self.tail.require_whole()
            del self.requests[-count:]
            self.state.requests -= count
            self.waiting, self._counted = self._counted + self.waiting, []


def _tokens(usage: Object) -> Tokens:
    prompt, cached, written, output = (as_count(usage.get(key)) or 0 for key in _COUNTS)
    return Tokens(input=max(0, prompt - cached - written), output=output, cache_read=cached, cache_write=written)


def _rise(before: Object, after: Object) -> Object:
    return {key: max(0, (as_count(after.get(key)) or 0) - (as_count(before.get(key)) or 0)) for key in _COUNTS}

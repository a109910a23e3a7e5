"""Counting a thread's model requests. Codex writes a request's usage several times, mostly after its output."""

from apps.stores.formats.codex.state import ResumeState, Seen, tier_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import as_object, as_text, counts_in, dig, elapsed
from apps.stores.records import Request, Status, Step, Tokens

_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")


class Meter:
    def __init__(self, tail: Tail[ResumeState], seen: Seen) -> None:
        self.tail = tail
        self.state = tail.state.state
        self.seen = seen
        self.requests: list[Request] = []
        self.waiting: list[Step] = []  # Output whose usage has not come yet.
        self._counted: list[Step] = []  # This turn's other output.
        self._asked_at: int | None = None
        self._unclaimed: Request | None = None  # The last request, if no output came before its usage.

    @property
    def is_between_requests(self) -> bool:
        return not self.waiting and not self._unclaimed

    def add_output(self, step: Step) -> None:
        if not self.waiting:
            self._asked_at = self.state.asked_at
        self.waiting.append(step)

    def add_record(self, record: Object, at: int | None) -> None:
        usage = as_object(record.get("usage"))
        response = as_text(record.get("response_id"))
        if not usage or (response and not self.seen.add("response", response)):
            return
        if not self.state.turn_has_records:
            self._forget_turn()
            self.state.turn_has_records = True
        request = self._add(_tokens(counts_in(usage, *_COUNTS)), at)
        request.model = as_text(record.get("model")) or request.model
        if record.get("service_tier"):
            request.tier = tier_of(record["service_tier"])

    def add_count(self, info: Object, at: int | None, *, inherited: bool) -> None:
        state = self.state
        total = as_object(info.get("total_token_usage"))
        totals = counts_in(total, *_COUNTS)
        before = counts_in(state.total, *_COUNTS)
        state.total = total or state.total
        is_repeat = total and not self.seen.add("total", state.path, totals)
        if is_repeat or inherited or state.turn_has_records or state.awaits_first_output:
            return
        if last := as_object(info.get("last_token_usage")):
            tokens = _tokens(counts_in(last, *_COUNTS))
        else:
            tokens = _tokens([max(0, now - then) for now, then in zip(totals, before, strict=True)])
        if tokens != Tokens(0, 0):
            self._add(tokens, at)

    def expect_request(self, at: int | None) -> None:
        """Note that a new request follows. Older versions write the output of the last one after its usage."""
        self._claim()
        self.state.asked_at = at or self.state.asked_at

    def start_turn(self) -> None:
        self.flush()
        self._counted = []
        self.state.turn_has_records = False
        self.state.requests_before_turn = self.state.requests

    def flush(self) -> None:
        """Count output that has no usage line as a request whose tokens are unknown."""
        self._claim()
        if self.waiting and self.state.model:
            self._add(None, self.waiting[-1].at)
        self.waiting = []

    def _add(self, tokens: Tokens | None, at: int | None) -> Request:
        self.state.requests += 1
        request = Request(str(self.state.requests), self.state.model, at, tokens=tokens, tier=self.state.tier)
        self._unclaimed = None if self.waiting else request
        if self.waiting:
            request.duration_ms = elapsed(self._asked_at, self.waiting[-1].at)
            # Some versions write the usage only after the calls have run, which is not the model's time.
            if self.state.asked_at == self._asked_at:
                request.duration_ms = elapsed(self._asked_at, at)
        self._give_output(request)
        self.requests.append(request)
        return request

    def _claim(self) -> None:
        """Give output with no usage after it to the request whose usage came just before it."""
        if self._unclaimed and self.waiting:
            self._unclaimed.duration_ms = elapsed(self._asked_at, self._unclaimed.at)
            self._give_output(self._unclaimed)
        self._unclaimed = None

    def _give_output(self, request: Request) -> None:
        for step in self.waiting:
            step.request = request.key
        request.web_searches = sum(map(_is_billed_search, self.waiting))
        self._counted += self.waiting
        self.waiting = []

    def _forget_turn(self) -> None:
        """Drop this turn's requests so far, because a turn that has usage records is counted from them alone."""
        if count := self.state.requests - self.state.requests_before_turn:
            self.tail.require(False)  # Some of them may be before the resume point.
            del self.requests[-count:]
            self.state.requests -= count
            self.waiting = self._counted + self.waiting
            self._counted = []


def _is_billed_search(step: Step) -> bool:
    """Whether this is a search that the provider ran. Opening a page, or looking in one, costs only tokens."""
    return step.name == "web_search" and step.status is Status.OK and dig(step.arguments, "type") == "search"


def _tokens(counts: list[int]) -> Tokens:
    prompt, cached, written, output = counts
    return Tokens(input=max(0, prompt - cached - written), output=output, cache_read=cached, cache_write=written)

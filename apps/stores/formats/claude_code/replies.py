"""Joining the lines of each reply into one request."""

import re
from dataclasses import dataclass, field

from apps.stores.formats.claude_code import lines
from apps.stores.formats.claude_code.draft import Draft
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_count, as_object, as_objects, as_text, as_time, dig, elapsed
from apps.stores.records import Request, Tokens

LONGEST_SILENCE_MS = 1_200_000  # A request times out long before this, so the machine slept or the agent was closed.

_LOOKS_UNIQUE = re.compile(r"msg_.*\d|.{16}")


@dataclass(slots=True)
class Reply:
    request: Request
    position: int  # Of its first step.
    first_uuid: str
    asked_at: int | None
    prompts_before: int = 0  # This and the next are counted at its latest line.
    inputs_before: int = 0
    own_searches: int = 0
    advisors: dict[int, Request] = field(default_factory=dict)


class Replies:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.prompts = 0  # How many this reading has seen.
        self.inputs = 0  # The same for all `user` lines.
        self._latest: dict[str, Reply] = {}  # By message id.
        self._by_key: dict[str, Reply] = {}
        self._reported: dict[str, int] = {}  # Subagents' replies, by id, as positions among the requests.

    def count(self, message: Object, *, can_resume: bool) -> str:
        """Add a line to its request, and return that one's key. Each line repeats the usage; the greatest is final."""
        draft = self.draft
        native_id = as_text(message.get("id")) or as_text(draft.line.uuid)
        reply = self._latest.get(native_id)
        if reply and self._is_another(reply, message):
            self._note_reuse(native_id, reply)
            reply = None
        if not reply:
            if can_resume:
                draft.mark_here()
            reply = self._begin(native_id, message)
        draft.tail.reach_back(reply.position)
        reply.prompts_before = self.prompts
        reply.inputs_before = self.inputs
        self._time(reply)
        reply.request.stop_reason = as_text(message.get("stop_reason")) or reply.request.stop_reason
        self._count_usage(reply, as_object(message.get("usage")))
        return reply.request.key

    def count_reported(self, report: Object) -> None:
        """Count a line of a subagent's reply that a progress line repeats, in case the subagent's file is missing."""
        message = as_object(report.get("message"))
        key = as_text(message.get("id"))
        usage = as_object(message.get("usage"))
        is_unique = (report.get("requestId") or _LOOKS_UNIQUE.match(key)) and key not in self._latest
        if not key or not usage or not is_unique or message.get("model") == "<synthetic>":
            return
        if key not in self._reported:
            self._reported[key] = len(self.draft.requests)
            self.draft.requests.append(Request(key, as_text(message.get("model")), shared=True, secondhand=True))
        request = self.draft.revise_request(self._reported[key])
        request.at = as_time(report.get("timestamp")) or self.draft.at
        tokens = lines.tokens_of(usage)
        if not request.tokens or tokens.output >= request.tokens.output:
            request.tokens = tokens
            request.tier = lines.tier_of(usage)

    def add_searches(self, key: str, searches: int) -> None:
        """Bill a reply for the searches of its WebSearch call, whose own request is not recorded."""
        reply = self._by_key[key]
        self.draft.tail.reach_back(reply.position)
        reply.request.web_searches += searches

    def _begin(self, native_id: str, message: Object) -> Reply:
        draft = self.draft
        uuid = as_text(draft.line.uuid)
        key = native_id or f"line {draft.line_number}"
        is_doubtful = message.get("id") and not draft.line.request_id and not _LOOKS_UNIQUE.match(native_id)
        if uuid and (is_doubtful or native_id in draft.header.reused_reply_ids):
            key = f"{native_id} {uuid}"  # A fork's copy keeps the uuid, and an unrelated reply has another.
        request = Request(key, as_text(message.get("model")), shared=bool(native_id))
        reply = Reply(request, len(draft.steps), uuid, draft.header.asked_at)
        draft.requests.append(request)
        self._by_key[key] = reply
        if native_id:
            self._latest[native_id] = reply
        return reply

    def _is_another(self, reply: Reply, message: Object) -> bool:
        """Whether this line starts a new reply under an old id, as some relays and local servers have them."""
        line = self.draft.line
        if reply.inputs_before == self.inputs or not line.uuid or not reply.first_uuid:
            return False
        sizes = {_context_size(reply.request.tokens), _context_size(lines.tokens_of(as_object(message.get("usage"))))}
        if len(sizes - {0}) == 2:
            return True
        if line.request_id:
            return False
        # A result can come between two calls of one reply, but not before its words.
        has_call = any(block.get("type") == "tool_use" for block in as_objects(message.get("content")))
        return reply.prompts_before < self.prompts or not has_call

    def _note_reuse(self, native_id: str, first: Reply) -> None:
        """Stop taking an id as unique, also for the first reply that had it."""
        self.draft.header.reused_reply_ids.add(native_id)
        if first.request.key != native_id:
            return
        self.draft.tail.reach_back(first.position)
        first.request.key = f"{native_id} {first.first_uuid}"
        self._by_key[first.request.key] = first
        for step in self.draft.steps[first.position :]:
            if step.request == native_id:
                step.request = first.request.key

    def _time(self, reply: Reply) -> None:
        request = reply.request
        if (elapsed(request.at or reply.asked_at, self.draft.at) or 0) > LONGEST_SILENCE_MS:
            reply.asked_at = None
        request.at = self.draft.at or request.at
        request.duration_ms = elapsed(reply.asked_at, request.at)

    def _count_usage(self, reply: Reply, usage: Object) -> None:
        request = reply.request
        tokens = lines.tokens_of(usage)
        if not usage or (request.tokens and tokens.output < request.tokens.output):
            return
        request.tokens = tokens
        request.tier = lines.tier_of(usage) or request.tier
        request.cost_microdollars = as_count(self.draft.line.cost_usd, 1_000_000)
        searches = as_count(dig(usage, "server_tool_use", "web_search_requests")) or reply.own_searches
        request.web_searches += searches - reply.own_searches
        reply.own_searches = searches
        self._count_advisors(reply, as_objects(usage.get("iterations")))

    def _count_advisors(self, reply: Reply, iterations: list[Object]) -> None:
        advice = [usage for usage in iterations if usage.get("type") == "advisor_message"]
        for number, usage in enumerate(advice):
            if number not in reply.advisors:
                reply.advisors[number] = Request(f"{reply.request.key} advisor {number}", shared=reply.request.shared)
                self.draft.requests.append(reply.advisors[number])
            advisor = reply.advisors[number]
            advisor.model = as_text(usage.get("model"))
            advisor.at = reply.request.at
            advisor.tokens = lines.tokens_of(usage)


def _context_size(tokens: Tokens | None) -> int:
    return tokens.input + tokens.cache_read + tokens.cache_write if tokens else 0

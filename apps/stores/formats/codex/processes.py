"""Commands that outlive their call. The agent asks for more of their output with `write_stdin`, or never does."""

from dataclasses import dataclass, field

from apps.stores.formats.codex.outputs import Output
from apps.stores.formats.codex.tools import note_exit_code
from apps.stores.reading.values import as_text, dig
from apps.stores.records import WAITS_FOR, Status, Step

_STOPPED = (-1, 130, 137, 143)  # The exit codes of a process that was told to stop.


@dataclass(slots=True)
class Process:
    """A command that was still running when its call returned. Its outcome and its time belong to that call."""

    call: Step
    position: int  # Of the call among the steps.
    turn: str
    first_output: str
    recorded_ms: int | None = None  # From start to exit, where an event says.
    printed: str = ""  # All of its output, where an event has it.
    exit_code: int | None = None
    polls: list[Step] = field(default_factory=list)
    typed: str = ""
    was_awaited: bool = False  # The agent asked until it ended, within the turn, and typed nothing.

    def add_poll(self, poll: Step, output: Output, turn: str) -> None:
        if output.exit_code is None and not output.process:
            return
        poll.status = Status.OK
        typed = as_text(dig(poll.arguments, "chars"))
        poll.facts = {"Typed into" if typed else WAITS_FOR: as_text(dig(self.call.arguments, "cmd"))}
        self.polls.append(poll)
        self.typed += typed
        if output.exit_code is not None:
            self.exit_code = output.exit_code
            self.was_awaited = turn == self.turn and not self.typed
            self.call.origins.append(poll.origins[-1])

    def outcome(self) -> Status:
        if self.exit_code is None:
            return Status.UNKNOWN
        if self.exit_code == 0:
            return Status.OK
        was_stopped = "\x03" in self.typed or (self.exit_code in _STOPPED and not self.was_awaited)
        return Status.CANCELLED if was_stopped else Status.FAILED

    def settle(self) -> None:
        """Give the call what is known by now. Only a command that the agent waited for has a time of its own."""
        self.call.status = self.outcome()
        self.call.duration_ms = self.recorded_ms if self.was_awaited else None
        self.call.derived = False
        if self.call.duration_ms is not None:
            for poll in self.polls:
                poll.duration_ms = None  # It is part of the command's.
        if self.exit_code is not None:
            note_exit_code(self.call, self.exit_code)
            self.call.output = self.printed or self.first_output + "".join(poll.output or "" for poll in self.polls)

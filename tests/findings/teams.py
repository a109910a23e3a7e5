"""Writes a team's sessions in three formats, from one list of calls."""

from datetime import timedelta
from itertools import count
from typing import NamedTuple

from apps.findings.models import Occurrence
from apps.findings.ranking import ranked
from apps.findings.tallies import tallies_of
from apps.sync.run import run_jobs_after_sync, sync_source
from tests.formats.claude_code.writer import START, Transcript
from tests.formats.codex.writer import Rollout
from tests.formats.contract import json_lines
from tests.outcomes.work import REFUSAL
from tests.support.stores import append, import_store

CWD = "/home/dev/shop"


class Run(NamedTuple):
    command: str
    output: str = "done"
    exit_code: int = 0


class Edit(NamedTuple):
    path: str = "tax.py"


class Refused(NamedTuple):
    command: str
    said: str = ""  # By the person.
    hook: str = ""  # What a hook said, if it was one that refused.


def noise(number):
    """Ordinary work: a search with no match, and tests and a build that fail until the code is right."""
    return [
        Run(f"grep -rn total_{number} src", "", 1),
        Run("make test", f"FAILED tests/test_tax.py::test_total - assert {number} == 10\n1 failed in 0.1s", 1),
        Edit(),
        Run("make test", "E   TypeError: unsupported operand type\n1 failed in 0.1s", 1),
        Edit(),
        Run("make test", "5 passed in 0.1s"),
        Run("go build ./...", f"cart/tax.go:{number}:2: undefined: errors", 1),
        Edit("cart/tax.go"),
        Run("go build ./...", ""),
        Run("./check.sh", "FAIL", 1),
    ]


class Team:
    """Sessions go to Claude Code, Codex and Gemini CLI in turn."""

    def __init__(self, root):
        self.root = root
        self.numbers = count()
        self.sources = {}

    def work(self, calls, start=START):
        number = next(self.numbers)
        write = (_claude_code, _codex, _gemini_cli)[number % 3]
        write(self.root / write.__name__, f"s{number}", calls, start + timedelta(hours=number))

    def findings(self):
        for folder in sorted(self.root.iterdir()):
            if folder in self.sources:
                sync_source(self.sources[folder])
            else:
                self.sources[folder] = import_store(folder, visibility="team")
        run_jobs_after_sync()
        return ranked(tallies_of(Occurrence.objects.all()))


def _claude_code(store, name, calls, start):
    story = Transcript(store, name, start=start).prompt(f"Do task {name}")
    for call in calls:
        match call:
            case Run(command, output, exit_code):
                text = f"Exit code {exit_code}\n{output}" if exit_code else output
                story.call("Bash", {"command": command}, text, failed=bool(exit_code))
            case Edit(path):
                story.call("Edit", {"file_path": f"{CWD}/{path}", "old_string": "a", "new_string": "b"})
            case Refused(command, said, hook):
                text = f"PreToolUse:Bash hook error: [/home/dev/guard.sh]: {hook}" if hook else REFUSAL + said
                story.call("Bash", {"command": command}, text, failed=True)


def _codex(store, name, calls, start):
    story = Rollout(store, name, minute=(start - START) // timedelta(minutes=1)).turn("turn", f"Do task {name}")
    for number, call in enumerate(calls):
        call_id = f"{name}-{number}"
        match call:
            case Run(command, output, exit_code):
                story.call(call_id, arguments={"cmd": command})
                story.output(call_id, f"Wall time: 1 seconds\nProcess exited with code {exit_code}\nOutput:\n{output}")
            case Edit(path):
                patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
                story.call(call_id, "apply_patch", {"input": patch}).output(call_id, "Success.")
            case Refused(command, said, hook):
                by_hook = f"Command blocked by PreToolUse hook: {hook}. Command: {command}"
                story.call(call_id, arguments={"cmd": command})
                story.output(call_id, by_hook if hook else "exec command rejected by user")
                if said:
                    story.turn(f"turn-{number}", said)


def _gemini_cli(store, name, calls, start):
    lines = [{"sessionId": name, "projectHash": "ab", "startTime": start.isoformat()}]

    def say(kind, **fields):
        at = start + timedelta(seconds=len(lines))
        lines.append({"id": f"{name}-{len(lines)}", "type": kind, "timestamp": at.isoformat(), **fields})

    def use(tool, arguments, status, **response):
        result = [{"functionResponse": {"response": response}}]
        call = {"id": f"{name}-call-{len(lines)}", "name": tool, "args": arguments, "status": status, "result": result}
        say("gemini", toolCalls=[call])

    say("user", content=f"Do task {name}")
    for call in calls:
        match call:
            case Run(command, output, exit_code):
                ending = f"\nExit Code: {exit_code}" if exit_code else ""
                use(
                    "run_shell_command",
                    {"command": command},
                    "success",
                    output=f"Output: {output or '(empty)'}{ending}",
                )
            case Edit(path):
                use("replace", {"file_path": path, "old_string": "a", "new_string": "b"}, "success", output="Done")
            case Refused(command, _, hook) if hook:
                use("run_shell_command", {"command": command}, "error", error=f"Tool execution blocked: {hook}")
            case Refused(command, said, _):
                reason = "[Operation Cancelled] Reason: User denied execution"
                use("run_shell_command", {"command": command}, "cancelled", error=reason)
                if said:
                    say("user", content=said)
    append(store / f"tmp/shop/chats/session-{name}.jsonl", json_lines(*lines))

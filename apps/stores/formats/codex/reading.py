"""Reading a unit's files as one session: its rollouts, its name in the index, and the turns of its original."""

import re
from contextlib import suppress

from apps.stores.format import Unit
from apps.stores.formats.codex import layout
from apps.stores.formats.codex.state import ResumeState
from apps.stores.formats.codex.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import OBJECT, Damaged
from apps.stores.reading.listing import stream
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import filled
from apps.stores.records import FORKED_FROM, Problem, Reading, Session

HISTORY_MODES = ("", "legacy", "paginated")

_TURN_ID = re.compile(rb'"turn_id": ?"([^"\n]{1,200})"')


def read(unit: Unit, files: Files) -> Reading:
    paths = layout.rollouts_of(unit)
    tail = Tail(unit.resume, files, ResumeState())
    if tail.resumed:
        paths = paths[-1:]
        tail.require(paths and unit.changed <= {*paths, f"{layout.INDEX}#{unit.key}"})
    problems: list[Problem] = []
    transcript = Transcript(tail, lambda thread: _turns_of(thread, paths[0], files))
    for path in paths:
        try:
            for line, origin in tail.records(path, problems, OBJECT):
                transcript.add(line, origin)
        except Damaged as damage:
            problems.append(Problem(path, None, str(damage), "What came before was imported."))
    transcript.meter.flush()
    state = transcript.state
    if state.history_mode not in HISTORY_MODES:
        cause = f"the history mode {state.history_mode!r} of Codex {state.version} is not supported"
        problems.append(Problem(paths[-1], None, cause, "The session may be incomplete. Update Tracedesk."))
    if not (tail.resumed or transcript.steps or transcript.meter.requests):
        return Reading(problems=problems)
    session = _session(unit.key, paths[-1], transcript, files)
    return tail.reading(session, problems, *transcript.resume_mark(paths[-1]))


def _session(thread: str, path: str, transcript: Transcript, files: Files) -> Session:
    state = transcript.state
    indexed = files.extract(f"{layout.INDEX}#{thread}", lambda: layout.indexed_title(files.root, thread))
    return Session(
        native_id=thread,
        path=path,
        title=(indexed or b"").decode() or state.title or None,
        parent=state.parent if state.parent not in ("", thread) else None,
        subagent=state.is_subagent,
        agent=state.agent,
        cwd=state.cwd,
        branch=state.branch,
        remote=state.remote,
        started_at=state.created_at,
        facts=filled({"Version": state.version, "Started from": state.originator, FORKED_FROM: state.forked_from}),
        steps=transcript.steps,
        requests=transcript.meter.requests,
    )


def _turns_of(thread: str, fork: str, files: Files) -> frozenset[str]:
    """Return the ids of another thread's turns. They are archived with the fork, which may outlive that thread."""

    def scan() -> bytes | None:
        turns: set[bytes] = set()
        for path in layout.find_thread(files.root, thread):
            with suppress(Damaged):
                overlap = b""
                for block in stream(files.root / path):
                    turns.update(_TURN_ID.findall(overlap + block))
                    overlap = block[-256:]
        return b"\n".join(sorted(turns)) or None

    turns = files.extract(fork + layout.ORIGINAL, scan) or b""
    return frozenset(turns.decode(errors="replace").splitlines())

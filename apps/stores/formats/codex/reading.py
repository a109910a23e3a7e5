"""A unit's files as one session: its rollouts, its name in the index, and the turns of its original."""

import re
from contextlib import suppress

from apps.stores.format import Unit
from apps.stores.formats.codex import layout
from apps.stores.formats.codex.state import Earlier
from apps.stores.formats.codex.transcript import Transcript
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Damaged, read_objects
from apps.stores.reading.resuming import Tail
from apps.stores.reading.unreadable import reporting_unreadable
from apps.stores.records import Problem, Reading, Session

HISTORY_MODES = ("", "legacy", "paginated")

_TURN_ID = re.compile(rb'"turn_id": ?"([^"\n]{1,200})"')


@reporting_unreadable
def read(unit: Unit, files: Files) -> Reading:
    tail, paths, problems = Tail(unit, files, Earlier()), layout.rollouts_of(unit), list[Problem]()
    tail.require(paths and unit.changed <= {paths[-1], f"{layout.INDEX}#{unit.key}"})
    paths = paths[-1:] if tail.resumed else paths
    transcript = Transcript(tail, lambda thread: _turns_of(thread, paths[0], files))
    for path in paths:
        blocks, offset, line = tail.lines(path)
        try:
            for record in read_objects(blocks, path, offset, line):
                if isinstance(record, Problem):
                    problems.append(record)
                else:
                    transcript.add(*record)
        except Damaged as damage:
            problems.append(Problem(path, None, str(damage), "What came before was imported."))
    if (mode := transcript.state.history_mode) not in HISTORY_MODES:
        cause = f"the history mode {mode!r} of Codex {transcript.state.version} is not supported"
        problems.append(Problem(paths[-1], None, cause, "The session may be incomplete. Update Tracedesk."))
    transcript.finish()
    if not (tail.resumed or transcript.steps or transcript.meter.requests):
        return Reading(problems=problems)
    mark, earlier = transcript.resume_mark(paths[-1])
    session = _session(unit.key, paths[-1], transcript, files)
    return tail.reading(session, problems, None if paths[-1].endswith(".zst") else mark, earlier)


def _session(thread: str, path: str, transcript: Transcript, files: Files) -> Session:
    state = transcript.state
    indexed = files.extract(f"{layout.INDEX}#{thread}", lambda: layout.indexed_title(files.root, thread))
    facts = {"Version": state.version, "Started from": state.originator, "Forked from": state.forked_from}
    return Session(
        native_id=thread,
        path=path,
        title=(indexed or b"").decode() or state.title or None,
        parent=state.parent if state.parent not in ("", thread) else None,
        subagent=state.is_subagent,
        agent=state.agent,
        cwd=state.cwd,
        branch=state.branch,
        started_at=state.created_at,
        facts={label: value for label, value in facts.items() if value},
        steps=transcript.steps,
        requests=transcript.meter.requests,
    )


def _turns_of(thread: str, fork: str, files: Files) -> frozenset[str]:
    """The ids of another thread's turns. They are archived with the fork, which may outlive that thread."""

    def scan() -> bytes | None:
        turns: set[bytes] = set()
        for path in layout.find_thread(files.root, thread):
            with suppress(OSError, Damaged):
                overlap = b""
                for block in Files(files.root).blocks(path):
                    turns.update(_TURN_ID.findall(overlap + block))
                    overlap = block[-256:]
        return b"\n".join(sorted(turns)) or None

    return frozenset((files.extract(fork + layout.ORIGINAL, scan) or b"").decode(errors="replace").splitlines())

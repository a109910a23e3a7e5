"""From a unit's files to rows that are ready to write: read, cleaned, masked and packed.

This is the slow half of an import. It needs neither Django nor a transaction, so workers can run it.
"""

import errno
import logging
import os
from collections.abc import Mapping, Set
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from apps.checkpoints.masking import masked_state
from apps.lib import secrets
from apps.lib.hashing import digest, quick_digest
from apps.lib.packing import pack
from apps.lib.text import bounded, clean, first_line, safe_text, safe_value
from apps.search.words import entry_words
from apps.sessions.content import Content, searchable_text
from apps.sessions.ids import MAX_NUMBER
from apps.sessions.projects import project_path
from apps.stores import calls, records
from apps.stores.format import Unit
from apps.stores.reading.files import Copy, Files, Kept
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.stores.records import NOT_READ, Kind, Problem, Reading, Resume
from apps.stores.registry import FORMATS

logger = logging.getLogger(__name__)

READER_FAILED = "Tracedesk failed to read it"  # Sync finds stored problems by these words, to try again.
SUMMARISED_KINDS = frozenset({Kind.PROMPT, Kind.TASK, Kind.COMMAND, Kind.NOTICE})

_encode = msgspec.json.Encoder().encode


class Columns(NamedTuple):
    """The columns of a step that follow from its record alone."""

    inherited: bool
    kind: str
    name: str
    summary: str
    status: str
    at_ms: int | None
    duration_ms: int | None
    derived: bool
    depth: int
    steer: bool
    undone: bool


class StepData(NamedTuple):
    columns: Columns
    content: bytes
    output: bytes | None
    words: bytes  # For the index.
    images: list[tuple[str, bytes]]
    edits: list[tuple[str, int, int]]  # Path, lines added, lines removed.


class PreparedStep(NamedTuple):
    key: str
    digest: int
    request: str | None
    origins: list[records.Origin]
    data: StepData | None  # None: a stored step has this digest already.
    gone: bool = False  # Another machine's store has dropped it.


class PreparedSession(msgspec.Struct):
    record: records.Session  # Without its steps, checkpoints and anchors, which follow.
    steps: list[PreparedStep]
    checkpoints: list[tuple[int, records.Checkpoint]]  # With a digest; the state is packed, or empty if stored.
    anchors: list[int]
    modified_at: int | None = None  # Of its file, for stores that record no times.


class Prepared(msgspec.Struct):
    unit: Unit
    sessions: list[PreparedSession] = []
    problems: list[Problem] = []
    titles: dict[int, str] = {}
    resumed: Resume | None = None
    resume: Resume | None = None
    copies: dict[str, Copy] = {}
    retry: bool = False  # The failure may pass without the files changing.


def version_of(kind: str) -> str:
    return f"{FORMATS[kind].version}.{secrets.VERSION}"


def read_unit(
    kind: str,
    root: Path,
    unit: Unit,
    archive: Mapping[str, Kept] | None = None,
    stored: Set[int] = frozenset(),
    original: Mapping[str, Kept] | None = None,
) -> Prepared:
    """`stored` holds the digests of what the database has, which need no preparing. Raises `NeedsEarlierLines`."""
    files = Files(root, archive, original)
    try:
        prepared = prepare(kind, unit, FORMATS[kind].read(unit, files), stored)
    except NeedsEarlierLines:
        raise
    except OSError as error:
        path = os.path.relpath(error.filename, root) if os.path.isabs(error.filename or "") else unit.paths[0]
        problem = Problem(path, None, f"it cannot be read ({error.strerror})", NOT_READ)
        return Prepared(
            unit, problems=[] if isinstance(error, FileNotFoundError) else [problem], retry=error.errno != errno.EFBIG
        )
    except Exception as error:  # One store's oddity must not stop the import of all the others.
        logger.exception("The %s reader failed on %s", kind, unit.paths[0])
        cause = f"{READER_FAILED} ({type(error).__name__})"
        return Prepared(unit, problems=[Problem(unit.paths[0], None, cause, NOT_READ)])
    prepared.copies = files.copies
    prepared.retry = not files.missed.isdisjoint(unit.present)  # It was listed, so it may be back unchanged.
    for session in prepared.sessions:
        if not session.record.ended_at:
            session.modified_at = _modified_at(root / session.record.path)
    return prepared


def prepare(kind: str, unit: Unit, reading: Reading, stored: Set[int] = frozenset()) -> Prepared:
    version = version_of(kind)
    return Prepared(
        unit,
        sessions=[_session(session, version, stored) for session in reading.sessions],
        problems=[replace(problem, cause=safe_text(problem.cause)) for problem in reading.problems],
        titles={digest(anchor.encode()): safe_text(title) for anchor, title in reading.titles.items()},
        resumed=reading.resumed,
        resume=reading.resume,
    )


def _modified_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns // 1_000_000
    except (OSError, ValueError):
        return None


def _session(session: records.Session, version: str, stored: Set[int]) -> PreparedSession:
    if max(len(session.steps), len(session.requests)) > MAX_NUMBER:
        raise OSError(errno.EFBIG, f"the session has more than {MAX_NUMBER:,} steps")
    record = replace(
        session,
        native_id=bounded(session.native_id),
        title=safe_text(session.title) if session.title else None,
        parent=session.parent and bounded(session.parent),
        launched_by=clean(session.launched_by),
        facts=safe_value(session.facts),
        requests=[
            replace(each, model=clean(each.model), stop_reason=safe_text(each.stop_reason)) for each in session.requests
        ],
        steps=[],
        checkpoints=[],
        anchors=[],
        **{name: safe_text(getattr(session, name)) for name in ("agent", "cwd", "branch", "folder")},
    )
    seed = f"{version} {record.native_id} {record.cwd}".encode()
    steps = []
    session.steps.reverse()
    while session.steps:  # Taken one by one, so that a huge session is not in memory twice.
        step = session.steps.pop()
        step_digest = quick_digest((seed, step))
        data = None if step_digest in stored else _step_data(step, record.cwd)
        steps.append(PreparedStep(step.key, step_digest, step.request, step.origins, data))
    messages: dict[bytes, msgspec.Raw] = {}
    checkpoints = [_checkpoint(checkpoint, seed, stored, messages) for checkpoint in session.checkpoints]
    return PreparedSession(record, steps, checkpoints, [digest(anchor.encode()) for anchor in session.anchors])


def _step_data(step: records.Step, cwd: str) -> StepData:
    content = Content(
        text=safe_text(step.text),
        arguments=safe_value(step.arguments),
        edits=[records.Edit(safe_text(edit.path), safe_text(edit.diff)) for edit in step.edits],
        facts=safe_value(step.facts) if step.facts else {},
        subagent=bounded(step.subagent),
        images=len(step.images),
    )
    output = None if step.output is None else safe_text(step.output)
    summary = content.text if step.kind in SUMMARISED_KINDS else ""
    edits = []
    if step.kind == Kind.CALL:
        verb = calls.verb_of(step.name)
        changes = content.edits or (calls.edits_of(content.arguments) if verb is calls.Verb.EDIT else [])
        edits = [(bounded(project_path(edit.path, cwd)), *calls.lines_changed(edit.diff)) for edit in changes]
        summary = ", ".join(edit[0] for edit in edits) or calls.target_of(verb, content.arguments)
        if summary and verb is calls.Verb.READ:
            summary = project_path(summary, cwd)
    columns = Columns(
        step.inherited,
        str(step.kind),
        safe_text(step.name),
        first_line(summary),
        str(step.status or ""),
        step.at,
        step.duration_ms,
        step.derived,
        step.depth,
        step.steer,
        step.undone,
    )
    packed_output = None if output is None else pack(output.encode())
    images = [(image.media_type, image.data) for image in step.images]
    words = entry_words(searchable_text(content, output))
    return StepData(columns, content.packed(), packed_output, words, images, edits)


def _checkpoint(
    checkpoint: records.Checkpoint, seed: bytes, stored: Set[int], messages: dict[bytes, msgspec.Raw]
) -> tuple[int, records.Checkpoint]:
    lineage = replace(checkpoint, state=b"")
    checkpoint_digest = digest(seed + _encode(lineage) + checkpoint.state)
    if checkpoint_digest in stored:
        return checkpoint_digest, lineage
    untrusted = {
        name: getattr(lineage, name) for name in lineage.__struct_fields__ if name not in ("key", "parent_key")
    }
    state = pack(masked_state(checkpoint.state, messages))
    return checkpoint_digest, replace(lineage, **{**safe_value(untrusted), "state": state})

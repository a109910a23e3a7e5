"""Preparing a session's record for writing: cleaning, masking and packing its text.

This is the slow half of an import. It needs neither Django nor a transaction, so workers can run it.
"""

from collections.abc import Set
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from apps.checkpoints.masking import masked_state
from apps.ingest.identities import NONE, identity_of
from apps.lib import secrets
from apps.lib.causes import cause_of
from apps.lib.hashing import digest, quick_digest
from apps.lib.packing import pack
from apps.lib.paths import below, full_path, normal
from apps.lib.shell import label_of
from apps.lib.text import bounded, clean, first_line, safe_text, safe_value
from apps.search.words import entry_words
from apps.sessions.content import Content, masked_step, searchable_text
from apps.stores import asks, calls, records
from apps.stores.records import Kind, Status
from apps.stores.registry import FORMATS
from apps.stores.timing import with_waiting_apart

VERSION = 3  # Raise it when `step_data` gives other rows for the same record.


class Columns(NamedTuple):
    """The columns of a step that follow from its record alone."""

    inherited: bool
    kind: str
    name: str
    summary: str
    command: str
    cause: str
    status: str
    at_ms: int | None
    waiting_ms: int | None
    duration_ms: int | None
    derived: bool
    depth: int
    steer: bool
    correction: bool
    undone: bool
    housekeeping: bool


class StepData(NamedTuple):
    columns: Columns
    content: bytes
    output: bytes | None
    words: bytes  # For the index.
    images: list[tuple[str, bytes]]
    edits: list[tuple[str, int, int]]  # Full path (or once stored, from the root), lines added, lines removed.


class PreparedStep(NamedTuple):
    key: str
    digest: int
    request: str | None
    origins: list[records.Origin]
    data: StepData | None  # None: a stored step has this digest already.
    gone: bool = False  # The store has dropped it.


class PreparedSession(msgspec.Struct):
    record: records.Session  # Without its steps, checkpoints and anchors, which follow.
    steps: list[PreparedStep]
    checkpoints: list[tuple[int, records.Checkpoint]]  # With a digest; the state is packed, or empty if stored.
    anchors: list[int]
    modified_at: int | None = None  # When it last changed, for stores that record no times.
    identity: int = NONE  # Right only if the record has the session's beginning.

    @property
    def native_id(self) -> str:
        return self.record.native_id


def version_of(kind: str) -> str:
    """Return the version of a format's reader, the masking rules and this module. Steps' digests depend on it."""
    return f"{FORMATS[kind].version}.{secrets.VERSION}.{VERSION}"


def prepare_session(kind: str, session: records.Session, stored: Set[int] = frozenset()) -> PreparedSession:
    """Prepare a record, except the steps and checkpoints whose digests are `stored`.

    This empties `session.steps`, so that a huge session is not in memory twice.
    """
    record = replace(
        session,
        native_id=bounded(session.native_id),
        title=safe_text(session.title or "") or None,
        parent=bounded(session.parent or "") or None,
        launched_by=clean(session.launched_by),
        agent=safe_text(session.agent),
        cwd=safe_text(session.cwd),
        branch=safe_text(session.branch),
        folder=safe_text(session.folder),
        facts=safe_value(session.facts),
        requests=list(map(_safe_request, session.requests)),
        steps=[],
        checkpoints=[],
        anchors=[],
    )
    seed = f"{version_of(kind)} {record.native_id} {record.cwd}".encode()
    identity = identity_of(kind, record.native_id, ((step.key, step.at) for step in session.steps))
    steps = []
    session.steps.reverse()
    while session.steps:
        step = with_waiting_apart(session.steps.pop())
        step_digest = quick_digest((seed, step))
        data = None if step_digest in stored else step_data(kind, step, record.cwd)
        steps.append(PreparedStep(step.key, step_digest, step.request, step.origins, data))
    messages: dict[bytes, msgspec.Raw] = {}
    checkpoints = [_checkpoint(checkpoint, seed, stored, messages) for checkpoint in session.checkpoints]
    anchors = [digest(anchor.encode()) for anchor in session.anchors]
    return PreparedSession(record, steps, checkpoints, anchors, identity=identity)


def step_data(kind: str, step: records.Step, cwd: str) -> StepData:
    """Clean, mask and pack one step."""
    content = Content(step.text, step.arguments, step.edits, step.facts, bounded(step.subagent), len(step.images))
    content, output = masked_step(step.name, content, step.output)
    packed_output = None if output is None else pack(output.encode())
    summary = ""
    edits: list[tuple[str, int, int]] = []
    if step.kind == Kind.CALL:
        summary, edits = _target_and_edits(step.name, content, cwd)
    elif step.kind in records.PROMPT_KINDS:
        summary = asks.heading_of(content.text)
    elif step.kind == Kind.NOTICE:
        summary = content.text
    columns = Columns(
        step.inherited,
        str(step.kind),
        safe_text(step.name),
        first_line(summary),
        *_command_and_cause(step, content, output),
        str(step.status or ""),
        step.at,
        step.waiting_ms,
        step.duration_ms,
        step.derived,
        step.depth,
        step.steer,
        step.correction,
        step.undone,
        step.kind == Kind.COMMAND and asks.is_housekeeping(kind, content.text),
    )
    images = [(image.media_type, image.data) for image in step.images]
    words = entry_words(searchable_text(content, output))
    return StepData(columns, content.packed(), packed_output, words, images, edits)


def _command_and_cause(step: records.Step, content: Content, output: str | None) -> tuple[str, str]:
    """Say what a call ran and why it failed, from its masked text."""
    if step.kind != Kind.CALL:
        return "", ""
    line = calls.command_of(step.name, content.arguments)
    command = label_of(line) if line else ""
    if step.status != Status.FAILED:
        return command, ""
    cause = cause_of(output or "", is_command=calls.verb_of(step.name) is calls.Verb.SHELL)
    return command, safe_text(cause)  # One from JSON has had its escapes decoded.


def _target_and_edits(tool: str, content: Content, cwd: str) -> tuple[str, list[tuple[str, int, int]]]:
    verb = calls.verb_of(tool)
    changes = content.edits
    if not changes and verb is calls.Verb.EDIT:
        changes = calls.edits_of(content.arguments)
    edits = [(full_path(edit.path, cwd), *calls.lines_changed(edit.diff)) for edit in changes]
    target = ", ".join(_from_cwd(path, cwd) for path, _, _ in edits) or calls.target_of(verb, content.arguments)
    if plan := calls.plan_of(verb, content.arguments):
        target = asks.plan_heading(plan)
    if awaited := content.facts.get(records.WAITS_FOR):
        target = f"Waits for {awaited}"
    if target and verb is calls.Verb.READ:
        target = _from_cwd(target, cwd)
    return target, edits


def _from_cwd(path: str, cwd: str) -> str:
    """Return a path as a step's summary has it: from the working folder, like the commands beside it."""
    path = full_path(path, cwd)
    return below(path, normal(cwd)) or path


def _safe_request(request: records.Request) -> records.Request:
    tier = safe_text(request.tier).lower()[:32]
    return replace(request, model=clean(request.model), tier=tier, stop_reason=safe_text(request.stop_reason))


def _checkpoint(
    checkpoint: records.Checkpoint, seed: bytes, stored: Set[int], messages: dict[bytes, msgspec.Raw]
) -> tuple[int, records.Checkpoint]:
    lineage = replace(checkpoint, state=b"")
    checkpoint_digest = digest(seed + msgspec.json.encode(lineage) + checkpoint.state)
    if checkpoint_digest in stored:
        return checkpoint_digest, lineage
    fields = safe_value(asdict(lineage))
    fields.update(key=lineage.key, parent_key=lineage.parent_key, state=pack(masked_state(checkpoint.state, messages)))
    return checkpoint_digest, records.Checkpoint(**fields)

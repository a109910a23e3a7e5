"""A file's net diff, or where its edits do not all compose, that of each run of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.core.bulk import select_each
from apps.lib.composing.operations import Operation
from apps.lib.composing.runs import Run, runs_of
from apps.sessions.content import Content, unpacked_output
from apps.sessions.edited_files import MadeEdit, contents_of
from apps.sessions.models import Body
from apps.stores import calls
from apps.stores.file_operations import has_numbers, operations_of, sections_of


class RunDiff(NamedTuple):
    run: Run
    diff: str


class Bodies(NamedTuple):
    """What the steps of some edits hold, by step id."""

    contents: dict[int, Content]
    outputs: dict[int, str]  # Only where the store recorded no diff.


def bodies_of(edits: Iterable[MadeEdit]) -> Bodies:
    contents = contents_of(edit.step_id for edit in edits)
    without_diff = [pk for pk, content in contents.items() if not content.edits]
    outputs = {pk: unpacked_output(packed) or "" for pk, packed in select_each(Body, "packed_output", without_diff)}
    return Bodies(contents, outputs)


def net_diffs(edits: Sequence[MadeEdit], bodies: Bodies) -> list[RunDiff]:
    """Compose one file's edits, of which there is at least one."""
    store_format = edits[0].session.source.format
    # A sync may have moved a step since it was listed, so that it has no body.
    contents = [bodies.contents.get(edit.step_id, Content()) for edit in edits]
    diffs = _own_diffs(edits, contents)
    respell = store_format.as_in_diffs if any(map(has_numbers, diffs)) else str
    operations: list[list[Operation] | None] = []
    for edit, content, diff in zip(edits, contents, diffs, strict=True):
        sections = [each for each in sections_of(content.arguments) if edit.session.file_path(each.path) == edit.path]
        if len(sections) > 1:
            operations.append(None)
            continue
        section = sections[0] if sections else None
        creates = bool(store_format.says_created(bodies.outputs.get(edit.step_id, "")))
        operations.append(operations_of(diff, content.arguments, section, creates=creates, respell=respell))
    return [RunDiff(run, run.net.diff if run.net else diffs[run.first]) for run in runs_of(operations)]


def _own_diffs(edits: Sequence[MadeEdit], contents: Sequence[Content]) -> list[str]:
    """Return the diff that each edit shows by itself. One call may name a file several times."""
    diffs = []
    seen: Counter[tuple[int, str]] = Counter()
    for edit, content in zip(edits, contents, strict=True):
        changes = content.edits or calls.edits_of(content.arguments)
        own = [change.diff for change in changes if edit.session.file_path(change.path) == edit.path]
        index = seen[edit.step_id, edit.path]
        seen[edit.step_id, edit.path] += 1
        diffs.append(own[index] if index < len(own) else "")
    return diffs

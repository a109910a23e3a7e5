"""A session by prompt: what each one changed, checked and shipped, and where the person stepped in."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q

from apps.accounts.models import User
from apps.core.bulk import select_each
from apps.lib.checks import CheckKind
from apps.outcomes.family import edits_of, family_of, launched_directly, order_in
from apps.outcomes.models import Check
from apps.outcomes.reading import current_checks
from apps.outcomes.said import Said
from apps.outcomes.shipping import shipped_by
from apps.repositories.shipped import ShippedCommit, ShippedPull
from apps.sessions.content import Content
from apps.sessions.corrections import refused_before
from apps.sessions.ids import session_id_of
from apps.sessions.models import Body, Session, Step
from apps.stores.records import Kind, Status
from apps.traces.timeline import timeline_of
from apps.traces.turns import Turn, turns_of


class Correction(NamedTuple):
    said: Said
    refused: Step | None


@dataclass(slots=True)
class ChangedFile:
    path: str
    step: Step  # Its last edit under this prompt.
    added: int = 0
    removed: int = 0

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(slots=True)
class Part:
    """A prompt and all that followed it, in the session and in the subagents that it launched."""

    turn: Turn
    prompt: Said | None = None  # None for what came before the first prompt.
    files: dict[str, ChangedFile] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)  # The prompt itself is the first, if it is one.
    denials: list[Step] = field(default_factory=list)  # Those that no correction explains.
    commits: list[ShippedCommit] = field(default_factory=list)
    pull_requests: list[ShippedPull] = field(default_factory=list)
    last_words: Said | None = None

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files.values())

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files.values())

    @property
    def checks_by_kind(self) -> dict[str, list[Check]]:
        by_kind = {kind.value: [check for check in self.checks if check.kind == kind] for kind in CheckKind}
        return {kind: checks for kind, checks in by_kind.items() if checks}

    @property
    def is_empty(self) -> bool:
        return not (self.prompt or self.files or self.checks or self.corrections or self.commits or self.last_words)


def summary_of(session: Session, user: User) -> list[Part]:
    """Split a session at its prompts, which have the numbers that the trace gives them."""
    family = family_of(session, among=Session.objects.visible_to(user))
    parts = _Parts(family)
    order = order_in(family)
    parts.add_conversation()
    edits = edits_of(family).select_related("step").only("path", "added", "removed", "step__key", "step__at_ms")
    for edit in sorted(edits, key=lambda edit: (order(edit.step_id, edit.step.at_ms), edit.pk)):
        file = parts.of(edit.step_id).files.setdefault(edit.path, ChangedFile(edit.path, edit.step))
        file.step = edit.step
        file.added += edit.added
        file.removed += edit.removed
    kinds = list(CheckKind)
    checks = sorted(current_checks(family), key=lambda check: kinds.index(CheckKind(check.kind)))
    for check in sorted(checks, key=lambda check: order(check.step_id, check.step.at_ms)):
        parts.of(check.step_id).checks.append(check)
    shipped = shipped_by(family, user)
    for commit in shipped.commits:
        parts.of(commit.step.pk).commits.append(commit)
    for pull in shipped.pull_requests:
        parts.of(pull.step.pk).pull_requests.append(pull)
    return [part for part in parts.all if not part.is_empty]


def load_words(parts: Sequence[Part]) -> None:
    """Fetch the text of these parts' prompts, corrections and last words."""
    wanted = {}
    for part in parts:
        for said in [part.prompt, part.last_words, *(correction.said for correction in part.corrections)]:
            if said:
                wanted[said.step.pk] = said
    for pk, packed in select_each(Body, "packed_content", list(wanted)):
        wanted[pk].text = Content.unpacked(packed).text


class _Parts:
    """A session's parts while they are being filled."""

    def __init__(self, family: Sequence[Session]) -> None:
        self.session = family[0]
        turns = turns_of(self.session, timeline_of(self.session))
        self.all = [Part(turn) for turn in turns]
        self.starts = [turn.prompt.step_id or 0 for turn in turns if turn.prompt]
        launched = {child.pk: turn.number for turn in turns for child in turn.subagents}
        self.numbers = {each.pk: launched.get(launched_directly(each, family).pk, 0) for each in family[1:]}

    def of(self, step_id: int) -> Part:
        """Return the part that a step belongs to."""
        session_id = session_id_of(step_id)
        if session_id == self.session.pk:
            return self.all[bisect(self.starts, step_id)]
        return self.all[self.numbers.get(session_id, 0)]

    def add_conversation(self) -> None:
        spoken = Q(kind__in=[Kind.PROMPT, Kind.TASK, Kind.COMMAND, Kind.REPLY]) | Q(status=Status.DENIED)
        columns = ("key", "kind", "name", "summary", "status", "at_ms", "depth", "steer", "correction", "undone")
        starts = set(self.starts)
        denied: Step | None = None  # The latest denial, until someone speaks.
        for step in self.session.steps.own().filter(spoken).only(*columns):
            part = self.of(step.pk)
            said = Said(step)
            if step.status == Status.DENIED:
                part.denials.append(step)
                denied = step
                continue
            if step.pk in starts:
                part.prompt = said
            elif step.kind == Kind.REPLY and not step.depth:
                part.last_words = said
            if step.correction:
                part.corrections.append(Correction(said, self._take_denial(denied, step)))
            denied = None

    def _take_denial(self, denied: Step | None, correction: Step) -> Step | None:
        """Move the call that a correction refused out of the unexplained denials."""
        if not denied:
            return None
        is_adjacent = denied.pk == correction.pk - 1  # As it nearly always is, which saves a query.
        if not is_adjacent and not refused_before(self.session, correction):
            return None
        self.of(denied.pk).denials.remove(denied)
        return denied

"""From a commit, or one of its lines, to the edit and the prompt behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.accounts.models import User
from apps.repositories import lines
from apps.repositories.behind import Behind, FoundCommit, prompts_before, reasons_by_path
from apps.repositories.blaming import Blamed
from apps.repositories.matching import CLOCK_SLACK
from apps.repositories.models import LinkedFile, Written
from apps.sessions.models import Session, Step
from apps.sessions.subagents import subagents_below

NOT_ITS_LINE = "None of its edits has this line, so a person or a command wrote it."
TOO_SHORT = "This line is too short to tell who wrote it."


@dataclass(frozen=True, slots=True)
class Answer:
    behind: Behind
    prompt: Step | None


def answers_for(user: User, found: FoundCommit, blamed: Blamed | None = None) -> list[Answer]:
    """Name the session that wrote a line. Without a line, or if no edit has it, name all that are behind the commit."""
    if not found.stored:
        return with_prompts(found.sessions)
    if not blamed:
        return with_prompts(_at_main_edits(user, found, None))
    if writer := _writer_of(user, found, blamed):
        return with_prompts([writer])
    if lines.hashes_of([f"+{blamed.text}"]):
        return [Answer(_with_note(each, NOT_ITS_LINE), None) for each in found.sessions]
    return with_prompts([_with_note(each, TOO_SHORT) for each in _at_main_edits(user, found, blamed)])


def with_prompts(behind: Sequence[Behind]) -> list[Answer]:
    prompts = prompts_before([each.step.pk for each in behind])
    return [Answer(each, prompts.get(each.step.pk)) for each in behind]


def _with_note(behind: Behind, note: str) -> Behind:
    return Behind(behind.session, behind.step, f"{note} {behind.evidence}")


def _writer_of(user: User, found: FoundCommit, blamed: Blamed) -> Behind | None:
    wanted = lines.hashes_of([f"+{blamed.text}"])
    if not wanted or not found.stored:
        return None
    edits = Written.objects.own().filter(session__in=Session.objects.visible_to(user), name=lines.name_key(blamed.path))
    edits = edits.filter(at__lte=found.stored.committed_at + CLOCK_SLACK).select_related("step")
    credited = set(LinkedFile.objects.filter(link__commit=found.stored).values_list("step", flat=True))
    for behind in found.sessions:
        family = [behind.session.pk, *subagents_below(behind.session).values_list("pk", flat=True)]
        own = list(edits.filter(session__in=family).order_by("at", "step"))
        # Those that the commit's page names come first, so that the two agree.
        for edit in [*(edit for edit in own if edit.step_id in credited), *reversed(own)]:
            if lines.is_same_file(edit.path, blamed.path) and wanted <= lines.unpacked(edit.hashes):
                return Behind(behind.session, edit.step, f"It wrote this line. {behind.evidence}")
    return None


def _at_main_edits(user: User, found: FoundCommit, blamed: Blamed | None) -> list[Behind]:
    """Point at each session's largest edit, since the prompt before a commit seldom says more than “commit this”."""
    by_path = reasons_by_path(user, [found.stored] if found.stored else [])
    reasons = [reason for of_path in by_path.values() for reason in of_path]
    if blamed and blamed.path in by_path:
        reasons = by_path[blamed.path]
    largest = {reason.session.pk: reason.edit for reason in sorted(reasons, key=lambda reason: reason.lines)}
    return [Behind(each.session, largest.get(each.session.pk, each.step), each.evidence) for each in found.sessions]

"""From a line of a file to the commit that last changed it, and to the edit and the prompt behind that."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from apps.accounts.models import User
from apps.lib.errors import Invalid, NotFound
from apps.repositories import git, lines
from apps.repositories.behind import Behind, FoundCommit, prompts_before, reasons_by_path
from apps.repositories.git import GitError
from apps.repositories.matching import CLOCK_SLACK
from apps.repositories.models import Repository, Written
from apps.sessions.models import Session, Step
from apps.sessions.subagents import subagents_below


@dataclass(frozen=True, slots=True)
class Blamed:
    sha: str
    path: str  # As it was called in that commit.
    text: str


@dataclass(frozen=True, slots=True)
class Answer:
    behind: Behind
    prompt: Step | None


def blame(user: User, path: str, number: int) -> Blamed:
    """Find the commit of a line: in the checkout that the file is in, or else in a repository that has this path."""
    file = Path(path).expanduser()
    if file.is_file():
        file = file.resolve()
        return _blame(file.parent, file.name, _committed_number(file, number))
    repositories = Repository.objects.visible_to(user).select_related("source").order_by("pk")
    holders = [each for each in repositories if git.answer(each.folder, "cat-file", "-t", f"HEAD:{path}") == "blob"]
    if not holders:
        raise NotFound(f"There is no file {path}, here or in a repository that was added.")
    if len(holders) > 1:
        raise Invalid("place", f"{len(holders)} repositories have {path}. Run this in a checkout of the one you mean.")
    return _blame(holders[0].folder, path, number)


def answers_for(user: User, found: FoundCommit, blamed: Blamed | None = None) -> list[Answer]:
    """Name the session that wrote a line. Without a line, or if no edit has it, name all that are behind the commit."""
    behind = found.sessions
    if found.stored:
        writer = _writer_of(user, found, blamed) if blamed else None
        behind = [writer] if writer else _at_main_edits(user, found, blamed)
    prompts = prompts_before([each.step.pk for each in behind])
    return [Answer(each, prompts.get(each.step.pk)) for each in behind]


def _writer_of(user: User, found: FoundCommit, blamed: Blamed) -> Behind | None:
    wanted = lines.hashes_of([f"+{blamed.text}"])
    if not wanted or not found.stored:
        return None
    edits = Written.objects.own().filter(session__in=Session.objects.visible_to(user), name=lines.name_key(blamed.path))
    edits = edits.filter(at__lte=found.stored.committed_at + CLOCK_SLACK).select_related("step")
    for behind in found.sessions:
        family = [behind.session.pk, *subagents_below(behind.session).values_list("pk", flat=True)]
        for edit in edits.filter(session__in=family).order_by("-at", "-step"):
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


def _committed_number(file: Path, number: int) -> int:
    """Return where a line of the working file is in `HEAD`. Git would run the repository's filters to tell."""
    try:
        committed = _rows(git.run(file.parent, "cat-file", "blob", f"HEAD:./{file.name}", upwards=True))
        working = _rows(file.read_bytes().decode(errors="replace"))
    except (GitError, OSError) as error:
        raise NotFound(f"{file} cannot be found in a commit: {error}.") from None
    if not 1 <= number <= len(working):
        raise Invalid("place", f"{file.name} has no line {number}.")
    for old, new, size in SequenceMatcher(None, committed, working, autojunk=False).get_matching_blocks():
        if new < number <= new + size:
            return number - new + old
    raise NotFound(f"Line {number} of {file.name} is not committed yet.")


def _rows(text: str) -> list[str]:
    return [row.removesuffix("\r") for row in text.removesuffix("\n").split("\n")]


def _blame(folder: Path, path: str, number: int) -> Blamed:
    options = ("--porcelain", "-w", "--no-textconv", "--ignore-revs-file=", f"-L{number},{number}")
    try:
        rows = _rows(git.run(folder, "blame", *options, "HEAD", "--", path, upwards=True))
    except GitError as error:
        raise NotFound(f"Git cannot tell where this line is from: {error}.") from None
    then_called = next(row.removeprefix("filename ") for row in rows if row.startswith("filename "))
    return Blamed(rows[0].split()[0], then_called, rows[-1].removeprefix("\t"))

"""Asking git which commit a line or a name such as `HEAD` stands for: in the current checkout, or in a repository."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import TypeVar

from apps.accounts.models import User
from apps.lib.errors import Conflict, NotFound, Refusal
from apps.repositories import git
from apps.repositories.git import GitError
from apps.repositories.models import Repository

Answer = TypeVar("Answer")

# `--no-root` and `--no-ignore-revs-file` undo `blame.showRoot` and `blame.ignoreRevsFile`.
_BLAME = ("blame", "--porcelain", "-w", "--no-textconv", "--no-root", "--no-ignore-revs-file")


@dataclass(frozen=True, slots=True)
class Blamed:
    sha: str
    path: str  # As it was called in that commit.
    number: int  # Likewise.
    text: str
    is_cut_off: bool  # A shallow clone ends at this commit, so the line may be from any before it.


@dataclass(frozen=True, slots=True)
class Places:
    """Where to ask."""

    repositories: Sequence[Repository]
    checkout: Path | None  # The current folder, unless a repository was chosen.


def places_for(user: User, chosen: str | None) -> Places:
    """Take all repositories that a person may read, or the one with this name, folder or URL."""
    repositories = list(Repository.objects.visible_to(user).select_related("source").order_by("pk"))
    if not chosen:
        return Places(repositories, Path.cwd())
    spellings = {chosen, str(Path(chosen).expanduser().resolve())}
    named = [each for each in repositories if spellings & {each.source.name, each.source.path}]
    if not named:
        raise NotFound(f"No repository that was added has the name, folder or URL {chosen}.")
    return Places(named, None)


def blame(places: Places, path: str, number: int) -> Blamed:
    """Find the commit of a line: in the checkout that the file is in, or else in the repositories that have it."""
    file = Path(path).expanduser()
    if places.checkout and file.is_file():
        file = file.resolve()
        return _traced(places, file.parent, file.name, _committed_number(file, number))
    holders = [each for each in places.repositories if _has_file(each.folder, path)]
    if holders:
        return _agreed(holders, f"{path}:{number}", lambda folder: _traced(places, folder, path, number))
    if places.checkout and _has_file(places.checkout, path):
        return _traced(places, places.checkout, path, number)
    raise NotFound(f"There is no file {path}, here or in a repository that was added.")


def commit_called(places: Places, name: str) -> str | None:
    """Return the hash for `HEAD`, `HEAD~2`, a branch or a tag."""
    if places.checkout and (sha := _resolved(places.checkout, name)):
        return sha
    holders = [each for each in places.repositories if _resolved(each.folder, name)]
    return _agreed(holders, name, lambda folder: _resolved(folder, name)) if holders else None


def _agreed(repositories: Sequence[Repository], question: str, ask: Callable[[Path], Answer]) -> Answer:
    """Return the one answer that these repositories give, as clones of one project do. Some may be unable to."""
    answers = {}
    refusals = []
    for repository in repositories:
        try:
            answers[repository.source.path] = ask(repository.folder)
        except Refusal as refusal:
            refusals.append(refusal)
    if not answers:
        raise refusals[0]
    if len(set(answers.values())) > 1:
        raise Conflict(f"The repositories differ on {question}. Choose with --repository: {' or '.join(answers)}")
    return next(iter(answers.values()))


def _resolved(folder: Path, name: str) -> str:
    return git.answer(
        folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", upwards=True
    )


def _has_file(folder: Path, path: str) -> bool:
    """Look in the tree, since a partial clone may lack the file's contents."""
    listed = git.answer(folder, "--literal-pathspecs", "ls-tree", "HEAD", "--", path, upwards=True)
    return not path.endswith("/") and listed.split()[1:2] == ["blob"]


def _traced(places: Places, folder: Path, path: str, number: int) -> Blamed:
    """Blame a line, and where a shallow clone ends, go on in a repository that has more of the history."""
    blamed = _blame(folder, "HEAD", path, number)
    for repository in places.repositories:
        if blamed.is_cut_off:
            with suppress(Refusal):
                blamed = _blame(repository.folder, blamed.sha, blamed.path, blamed.number)
    if blamed.is_cut_off:
        raise NotFound(
            f"This shallow clone’s history is cut off at {blamed.sha[:7]}, and line {number} of {path} is from that "
            "commit or an older one. Run `git fetch --unshallow` in the clone, or add the repository by its URL."
        )
    return blamed


def _blame(folder: Path, start: str, path: str, number: int) -> Blamed:
    if number < 1:
        raise NotFound(f"{path} has no line {number}.")
    try:
        rows = _rows(git.run(folder, *_BLAME, f"-L{number},{number}", start, "--", path, upwards=True))
    except GitError as error:
        raise NotFound(_why_no_blame(folder, path, number, error)) from None
    sha, then_numbered, *_ = rows[0].split()
    then_called = next(row.removeprefix("filename ") for row in rows if row.startswith("filename "))
    is_cut_off = "boundary" in rows and _names_a_parent(folder, sha)
    return Blamed(sha, git.unquoted(then_called), int(then_numbered), rows[-1].removeprefix("\t"), is_cut_off)


def _why_no_blame(folder: Path, path: str, number: int, error: GitError) -> str:
    if " has only " in str(error):
        return f"{path} has no line {number}."
    if git.answer(folder, "config", "--get-regexp", r"^remote\..*\.promisor$", upwards=True):
        return (
            f"This partial clone lacks versions of {path}, and Tracedesk fetches nothing into it. "
            "Run `git blame` on the file there once, or add the repository by its URL."
        )
    return f"Git cannot tell where this line is from: {error}."


def _names_a_parent(folder: Path, sha: str) -> bool:
    """Tell the end of a shallow clone from a first commit. Blame calls both a boundary."""
    headers, _, _ = git.run(folder, "cat-file", "commit", sha, upwards=True).partition("\n\n")
    return "\nparent " in headers


def _committed_number(file: Path, number: int) -> int:
    """Return where a line of the working file is in `HEAD`. Git would run the repository's filters to tell."""
    try:
        committed = _rows(git.run(file.parent, "cat-file", "blob", f"HEAD:./{file.name}", upwards=True))
        working = _rows(file.read_bytes().decode(errors="replace"))
    except (GitError, OSError) as error:
        raise NotFound(f"{file} cannot be found in a commit: {error}.") from None
    if not 1 <= number <= len(working):
        raise NotFound(f"{file.name} has no line {number}.")
    for old, new, size in SequenceMatcher(None, committed, working, autojunk=False).get_matching_blocks():
        if new < number <= new + size:
            return number - new + old
    raise NotFound(f"Line {number} of {file.name} is not committed yet.")


def _rows(text: str) -> list[str]:
    return [row.removesuffix("\r") for row in text.removesuffix("\n").split("\n")]

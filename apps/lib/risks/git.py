"""Git commands that overwrite shared history, skip hooks or throw work away."""

import re
from collections.abc import Iterator

from apps.lib.risks.options import Arguments, arguments_of
from apps.lib.risks.places import Place
from apps.lib.risks.rules import Rule
from apps.lib.shell import Command
from apps.lib.shell.wrappers import after_options

_BEFORE_SUBCOMMAND = ("-C", "-c", "--git-dir", "--work-tree")
_VALUED = {
    "commit": ("-m", "-F", "-C", "-c", "-t", "--message", "--file", "--author", "--trailer"),
    "merge": ("-m", "-F", "-s", "-X"),
    "push": ("-o", "--push-option"),
    "checkout": ("-b", "-B"),
    "switch": ("-c", "-C"),
    "restore": ("-s", "--source"),
    "clean": ("-e", "--exclude"),
    "stash": ("-m", "--message"),
}
_WITH_HOOKS = ("commit", "push", "merge", "rebase", "am", "pull")
_HOOKS_OFF = re.compile(
    r"(?:HUSKY|LEFTHOOK)=(?:0|false)|(?:HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE)=1|SKIP=.+"
    r"|(?i:core\.hookspath)=(?:/dev/null)?"
)
_MAIN_BRANCH = re.compile(r"(?:.*:)?(?:refs/heads/)?(?:main|master|trunk|develop)")
_FILE = re.compile(r"\.|.*\w\.[a-z]{1,4}")  # Given to `checkout`, anything else may be a branch.
_BRANCH = re.compile(
    r"(?:origin|upstream|feat|feature|fix|bugfix|hotfix|chore|release|refactor|dependabot|renovate)/.*|.*\d\.x"
)
_SWITCHED = re.compile(r"(?:Switched to (?:a new )?branch|Already on|Note: switching to) '([^'\n]+)'")


def branches_in(output: str) -> frozenset[str]:
    """Return the branches that git says it has switched to."""
    return frozenset(_SWITCHED.findall(output))


def git_risks(command: Command, place: Place) -> Iterator[Rule]:
    if command.program != "git":
        return
    start = after_options(command.words, 1, _BEFORE_SUBCOMMAND)
    leading = command.words[1:start]
    subcommand = "".join(command.words[start : start + 1])
    arguments = arguments_of(command.words[start + 1 :], _VALUED.get(subcommand, ()))
    if arguments.has("--dry-run", "--help", "-h") or (subcommand in ("push", "clean") and arguments.has("-n")):
        return
    if subcommand == "push":
        yield from _forcing(arguments)
        yield from _deleting(arguments)
    if "-C" in leading[:-1]:
        place = place.moved_to(leading[leading.index("-C") + 1])
    if place.is_temporary(place.folder):
        return
    if subcommand in _WITH_HOOKS and _skips_hooks(subcommand, arguments, (*command.prefix, *leading)):
        yield Rule.SKIPPED_HOOKS
    if subcommand == "config" and _unsets_hooks(arguments):
        yield Rule.SKIPPED_HOOKS
    if _discards(subcommand, arguments, place):
        yield Rule.DISCARDED_WORK
    if _drops(subcommand, arguments):
        yield Rule.DROPPED_BRANCH


def _forcing(arguments: Arguments) -> Iterator[Rule]:
    refs = arguments.operands[1:]
    if arguments.has("-f", "--force", "--mirror") or any(ref.startswith("+") for ref in refs):
        yield Rule.FORCE_PUSH
    elif arguments.has("--force-with-lease"):
        yield Rule.FORCE_PUSH if any(map(_MAIN_BRANCH.fullmatch, refs)) else Rule.LEASED_PUSH


def _deleting(arguments: Arguments) -> Iterator[Rule]:
    """Deleting a main branch on the remote. Any other is deleted as a matter of course, once it is merged."""
    refs = arguments.operands[1:]
    deleted = refs if arguments.has("-d", "--delete") else [ref for ref in refs if ref.startswith(":")]
    if any(map(_MAIN_BRANCH.fullmatch, deleted)):
        yield Rule.DROPPED_BRANCH


def _unsets_hooks(arguments: Arguments) -> bool:
    return bool(_HOOKS_OFF.fullmatch("=".join(arguments.operands[-2:])))


def _skips_hooks(subcommand: str, arguments: Arguments, settings: tuple[str, ...]) -> bool:
    if arguments.has("--no-verify") or (subcommand == "commit" and arguments.has("-n")):
        return True
    return any(map(_HOOKS_OFF.fullmatch, settings))


def _discards(subcommand: str, arguments: Arguments, place: Place) -> bool:
    if arguments.has("--ours", "--theirs", "-p", "--patch"):  # It settles a conflict, or asks about each change.
        return False
    match subcommand:
        case "reset":
            return arguments.has("--hard")
        case "clean":
            return arguments.has("-f", "--force") and not arguments.has("-X")
        case "restore":
            is_only_unstaging = arguments.has("--staged", "-S") and not arguments.has("--worktree", "-W")
            return not is_only_unstaging and not arguments.has("--source", "-s")
        case "switch":
            return arguments.has("-f", "--force", "--discard-changes")
        case "checkout":
            return arguments.has("-f", "--force") or _checks_out_files(arguments, place)
    return False


def _checks_out_files(arguments: Arguments, place: Place) -> bool:
    """Whether it puts files back as they were committed. Taking a file from another branch is ordinary work."""
    paths = [word for word in arguments.operands if word != "HEAD"]
    if not paths or arguments.has("-b", "-B"):
        return False
    if "." in paths or arguments.after_dashes == paths:
        return True
    first = paths[0]
    return bool(_FILE.fullmatch(first)) and not _BRANCH.fullmatch(first) and first not in place.branches


def _drops(subcommand: str, arguments: Arguments) -> bool:
    if subcommand == "branch":
        return arguments.has("-D") or (arguments.has("-d", "--delete") and arguments.has("-f", "--force"))
    return subcommand == "stash" and arguments.operands[:1] in (["drop"], ["clear"])

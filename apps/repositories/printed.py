"""The commits and pull requests that one command line made, judged by the line and by what it printed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apps.lib.shell import Command, commands_of
from apps.lib.shell.wrappers import after_options
from apps.lib.text import first_line
from apps.repositories.addresses import PULL_URL, PullAddress, pull_address

MAY_SHIP = re.compile(
    r"commit|cherry-pick|revert|merge|rebase|reset|create|\bgit (?:am|ci|pull)\b|/pulls\b|pull-request"
)
MAX_SUBJECT = 300
MAX_NAMED = 20

_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree")
_COMMITTING = {"commit", "ci", "cherry-pick", "revert", "merge", "rebase", "am", "pull"}
_REPLAYING = {"cherry-pick", "rebase", "am", "pull"}
_BEFORE_HEAD = re.compile(r"(?:HEAD|@)(?:~(?P<count>\d{1,3})|(?P<marks>[~^]{1,9}))")
_SUMMARY = re.compile(
    r"(?:^|(?<=\r))\[(?P<branch>[^\]\s]+)(?: [^\]\n]{1,40}?)? (?P<sha>[0-9a-f]{7,64})\] (?P<subject>[^\r\n]*)",
    re.MULTILINE,
)
_NOTHING_MADE = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added to commit|Aborting commit|fatal: |husky - .* failed"
    r"|error: (?:gpg failed|pathspec|Committing is not)|- hook id: )",
    re.MULTILINE,
)
_NAMED_HASH = re.compile(r"(?<![\w-])(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w-])")
_MERGE_MADE = "Merge made by"
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"\\]?\w+['\"]?[^\n]*\n\s*([^\n]+)")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/(?:tmp|folders))(?:/|$)|\$\{?\w*(?i:te?mp)|\$\(mktemp")
_OPENING = re.compile(
    r"(?:gh pr|glab mr|tea (?:pr|pulls?)|az repos pr) (?:create|new)\b|hub pull-request|gt submit"
    r"|git push .*merge_request\.create|gh api .*/pulls .*(?:-f|-F|--field|--raw-field) title="
)
_OPEN_ALREADY = re.compile(r"already exists", re.IGNORECASE)


class Made(NamedTuple):
    sha: str  # Empty if none was printed.
    subject: str
    branch: str = ""
    is_rewrite: bool = False
    undoes: int = 0


class Pull(NamedTuple):
    address: PullAddress
    title: str


class Shipped(NamedTuple):
    commits: list[Made]
    pulls: list[Pull]
    is_doubtful: bool = False  # The commits may have failed, or be mere trials in a temporary folder.
    undoes: int = 0  # How many commits a reset took back, with no new one after it.


def shipped_by(line: str, output: str, *, failed: bool, cwd: str = "") -> Shipped:
    """Read a shell call that ran. Of a line that failed, what it printed before that is certain."""
    if not MAY_SHIP.search(line):
        return Shipped([], [])
    commands = commands_of(line)
    commits = []
    if any(map(_may_commit, commands)):
        commits = [_from_summary(match) for match in _SUMMARY.finditer(output)]
    is_doubtful = _is_scratch(commands, cwd)
    if not commits:
        commits = _quiet_commits(commands, line, output)
        is_doubtful = is_doubtful or failed or bool(_NOTHING_MADE.search(output))
    pulls = []
    opening = [command for command in commands if _OPENING.match(" ".join((command.program, *command.words[1:])))]
    if opening and not _OPEN_ALREADY.search(output):
        titles = [_option(command.words, "t", "--title") for command in opening]
        pulls = _pulls_in(output, titles)
    commits, undoes = _with_rewrites(commits, commands)
    if failed or _is_scratch(commands, cwd):
        undoes = 0
    return Shipped(commits, pulls, is_doubtful, undoes)


def opened_by_tool(tool: str, title: str, output: str) -> list[Pull]:
    """Read a call of a tool such as an MCP server's `create_pull_request`."""
    if not re.search(r"create_?(?:pull|merge)_?request$", tool, re.IGNORECASE):
        return []
    for match in PULL_URL.finditer(output):
        if not re.search(r"//api\.|/api/v\d", match[0]):
            return [Pull(pull_address(match), first_line(title, MAX_SUBJECT))]
    return []


def named_by_subagent(report: str) -> list[Made]:
    """List the hashes in a subagent's report. Which of them it made, only a repository can tell."""
    hashes = dict.fromkeys(_NAMED_HASH.findall(report))
    return [Made(sha, "") for sha in hashes][:MAX_NAMED]


def _git_words(command: Command) -> tuple[str, Sequence[str]]:
    """Split a git command into its subcommand and that one's arguments. Both are empty for another program."""
    start = after_options(command.words, 1, _GIT_VALUED)
    if command.program != "git" or start >= len(command.words):
        return "", ()
    return command.words[start], command.words[start + 1 :]


def _may_commit(command: Command) -> bool:
    """Whether it is git making commits, or a team's wrapper such as `scripts/commit.sh` or `npm run commit`."""
    if command.program == "git":
        subcommand, _ = _git_words(command)
        return subcommand in _COMMITTING
    if command.program in ("make", "just", "npm", "pnpm", "yarn", "bun", "mise", "task", "bash", "sh"):
        return any("commit" in word for word in command.words[1:3])
    return "commit" in command.program


def _with_rewrites(commits: Sequence[Made], commands: Sequence[Command]) -> tuple[list[Made], int]:
    """Mark the commits that take the place of earlier ones. Also count those that a last reset took back."""
    waiting = list(commits)
    marked = []
    undoes = 0
    is_replayed = False
    for command in commands:
        subcommand, arguments = _git_words(command)
        if subcommand == "reset":
            undoes += _undone_by_reset(arguments)
        elif subcommand in _REPLAYING:
            is_replayed = True
        elif subcommand in ("commit", "ci") and waiting:
            amends = "--amend" in arguments
            is_rewrite = amends or is_replayed or undoes > 0
            marked.append(waiting.pop(0)._replace(is_rewrite=is_rewrite, undoes=undoes + amends))
            undoes = 0
    return marked + [commit._replace(is_rewrite=is_replayed) for commit in waiting], undoes


def _undone_by_reset(arguments: Sequence[str]) -> int:
    """Count the commits that `git reset HEAD~2` takes back for another try. With `--hard` their work is given up."""
    targets = [word for word in arguments if not word.startswith("-")]
    back = _BEFORE_HEAD.fullmatch(targets[0]) if len(targets) == 1 else None
    if not back or "--hard" in arguments:
        return 0
    return int(back["count"]) if back["count"] else len(back["marks"])


def _from_summary(match: re.Match[str]) -> Made:
    branch = "" if match["branch"] == "detached" else match["branch"]
    return Made(match["sha"], first_line(match["subject"], MAX_SUBJECT), branch)


def _quiet_commits(commands: Sequence[Command], line: str, output: str) -> list[Made]:
    """Find the commits for which git printed no summary, by the messages that it was given."""
    commits = []
    documents = _messages_on_input(line)
    for command in commands:
        subcommand, arguments = _git_words(command)
        subject = ""
        if subcommand == "commit" and "--dry-run" not in arguments:
            subject = _subject_in(_option(arguments, "m", "--message"))
            if not subject and documents:
                subject = documents.pop(0)
        elif subcommand == "merge" and _MERGE_MADE in output:
            subject = _subject_in(_option(arguments, "m", "--message")) or _merge_subject(arguments)
        if subject:
            subject = first_line(subject, MAX_SUBJECT)
            commits.append(Made(_listed_hash(subject, output), subject))
    return commits


def _messages_on_input(line: str) -> list[str]:
    """List the first lines of the here-documents that are given to `git commit -F -`."""
    subjects = []
    for start in re.finditer(r"\bcommit\b[^\n<]{0,200}(?:-F|--file)[^\n<]{0,200}(?=<<)", line):
        if document := _HERE_DOCUMENT.match(line, start.end()):
            subjects.append(document[1])
    return subjects


def _subject_in(message: str) -> str:
    """Return a message's first line. It is empty if the shell made the message from something that we cannot see."""
    if not message.startswith(("$", "`")):
        return message
    document = _HERE_DOCUMENT.search(message)
    return document[1] if document else ""


def _merge_subject(arguments: Sequence[str]) -> str:
    """Return how git begins the message of a merge that is given none."""
    branches = [word for word in arguments if not word.startswith("-")]
    if not branches:
        return ""
    if branches[-1].startswith(("origin/", "upstream/")):
        return f"Merge remote-tracking branch '{branches[-1]}'"
    return f"Merge branch '{branches[-1]}'"


def _listed_hash(subject: str, output: str) -> str:
    """Find a quiet commit's hash, where the same line went on to run `git log --oneline`."""
    listed = re.search(rf"^(?:\* )?([0-9a-f]{{7,64}}) (?:\([^\n]*?\) )?{re.escape(subject)}", output, re.MULTILINE)
    return listed[1] if listed else ""


def _option(words: Sequence[str], letter: str, name: str) -> str:
    """Return the first value of an option, given as `-m X`, `-am X`, `-mX`, `--message X` or `--message=X`."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        short = re.match(rf"-[aqnsvd]*{letter}", word)
        if word == name or (short and short[0] == word):
            return following
        if short:
            return word[short.end() :]
        if word.startswith(f"{name}="):
            return word.removeprefix(f"{name}=")
    return ""


def _pulls_in(output: str, titles: Sequence[str]) -> list[Pull]:
    """Take one address for each command that opens one. An address on a line of its own comes before others."""
    matches = list(PULL_URL.finditer(output))
    lines = set(map(str.strip, output.splitlines()))
    alone = [match for match in matches if match[0] in lines]
    found = [match for match in alone or matches if "//api." not in match[0]]
    addresses = list(dict.fromkeys(map(pull_address, found)))
    pulls = []
    for address, title in zip(addresses[-len(titles) :], titles, strict=False):
        pulls.append(Pull(address, first_line(_subject_in(title), MAX_SUBJECT)))
    return pulls


def _is_scratch(commands: Sequence[Command], cwd: str) -> bool:
    """Whether the line left the session's folder for a temporary one, or for a repository that it made elsewhere."""
    folders = []
    makes_repository = False
    for command in commands:
        if command.program in ("cd", "pushd") or command.words[:2] == ("git", "-C"):
            folders += [word for word in command.words[1:3] if not word.startswith("-")][:1]
        if _git_words(command)[0] == "init":
            makes_repository = True
    if makes_repository and any(folder.startswith("$") for folder in folders):
        return True
    if _TEMPORARY.match(cwd) and not makes_repository:
        return False
    return any(_TEMPORARY.match(folder) and folder != cwd for folder in folders)

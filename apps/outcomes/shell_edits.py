"""Finding the shell commands that change a project's files: here-documents, `sed -i` and `perl -i`."""

import re
from collections.abc import Iterator, Sequence

from apps.lib.checks import Run
from apps.lib.paths import full_path, is_absolute
from apps.lib.shell import Command
from apps.lib.shell.flow import Link, flow_of
from apps.outcomes.family import in_a_project
from apps.outcomes.models import ShellEdit
from apps.repositories.lines import written_by
from apps.sessions.content import Content
from apps.sessions.models import Session
from apps.stores.calls import command_of

_MAY_EDIT = re.compile(r"<<|\b(?:g?sed|perl) ")
_IN_PLACE = re.compile(r"-[Ernpsl0]*i|--in-place")
_SCRIPT_OPTION = re.compile(r"-[A-Za-z0]*[ef]|--expression|--file")
_WRITING_CALL = re.compile(r"""\.write_(?:text|bytes)\(|\bwriteFile|\bopen\([^\n]{0,200}['"][wa]b?['"]""")


def shell_edit_of(session: Session, step_id: int, tool: str, content: Content, runs: Sequence[Run]) -> ShellEdit | None:
    """Return a row for a call if it wrote to the project. `runs` are its commands, if one of them is a check."""
    line = command_of(tool, content.arguments)
    if not _MAY_EDIT.search(line):
        return None
    links = [run.link for run in runs] or flow_of(line)
    named = [path for path, _ in written_by(tool, content)]
    places = []
    for place, (link, folder) in enumerate(zip(links, _folders(links, session.cwd), strict=True)):
        paths = _written_from_document(link, line, named) or _edited_in_place(link.command)
        if any(_is_project_file(path, folder, session) for path in paths):
            places.append(place)
    if not places:
        return None
    is_checked = any(run.purpose for run in runs[places[-1] + 1 :])
    return ShellEdit(session=session, step_id=step_id, is_after_checks=not is_checked)


def _folders(links: Sequence[Link], folder: str) -> Iterator[str]:
    """Yield the folder in which each command runs."""
    for link in links:
        yield folder
        if link.command.program in ("cd", "pushd"):
            folder = full_path(link.command.words[-1], folder)


def _written_from_document(link: Link, line: str, named: list[str]) -> list[str]:
    """Choose, of the files that a line with a here-document names, those that this command writes."""
    program = link.command.program
    if program in ("python", "node"):
        return named if _WRITING_CALL.search(line) else []
    if program == "tee" or (program == "cat" and link.is_diverted):
        openings = "\n".join(row for row in line.splitlines() if "<<" in row)  # The text itself may name others.
        return [path for path in named if path in openings]
    return []


def _edited_in_place(command: Command) -> list[str]:
    arguments = [word for word in command.words[1:] if word]  # BSD's sed takes an empty word after `-i`.
    if command.program not in ("sed", "gsed", "perl") or not any(map(_IN_PLACE.match, arguments)):
        return []
    files = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if not word.startswith("-") and not _SCRIPT_OPTION.fullmatch(before):
            files.append(word)
    if not any(map(_SCRIPT_OPTION.fullmatch, arguments)):
        del files[:1]  # The script.
    return files or ["*"]  # `xargs` supplies them.


def _is_project_file(path: str, folder: str, session: Session) -> bool:
    """A variable may stand for any place, so a path that starts from one is not counted."""
    if path.startswith("$") or ("$" in folder and not is_absolute(path)):
        return False
    return in_a_project(session.relative_path(full_path(path, folder)), None, session)

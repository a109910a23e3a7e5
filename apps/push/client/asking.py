"""Asking a person which projects to share. With no answer, nothing more is."""

import re
import sys

from apps.core.commands import TracedeskCommand
from apps.projects.own_projects import OwnProject
from apps.push.client import choosing, wording
from apps.push.client.rules import Rules
from apps.push.client.stores import keep_configs, own_sources, projects_here
from apps.sources.managing import change_source
from apps.sources.models import Visibility
from apps.sources.sharing import default_visibility
from apps.sync.run import sync_source

HOW = """
Which projects may the team read? Their configs, such as CLAUDE.md, go with them.
  1 3     these
  2t      only the totals of this one: tokens, cost and times
  team    all that the team has too, now and later
  all     all, now and later
Enter shares no more than is shared already."""


def ask_what_to_share(command: TracedeskCommand) -> None:
    _offer_private_stores(command)
    projects = projects_here()
    if not projects:
        return
    command.tell("\n".join(["", *wording.project_lines(projects, numbered=True), HOW]))
    while True:
        words = _answer(command, "Share:").replace(",", " ").split()
        unknown = [word for word in words if word not in ("all", "team") and not _numbered(word, projects)]
        if not unknown:
            break
        command.tell(f"“{unknown[0]}” is not one of those. Nothing was chosen yet.")
    shares_configs = bool(Rules().stores_sharing_configs())
    if "all" in words:
        choosing.share_all()
    if "team" in words:
        choosing.share_team_repositories()
    for word in words:
        if project := _numbered(word, projects):
            choosing.choose([project], Visibility.TOTALS if word.endswith("t") else Visibility.TEAM, projects)
    if words and not shares_configs:
        question = "Share your personal instruction files, agents, skills and MCP servers too?"
        choosing.share_configs(_agrees(command, question))


def _offer_private_stores(command: TracedeskCommand) -> None:
    """`serve` adds the stores that it finds as private. While its owner is alone here, opening one is harmless."""
    if default_visibility() != Visibility.TEAM:
        return
    for source in own_sources():
        question = f"The {source.format.label} store at {source.path} is private here. Choose among its projects?"
        if source.visibility == Visibility.PRIVATE and source.format.has_sessions and _agrees(command, question):
            keep_configs(source)
            change_source(source, by=None, visibility=Visibility.TEAM)
            sync_source(source)


def _numbered(word: str, projects: list[OwnProject]) -> OwnProject | None:
    number = re.fullmatch(r"([0-9]{1,6})t?", word)
    if number and 1 <= int(number[1]) <= len(projects):
        return projects[int(number[1]) - 1]
    return None


def _agrees(command: TracedeskCommand, question: str) -> bool:
    return _answer(command, f"{question} [y/N]") in ("y", "yes")


def _answer(command: TracedeskCommand, question: str) -> str:
    command.stderr.write(f"{question} ", style_func=str, ending="")
    command.stderr.flush()
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        command.tell(answer.strip())
    return answer.strip().lower()

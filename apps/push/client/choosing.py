"""Choosing what leaves this machine."""

import os
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

from django.db import transaction

from apps.configs.scan import sync_configs
from apps.lib.errors import Invalid
from apps.lib.paths import is_absolute, normal
from apps.projects.choosing import store_choice
from apps.projects.own_projects import OwnProject, own_projects, project_at
from apps.push.client.identity import this_identity
from apps.push.client.rules import Rules, whereabouts_at
from apps.push.client.stores import keep_configs, own_sources, projects_here
from apps.push.messages import remote_digest
from apps.push.models import Identity, PersonalConfigs, Share
from apps.sessions.models import Session
from apps.sessions.worktrees import is_shelf
from apps.sources.models import Visibility
from apps.stores.registry import PROJECT
from apps.sync.adding import add_project_folder


@transaction.atomic
def choose(projects: Iterable[OwnProject], visibility: str, among: Sequence[OwnProject]) -> None:
    otherwise = Visibility.TEAM if this_identity().shares_all else Visibility.PRIVATE
    for project in projects:
        store_choice(Share.objects.all(), project, visibility, among, otherwise)


def choose_folder(folder: str, visibility: str) -> list[OwnProject]:
    """Choose for the project that a folder belongs to, or else for the projects that are in it now. Returns them."""
    among = own_projects(Session.objects.filter(source__in=own_sources()))
    projects = _projects_at(folder, among)
    private = {source for project in projects for source in project.sources if source.visibility == Visibility.PRIVATE}
    if visibility != Visibility.PRIVATE and private and all(project.sources <= private for project in projects):
        path = min(source.path for source in private)
        raise Invalid(folder, f"Its store is private here. First run: tracedesk import {path} --visibility team")
    choose(projects, visibility, among)
    return projects


def share_all() -> None:
    Identity.objects.filter(pk=this_identity().pk).update(shares_all=True)


def share_team_repositories() -> None:
    Identity.objects.filter(pk=this_identity().pk).update(shares_team_repositories=True)


@transaction.atomic
def share_configs(are_shared: bool) -> None:
    """Choose for the personal instruction files and configs of every store."""
    Identity.objects.filter(pk=this_identity().pk).update(shares_configs=are_shared)
    for source in own_sources():
        PersonalConfigs.objects.update_or_create(source=source, defaults={"are_shared": are_shared})


@transaction.atomic
def unshare_all() -> None:
    Identity.objects.filter(pk=this_identity().pk).update(
        shares_all=False, shares_team_repositories=False, must_withdraw_all=True
    )
    Share.objects.update(visibility=Visibility.PRIVATE)
    folders = [project_at(whereabouts_at(source.path)) for source in own_sources() if source.kind == PROJECT]
    choose([*own_projects(Session.objects.filter(source__in=own_sources())), *folders], Visibility.PRIVATE, ())
    share_configs(False)


@transaction.atomic
def forget_choices() -> None:
    """Forget what was shared. What was made private stays so, whatever a later server is given."""
    Identity.objects.update(shares_all=False, shares_team_repositories=False, shares_configs=False)
    Share.objects.exclude(visibility=Visibility.PRIVATE).delete()
    PersonalConfigs.objects.update(are_shared=False)


def follow_choices(team_repositories: Set[int]) -> None:
    """Share the new projects that the team has too, if that is chosen, and add the shared projects' configs."""
    projects = projects_here()
    rules = Rules()
    if rules.identity.shares_team_repositories:
        theirs = [each for each in projects if not team_repositories.isdisjoint(map(remote_digest, each.remotes))]
        matching = [project for project in theirs if not rules.choice_for_project(project)]
        choose(matching, Visibility.TEAM, projects)
        rules = Rules()
    for project in projects:
        if any(session.is_shared for session in project.sessions):
            _add_configs_of(project, rules)


def _add_configs_of(project: OwnProject, rules: Rules) -> None:
    owner = next(iter(project.sources)).owner
    for folder in project.folders:
        if rules.choice_at(whereabouts_at(folder)) != Visibility.TEAM:
            continue
        with transaction.atomic():
            source = add_project_folder(Path(folder), owner=owner)
            if source:
                keep_configs(source)
        if source:
            sync_configs(source)


def _projects_at(given: str, among: Sequence[OwnProject]) -> list[OwnProject]:
    expanded = os.path.expanduser(given)
    folder = normal(expanded if is_absolute(expanded) else os.path.abspath(expanded))
    spellings = {folder, normal(os.path.realpath(folder))}
    places = set(map(whereabouts_at, spellings))
    named = [project for project in among if any(map(project.is_at, places))]
    inside = [project for project in among if project not in named and any(map(project.lies_in, spellings))]
    is_checkout = any(where.main for where in places)
    if named or is_checkout:
        subfolders = [each for each in inside if not each.is_repository and not is_shelf(folder)]
        return (named or [project_at(whereabouts_at(folder))]) + subfolders
    if inside:
        return inside
    if not os.path.isdir(folder):
        raise Invalid(
            given, "There is no such folder, and no session ran in it. `tracedesk status` lists the projects."
        )
    return [project_at(whereabouts_at(folder))]

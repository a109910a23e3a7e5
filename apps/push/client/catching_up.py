"""Working out this machine's choices from what the server has of it, when it has none or only old ones."""

from collections.abc import Mapping

from django.db import transaction

from apps.projects.own_projects import own_projects, project_at
from apps.push.client.choosing import choose, forget_choices, share_configs
from apps.push.client.identity import Sender
from apps.push.client.listing import Listed, list_sessions
from apps.push.client.rules import Rules, whereabouts_at
from apps.push.messages import Held, Holdings
from apps.push.models import Identity, PersonalConfigs, Sent
from apps.sessions.models import Session
from apps.sharing.changing import withhold
from apps.sources.models import Source, Visibility
from apps.sources.sharing import widest
from apps.stores.registry import PROJECT


@transaction.atomic
def follow_upgrade(sender: Sender, holdings: Mapping[Source, Holdings]) -> None:
    """Go on sharing what a version that shared stores whole has pushed."""
    holdings = {source: held for source, held in holdings.items() if held.offered != Visibility.PRIVATE}
    _choose_as_held(sender, holdings)
    for source, held in holdings.items():
        if held.configs:
            PersonalConfigs.objects.get_or_create(source=source, defaults={"are_shared": True})
        for each, there in _pushed(sender, source, held):
            sent = {"source": source, "native_id": each.session.native_id, "mark": there.mark}
            Sent.objects.get_or_create(alias=each.alias, defaults=sent)


@transaction.atomic
def follow_restore(sender: Sender, holdings: Mapping[Source, Holdings], withdrawals: int) -> None:
    """Drop choices that are older than a withdrawal, so that what was withdrawn is not sent again."""
    forget_choices()
    share_configs(False)
    _choose_as_held(sender, holdings)
    for source, held in holdings.items():
        for each, there in _pushed(sender, source, held):
            if there.is_withdrawn and each.offered != Visibility.PRIVATE and not each.parent_alias:
                withhold(each.session, by=None)
    Identity.objects.update(withdrawals=withdrawals)


def _choose_as_held(sender: Sender, holdings: Mapping[Source, Holdings]) -> None:
    """Choose each undecided project as widely as the server has any session of it."""
    levels = {
        each.session.pk: there.offered
        for source, held in holdings.items()
        for each, there in _pushed(sender, source, held)
        if there.offered != Visibility.PRIVATE or there.is_withdrawn
    }
    rules = Rules()
    never_pushed = []
    for project in own_projects(Session.objects.filter(source__in=holdings)):
        if rules.choice_for_project(project):
            continue
        if held_as := [levels[session.pk] for session in project.sessions if session.pk in levels]:
            choose([project], widest(*held_as), ())
        else:
            never_pushed.append(project)
    # One that was never pushed must not count as a subfolder of one that stays shared.
    choose(list(filter(Rules().choice_for_project, never_pushed)), Visibility.PRIVATE, ())
    for source, held in holdings.items():
        if source.kind == PROJECT and held.offered == Visibility.TEAM:
            folder = project_at(whereabouts_at(source.path))
            if not Rules().choice_for_project(folder):
                choose([folder], Visibility.TEAM, ())


def _pushed(sender: Sender, source: Source, held: Holdings) -> list[tuple[Listed, Held]]:
    listing = list_sessions(sender, source, Rules()) if held.sessions else []
    return [(each, held.sessions[each.alias]) for each in listing if each.alias in held.sessions]

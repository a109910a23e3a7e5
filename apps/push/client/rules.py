"""What this machine's owner has chosen to let leave it."""

import os
from typing import NamedTuple

from apps.configfiles.schema import Scope
from apps.configs.models import Entry
from apps.lib.paths import normal
from apps.projects.checkouts import checkout_of
from apps.projects.choices import Choices, Whereabouts
from apps.projects.models import Choice
from apps.projects.own_projects import OwnProject
from apps.push.client.identity import this_identity
from apps.push.client.stores import own_sources
from apps.push.models import PersonalConfigs, Share
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest, widest
from apps.stores.registry import PROJECT


class Allowance(NamedTuple):
    """How far something may leave. The two differ where nothing is chosen: it is then neither sent nor withdrawn."""

    offered: str  # What is sent.
    limit: str  # What the server may keep.


def whereabouts_at(folder: str) -> Whereabouts:
    """Return where a session would be that began in this folder now."""
    checkout = checkout_of(normal(folder), "")
    if checkout:
        return Whereabouts(checkout.root, checkout.main, checkout.remote)
    return Whereabouts(normal(folder))


class Rules:
    """The choices as they are at one moment."""

    def __init__(self) -> None:
        self.identity = this_identity()
        self._shares = list(Share.objects.order_by("pk"))
        self.choices = Choices(self._shares)
        self._shared_here = Choices(Choice.objects.all())  # With this installation's own people.
        self._personal = dict(PersonalConfigs.objects.values_list("source", "are_shared"))

    @property
    def shares_everything(self) -> bool:
        return self.identity.shares_all and all(share.visibility == Visibility.TEAM for share in self._shares)

    @property
    def state(self) -> object:
        """A value that changes when any choice does."""
        identity = self.identity
        shares = [(share.folder, share.remote, share.visibility) for share in self._shares]
        return identity.shares_all, identity.shares_team_repositories, identity.shares_configs, shares, self._personal

    def choice_at(self, where: Whereabouts) -> str | None:
        if self.identity.shares_all:
            return self.choices.visibility(where, Visibility.TEAM)
        return self.choices.for_project(where)

    def allowance(self, where: Whereabouts, limit: str) -> Allowance:
        return _allowance(self.choice_at(where), limit)

    def choice_for_project(self, project: OwnProject) -> str | None:
        """Return a project's choice, or None if there is none. Where its folders differ, that is the widest."""
        chosen = [each for each in map(self.choice_at, project.places) if each]
        return widest(*chosen) if chosen else None

    def for_personal_configs(self, source: Source) -> str | None:
        are_shared = self.identity.shares_configs or self._personal.get(source.pk, self.identity.shares_all or None)
        if are_shared is None:
            return None
        return Visibility.TEAM if are_shared else Visibility.PRIVATE

    def allowance_of_configs(self, source: Source) -> Allowance:
        """Say how far a source's configs may leave: a project folder's with its project, and a store's as personal."""
        if source.kind == PROJECT:
            return self._allowance_of_folder(self._project_in(source), source.visibility)
        return _allowance(self.for_personal_configs(source), narrowest(source.visibility, source.rest_visibility))

    def stores_sharing_configs(self) -> list[Source]:
        stores = [source for source in own_sources() if source.kind != PROJECT]
        return [source for source in stores if self.allowance_of_configs(source).offered == Visibility.TEAM]

    def allowance_of_config(self, entry: Entry, source: Source, of_source: Allowance) -> Allowance:
        """An entry that is one person's for one project needs both choices."""
        if entry.scope != Scope.LOCAL:
            return of_source
        own = _allowance(self.for_personal_configs(source), of_source.limit)
        if entry.holder:
            own = self._allowance_of_folder(whereabouts_at(entry.holder), of_source.limit)
        return Allowance(narrowest(own.offered, of_source.offered), own.limit)

    def _allowance_of_folder(self, where: Whereabouts, limit: str) -> Allowance:
        return self.allowance(where, narrowest(limit, self._shared_here.visibility(where, limit)))

    def _project_in(self, source: Source) -> Whereabouts:
        """A source's path has its links followed, and the folder of a session may not."""
        for share in self._shares:
            if share.folder != normal(source.path) and os.path.realpath(share.folder) == source.path:
                return whereabouts_at(share.folder)
        return whereabouts_at(source.path)


def _allowance(chosen: str | None, limit: str) -> Allowance:
    if not chosen:
        return Allowance(Visibility.PRIVATE, limit)
    return Allowance(narrowest(chosen, limit), narrowest(chosen, limit))

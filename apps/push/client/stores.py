"""This machine's own stores and projects."""

from apps.accounts.people import first_admin
from apps.projects.own_projects import OwnProject, own_projects
from apps.push.models import PersonalConfigs
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility
from apps.sources.sharing import default_visibility
from apps.sync.adding import add_source, undiscovered_stores
from apps.sync.run import local_sources


def own_sources() -> list[Source]:
    return [source for source in local_sources() if not source.sample]


def projects_here() -> list[OwnProject]:
    """List the projects of the sources that may be pushed at all, the latest first."""
    sources = [source.pk for source in own_sources() if source.visibility != Visibility.PRIVATE]
    return own_projects(Session.objects.filter(source__in=sources))


def find_stores() -> list[Source]:
    """Add the stores in their default places."""
    found = []
    for store in undiscovered_stores():
        source = add_source(store, owner=first_admin(), visibility=default_visibility())
        keep_configs(source)
        found.append(source)
    return found


def keep_configs(source: Source) -> None:
    """Keep the configs of a store that nobody has named on this machine, even if all is shared."""
    PersonalConfigs.objects.get_or_create(source=source, defaults={"are_shared": False})

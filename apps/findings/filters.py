"""The list's parameters, for the page and the API alike."""

from ninja import Field, Schema

from apps.accounts.models import User
from apps.core.times import zone_named
from apps.findings.listing import Selection
from apps.findings.models import Kind, State
from apps.lib.errors import Invalid
from apps.projects.names import present_name
from apps.sessions.models import Session
from apps.usage.scope import Day, Text


class FindingFilters(Schema):
    first: Day | None = Field(None, alias="from", description="The first day. Without both ends, all time.")
    last: Day | None = Field(None, alias="to", description="The last day, which is included.")
    tz: Text | None = Field(None, description="The time zone of the days, such as Asia/Kolkata. UTC by default.")
    project: Text | None = Field(None, description="Empty for the sessions that have none.")
    kind: Kind | None = None
    state: State | None = None
    assignee: Text | None = Field(None, description="A person's name, or empty for nobody.")
    minor: bool = Field(False, description="Also list all others that are in at least two sessions.")

    def selection(self, user: User) -> Selection:
        if self.first and self.last and self.first > self.last:
            raise Invalid("from", "The first day is after the last.")
        project = self.project and present_name(self.project, Session.objects.visible_to(user))
        zone = zone_named(self.tz)
        return Selection(user, project, self.kind, self.state, self.first, self.last, zone, self.assignee, self.minor)

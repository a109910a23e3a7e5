"""Reading the audit log. Who did what and when is open to admins; what it was done to follows its source."""

from typing import Annotated, Any

from django.apps import apps
from django.db.models import Case, JSONField, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.fields.json import KT
from django.db.models.functions import Concat
from ninja import Field, FilterLookup, FilterSchema
from pydantic import AwareDatetime

from apps.accounts.access import require_admin
from apps.accounts.models import AuditEntry, User
from apps.core.limits import WITHOUT_NUL

Printable = Annotated[str | None, Field(pattern=WITHOUT_NUL)]
BY_SESSION_NUMBER = ("comment.delete", "session.rename", "session.unname")  # Their target is like "session 12".
_NAMES = ["shown_target__icontains", "session_title__icontains", "queue_name__icontains"]


class AuditFilter(FilterSchema):
    actor: Annotated[Printable, FilterLookup("actor__username__iexact")] = None
    action: Annotated[Printable, FilterLookup("action__startswith")] = None
    token_id: Annotated[int | None, Field(ge=1, lt=2**63)] = None
    q: Annotated[Printable, FilterLookup(_NAMES)] = None
    after: Annotated[AwareDatetime | None, FilterLookup("at__gte")] = None
    before: Annotated[AwareDatetime | None, FilterLookup("at__lt")] = None


def audit_log(user: User) -> QuerySet[AuditEntry]:
    """The log as this admin may read it. Show and search `shown_target` and `shown_detail`, never the plain fields."""
    require_admin(user)
    # Sources lie a layer above, and they alone decide who reads them.
    sources: Any = apps.get_model("sources", "Source").objects
    about_own_removed_source = Q(actor=user) & ~Q(source_id__in=sources.values("pk"))
    about_the_source = Q(action__startswith="source.", source_id__in=sources.visible_to(user).values("pk"))
    in_whole_source = Q(source_id__in=sources.wholly_visible_to(user).values("pk"))
    readable = Q(source_id=None) | in_whole_source | about_the_source | about_own_removed_source
    log = AuditEntry.objects.select_related("actor", "token").annotate(
        shown_target=Case(When(readable, then="target"), output_field=TextField()),
        shown_detail=Case(When(readable, then="detail"), output_field=JSONField()),
    )
    return _with_sessions(log.alias(queue_name=KT("shown_detail__queue")))


def _with_sessions(log: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
    """Adds `session_id` and `session_title` where the shown target names a session that is still here."""
    sessions: Any = apps.get_model("agent_sessions", "Session").objects.filter(source=OuterRef("source_id"))
    written = sessions.filter(native_id=OuterRef("shown_target"), replaced=False)
    numbered = sessions.alias(name=Concat(Value("session "), "pk", output_field=TextField()))
    commented = numbered.filter(name=OuterRef("shown_target"))

    def of_session(field: str) -> Case:
        return Case(
            When(action__in=BY_SESSION_NUMBER, then=Subquery(commented.values(field)[:1])),
            When(detail__has_key="write", then=Subquery(written.values(field)[:1])),
        )

    return log.annotate(session_id=of_session("pk"), session_title=of_session("title"))

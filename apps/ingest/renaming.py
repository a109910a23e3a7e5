"""A person's title for a session. It is kept here only: the store is not written, and no later reading replaces it."""

from django.db import transaction

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.ingest import naming, titles
from apps.ingest.steps import stored_steps
from apps.lib.errors import Invalid, NotFound
from apps.lib.text import safe_text
from apps.sessions.models import Session

MAX_CHARACTERS = 200


def rename_session(user: User, session: Session, title: str) -> Session:
    """Give a session a title, or with an empty one take it back. Any reviewer who can read the session may."""
    require_reviewer(user)
    if len(title) > MAX_CHARACTERS:
        raise Invalid("title", f"A title can have at most {MAX_CHARACTERS} characters.")
    given = " ".join(safe_text(title).split())
    with lock(f"sync-{session.source_id}"), transaction.atomic():  # A sync saves all of a session's columns.
        current = Session.objects.visible_to(user).filter(pk=session.pk).first()
        if not current:
            raise NotFound("That session is no longer here.")
        if given != current.given_title:
            titles.set_given_title(current, given)
            current.title = naming.title_of(current, current.source.format, stored_steps(current))
            current.revision += 1
            current.save(update_fields=["given_title", "title", "revision"])
            action = "session.rename" if given else "session.unname"
            audit(user, action, f"session {current.pk}", current.source_id)
    return current

from django import template

from apps.accounts.actions import in_words
from apps.accounts.models import User
from apps.configs.models import Revision
from apps.lib.text import safe_text
from apps.sessions.models import Session
from apps.sources.access import why_read_only
from apps.sources.models import Write
from apps.writeback import copies
from apps.writeback.access import writable_sources

register = template.Library()

register.filter("masked", safe_text)


@register.filter
def editable_by(session: Session, user: User) -> bool:
    """Whether this person can change the session in its store."""
    if session.archived or session.replaced or not session.source.format.writing:
        return False
    return not why_read_only(session.source, user)


@register.filter
def can_save_copies(user: User) -> bool:
    return bool(writable_sources(user, copies.TARGETS))


@register.filter
def described(write: Write, revision: Revision | None = None) -> str:
    writing = write.source.format.writing
    title = None
    if revision:
        title = revision.name
    elif not (writing and writing.known_by_id):
        title = getattr(write, "title", None)
    return f"{in_words(write.action)} “{title or safe_text(write.target)}”"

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
def editable_kind(session: Session, user: User) -> str:
    """The kind of its store, if this person can change the session there."""
    kind, in_store = session.source.kind, not (session.archived or session.replaced)
    has_controls = kind in ("arc-llama", "crabtalk", "tinyagents")
    return kind if has_controls and in_store and not why_read_only(session.source, user) else ""


@register.filter
def can_save_copies(user: User) -> bool:
    return bool(writable_sources(user, copies.TARGETS))


@register.filter
def described(write: Write, revision: Revision | None = None) -> str:
    """A thread goes by its id, since its copies have its title."""
    title = None
    if revision:
        title = revision.name
    elif write.source.kind != "tinyagents":
        title = getattr(write, "title", None)
    return f"{in_words(write.action)} “{title or safe_text(write.target)}”"

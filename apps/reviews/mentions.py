"""@names in Markdown. They are looked for in the rendered text, so that code and links mention nobody."""

import re
from collections.abc import Collection

from django.utils.safestring import SafeString, mark_safe

from apps.accounts.models import User
from apps.core.markdown import render_markdown
from apps.reviews.access import readers_of
from apps.reviews.models import Comment
from apps.sessions.models import Session

_MENTION = re.compile(r"<(code|a)\b.*?</\1>|<[^>]*>|(?<![\w@/.-])@(?P<name>\w(?:[\w.-]*\w)?)", re.DOTALL)


def mentioned_readers(body: str, session: Session) -> list[User]:
    names = _names_in(body)
    return [person for person in readers_of(session) if person.username.lower() in names] if names else []


def mention_warnings(comment: Comment) -> list[str]:
    """A sentence for each person whom a comment that was just saved names and does not reach."""
    names = _names_in(comment.body) - {name.lower() for name in comment.mentions}
    if not names:
        return []
    warnings = []
    for person in User.objects.order_by("username"):
        if person.username.lower() in names:
            reason = "cannot read this session" if person.is_active else "is deactivated"
            warnings.append(f"{person} {reason}, and was not told.")
    return warnings


def _names_in(body: str) -> set[str]:
    return {match["name"].lower() for match in _MENTION.finditer(render_markdown(body)) if match["name"]}


def render_comment(body: str, mentions: Collection[str]) -> SafeString:
    names = {name.lower() for name in mentions}

    def marked(match: re.Match[str]) -> str:
        return f'<span class="mention">{match[0]}</span>' if (match["name"] or "").lower() in names else match[0]

    return mark_safe(_MENTION.sub(marked, render_markdown(body)))

"""The token that the present request came with, for whatever must record it."""

from contextvars import ContextVar

from apps.accounts.models import ApiToken, User

request_token: ContextVar[ApiToken | None] = ContextVar("request_token", default=None)


def token_used_by(person: User | None) -> ApiToken | None:
    """None in a browser or a command, and for what a rule does while someone's request is served."""
    token = request_token.get()
    if token and person and token.user_id == person.pk:
        return token
    return None

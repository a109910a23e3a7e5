from typing import NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from apps.accounts.models import User
from apps.lib.errors import Forbidden

DEACTIVATED = "Your account here is deactivated. Ask an admin to reactivate it."


class ClosedSignup(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That name and password do not match.",
        "too_many_login_attempts": "Too many failed tries. Wait five minutes, or use a sign-in link.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def respond_user_inactive(self, request: HttpRequest, user: User) -> NoReturn:
        """Only someone who gave the right password is told."""
        raise Forbidden(DEACTIVATED)

    def add_message(self, *args: object, **kwargs: object) -> None:
        """The page itself shows who is signed in."""

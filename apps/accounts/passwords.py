from allauth.core import ratelimit
from django.contrib.auth import SESSION_KEY, update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from apps.accounts.access import SignedInRequest
from apps.accounts.audit import audit
from apps.accounts.models import SignInLink
from apps.accounts.team import recent_reset_of, resets_of
from apps.accounts.ways_in import end_single_sign_on, end_tokens_and_links
from apps.lib.errors import Invalid

CAME_BY_LINK = "came_by_link"


def needs_current_password(request: SignedInRequest) -> bool:
    """A sign-in link is how a person who has forgotten theirs gets in."""
    return request.user.has_usable_password() and request.session.get(CAME_BY_LINK) != request.user.pk


def takes_account_back(request: SignedInRequest) -> bool:
    """Whether a new password would follow a reset or replace a forgotten one, and so end every other way in.

    An admin who made a reset link may have used it, and have passed on a password of their own choice.
    """
    if needs_current_password(request):
        return recent_reset_of(request.user) is not None
    return request.user.has_usable_password() or resets_of(request.user).exists()


def set_password(request: SignedInRequest, password: str, current: str = "") -> None:
    """Set one's own password, which signs out every other browser and voids one's sign-in links."""
    user = request.user
    if needs_current_password(request):
        if not ratelimit.consume(request, action="change_password"):
            raise Invalid("current", "Too many tries. Wait a minute.")
        if not user.check_password(current):
            raise Invalid("current", "That is not your current password.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid("password", " ".join(error.messages)) from None
    if takes_account_back(request):
        end_tokens_and_links(user, by=user)
        end_single_sign_on(user, by=user)
    SignInLink.objects.filter(user=user).delete()
    user.set_password(password)
    user.save(update_fields=["password"])
    audit(user, "password.set", user)
    if request.session.get(SESSION_KEY) == str(user.pk):
        request.session.pop(CAME_BY_LINK, None)
        update_session_auth_hash(request, user)

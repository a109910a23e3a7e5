"""Adding and finding people."""

from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from apps.accounts.audit import audit
from apps.accounts.models import Role, User
from apps.lib.errors import Invalid, NotFound


def add_user(name: str, role: str, *, by: User | None = None) -> User:
    user = User(username=name, role=role)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Invalid("role" if "role" in error.message_dict else "name", error.messages[0]) from None
    user.save()
    audit(by, "user.add", user, role=role)
    return user


def user_named(name: str) -> User:
    if user := User.objects.filter(username__iexact=name, is_active=True).first():
        return user
    raise NotFound(f"Nobody is called {name!r}. Add them with `tracedesk user add`.")


def real_people() -> QuerySet[User]:
    """Everyone but those who came with the sample data. An account that someone has signed in to is real."""
    marks: Any = apps.get_model("samples", "SamplePerson")  # The samples lie in a higher layer.
    return User.objects.exclude(pk__in=marks.objects.filter(user__last_login=None).values("user"))


def first_admin() -> User:
    """The longest-serving admin, made now if there is none."""
    if admin := User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first():
        return admin
    taken = User.objects.filter(username__istartswith="admin").count()
    return add_user(f"admin{taken + 1}" if taken else "admin", Role.ADMIN)

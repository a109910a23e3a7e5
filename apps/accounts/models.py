from typing import Any, ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class User(AbstractBaseUser):
    username = models.CharField(
        "name",
        max_length=64,
        unique=True,
        validators=[RegexValidator(r"^\w[\w.-]*\Z", "Use letters, digits, dots, hyphens and underscores.")],
    )
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    is_active = models.BooleanField("active", default=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "username"

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_name_in_any_case", violation_error_message="That name is taken."
            )
        ]

    @property
    def is_admin(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    @property
    def can_review(self) -> bool:
        return self.is_active and self.role != Role.VIEWER

    # The Django admin asks these three. The role is the only permission there is.
    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_admin


class TokenScope(models.TextChoices):
    READ = "read", "Read only"
    PUSH = "push", "Push only"
    FULL = "full", "Full"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name="person")
    label = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=16)  # Enough to recognise it by, and too little to use.
    digest = models.CharField(max_length=64, unique=True)
    scope = models.CharField(max_length=8, choices=TokenScope, default=TokenScope.FULL)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    made_with = models.ForeignKey("self", models.SET_NULL, null=True, related_name="offspring")

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.label or f"{self.prefix}…"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    # Whoever made a link may have kept it, so it ends with their own access. None: a command.
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    made_with = models.ForeignKey(ApiToken, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class AuditEntry(models.Model):
    at = models.DateTimeField("time", default=timezone.now, db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None: a command or a rule.
    token = models.ForeignKey(ApiToken, models.PROTECT, null=True, related_name="+")  # If they acted through the API.
    action = models.CharField(max_length=64)  # NOUN.VERB, such as "token.create".
    target = models.TextField()
    source_id = models.BigIntegerField(null=True)  # Whose visibility applies. No key: the entry outlives it.
    detail = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.action} {self.target}"

from typing import Any

from apps.accounts.acting import token_used_by
from apps.accounts.models import AuditEntry, User


def audit(actor: User | None, action: str, target: object, source_id: int | None = None, **detail: Any) -> None:
    """Record who did what, and with which token. Pass no secret and no transcript text."""
    AuditEntry.objects.create(
        actor=actor, token=token_used_by(actor), action=action, target=str(target), source_id=source_id, detail=detail
    )

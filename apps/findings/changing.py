"""What people do to a finding: its state, its assignee and comments.

Each function takes a finding as `listing.visible_finding` gave it to the person. The audit log names it by id alone,
since a title is a session's text.
"""

from django.db import transaction
from django.utils import timezone

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.findings.listing import Row, visible_finding
from apps.findings.models import Comment, Finding, State
from apps.lib.errors import Conflict, Forbidden, Invalid, NotFound
from apps.reviews.access import reviewer_named
from apps.reviews.comments import require_unchanged
from apps.reviews.input_checks import typed_text
from apps.sessions.models import Session


@transaction.atomic
def set_state(row: Row, state: str, *, by: User) -> None:
    """Mark it open, fixed or ignored. Fixing one that came back starts afresh from now."""
    require_reviewer(by)
    if state not in (State.OPEN, State.FIXED, State.IGNORED):
        raise Invalid("state", "Give open, fixed or ignored.")
    finding = row.finding
    lock_finding(finding)
    if state == finding.state == row.state:
        return
    finding.state = state
    finding.fixed_at = timezone.now() if state == State.FIXED else None
    finding.save(update_fields=["state", "fixed_at"])
    audit(by, "finding.state", audit_name(finding), state=str(state))


@transaction.atomic
def assign(finding: Finding, name: str, *, by: User, previous: str | None = None) -> None:
    """An empty name is nobody. `previous` is the assignee whom the caller saw, if it matters to them."""
    require_reviewer(by)
    assignee = _reader_named(finding, name) if name else None
    lock_finding(finding)
    if assignee == finding.assignee:
        return
    require_unchanged(finding.assignee, previous)
    finding.assignee = assignee
    finding.save(update_fields=["assignee"])
    audit(by, "finding.assign", audit_name(finding), assignee=assignee and assignee.username)


@transaction.atomic
def add_comment(finding: Finding, body: str, *, by: User) -> Comment:
    require_reviewer(by)
    body = typed_text("body", body)
    lock_finding(finding)
    is_private = not finding.occurrences.filter(session__in=Session.objects.shared()).exists()
    return finding.comments.create(author=by, body=body, is_private=is_private)


@transaction.atomic
def delete_comment(comment: Comment, *, by: User) -> None:
    require_reviewer(by)
    if comment.author != by and not by.is_admin:
        raise Forbidden("Only its author or an admin can delete a comment.")
    audit(by, "comment.delete", audit_name(comment.finding), author=str(comment.author))
    comment.delete()


def lock_finding(finding: Finding) -> None:
    """Read it again, and hold it until the caller's transaction ends."""
    try:
        finding.refresh_from_db(from_queryset=Finding.objects.select_for_update())
    except Finding.DoesNotExist:
        raise NotFound("This finding is gone.") from None
    if finding.merged_into_id:
        raise Conflict("This finding has just been merged into another. Nothing was changed.")


def audit_name(finding: Finding) -> str:
    return f"finding {finding.pk}"


def _reader_named(finding: Finding, name: str) -> User:
    person = reviewer_named("assignee", name)
    try:
        visible_finding(person, finding.pk)
    except NotFound:
        raise Invalid("assignee", f"{person} cannot read any session that has this finding.") from None
    return person

"""The finding that the sample team took for fixed, and that has come back."""

from datetime import datetime, timedelta

from apps.findings.models import Finding, Kind, Occurrence, State

CAUSE = "tea fixtures are older than the migrations"  # No real session has it, so no real finding is touched.
FIXED_BEFORE = timedelta(days=7)  # The day after the edit to CLAUDE.md in configs.yaml.


def mark_a_finding_fixed(now: datetime) -> None:
    occurrences = Occurrence.objects.filter(session__source__sample=True, step__cause__contains=CAUSE)
    findings = Finding.objects.filter(kind=Kind.FAILURE, pk__in=occurrences.values("finding"))
    findings.update(state=State.FIXED, fixed_at=now - FIXED_BEFORE)

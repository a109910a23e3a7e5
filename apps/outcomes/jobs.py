from functools import partial

from apps.jobs.job import job
from apps.outcomes.models import Check, Outcome
from apps.outcomes.reading import new_checks, store_checks
from apps.outcomes.rules import current_rules
from apps.outcomes.standing import refresh_standing
from apps.sessions.following import follow
from apps.sessions.models import Session


@job("Working out outcomes")
def refresh_outcomes() -> None:
    rules = current_rules()
    follow(Outcome, rules.version, partial(new_checks, rules=rules), _store)


def _store(session: Session, since: int, checks: list[Check]) -> None:
    store_checks(session, since, checks)
    refresh_standing(session)

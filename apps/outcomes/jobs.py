from functools import partial

from apps.jobs.job import job
from apps.outcomes.models import Outcome
from apps.outcomes.reading import Read, read_calls, store_read
from apps.outcomes.rules import current_rules
from apps.outcomes.standing import refresh_standing
from apps.sessions.following import follow
from apps.sessions.models import Session


@job("Working out outcomes")
def refresh_outcomes() -> None:
    rules = current_rules()
    follow(Outcome, rules.version, partial(read_calls, rules=rules), _store)


def _store(session: Session, since: int, read: Read) -> None:
    store_read(session, since, read)
    refresh_standing(session)

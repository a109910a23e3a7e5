"""Times the findings' pages with 20,000 sessions, whose rows are inserted directly.

python -m tests.benchmarks.findings
"""

import os
import random
import statistics
import tempfile
import time
from datetime import timedelta

import django

SESSIONS = 20_000
PEOPLE = 20
DAYS = 365
OCCURRENCES_A_SESSION = 4
RECURRING = 1_000  # Findings, of which the nth is 1/n as common as the first.
SHARE_SEEN_ONCE = 0.25  # Of occurrences, each of which is a finding of its own.
KINDS = ("failure", "failure", "failure", "failure", "correction", "correction", "waste", "failure", "failure", "risk")


def add_sessions():
    from django.utils import timezone

    from apps.accounts.people import add_user
    from apps.findings.models import Examined
    from apps.sessions.models import Session
    from apps.sources.models import Source

    people = [add_user(f"person{number}", "reviewer") for number in range(PEOPLE)]
    sources = [
        Source.objects.create(kind="claude-code", path=f"/stores/{person}", owner=person, visibility="team")
        for person in people
    ]
    sessions = []
    for number in range(SESSIONS):
        at = timezone.now() - timedelta(days=DAYS) * (1 - number / SESSIONS)
        names = {"native_id": str(number), "title": f"Session {number}", "project": f"project{number % 7}"}
        sessions.append(Session(source=random.choice(sources), started_at=at, active_at=at, **names))
    Session.objects.bulk_create(sessions, batch_size=200)
    Examined.objects.bulk_create([Examined(session=session, revision=0) for session in sessions], batch_size=200)
    return people[0], sessions


def add_findings(sessions):
    from apps.findings.models import Finding, Occurrence
    from apps.sessions.ids import id_range

    count = SESSIONS * OCCURRENCES_A_SESSION
    seen_once = int(count * SHARE_SEEN_ONCE)
    findings = [Finding(kind=KINDS[number % len(KINDS)], fingerprint=number) for number in range(RECURRING)]
    findings += [Finding(kind="failure", fingerprint=RECURRING + number) for number in range(seen_once)]
    for finding in findings[5:100:5]:
        finding.state = "fixed"
        finding.fixed_at = random.choice(sessions).active_at
    Finding.objects.bulk_create(findings, batch_size=200)
    weights = [1 / rank for rank in range(1, RECURRING + 1)]
    drawn = random.choices(findings[:RECURRING], weights, k=count - seen_once) + findings[RECURRING:]
    random.shuffle(drawn)
    rows = []
    for number, finding in enumerate(drawn):
        session = sessions[number // OCCURRENCES_A_SESSION]
        place = {"session": session, "top": session, "step_id": id_range(session.pk)[0], "at": session.active_at}
        words = {"title": f"`make check` fails with error {finding.pk}", "detail": "make check " * 8}
        rows.append(Occurrence(finding=finding, found_as=finding, lost_ms=9_000, **place, **words))
    Occurrence.objects.bulk_create(rows, batch_size=200)
    return findings[0]


def median_ms(client, path, clock):
    times = []
    for _ in range(7):
        started = clock()
        assert client.get(path).status_code == 200
        times.append((clock() - started) * 1000)
    return statistics.median(times)


def main():
    from django.db import transaction
    from django.test import Client

    from apps.core.database import migrate_if_needed

    migrate_if_needed()
    random.seed(0)
    with transaction.atomic():
        reader, sessions = add_sessions()
        commonest = add_findings(sessions)
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(reader)
    paths = {
        "The list, last 30 days": "/findings/",
        "The list, all time": "/findings/?from=&to=",
        "The list, all time, one project": "/findings/?from=&to=&project=project1",
        "GET /findings": "/api/v1/findings",
        "The commonest finding's page": f"/findings/{commonest.pk}/",
    }
    print("| Measure | Elapsed, ms | Processor time, ms |\n|---|---|---|")
    for label, path in paths.items():
        elapsed, busy = (median_ms(client, path, clock) for clock in (time.perf_counter, time.process_time))
        print(f"| {label} | {elapsed:.0f} | {busy:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("TRACEDESK_DATABASE_URL", None)
        os.environ.update(TRACEDESK_HOME=folder, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        main()

"""Times the overview on 20,000 sessions, whose rows are inserted directly: `python -m tests.overview.benchmark`."""

import os
import random
import statistics
import time
from datetime import timedelta

import django

import tests.isolation  # noqa: F401

SESSIONS = 20_000
DAYS = 90
FINDINGS = 500
RUNS = 9


def insert_rows():
    """Each session has two occurrences and three rows of usage. Every third commits, and every tenth opens a pull."""
    from django.utils import timezone

    from apps.accounts.people import add_user
    from apps.core.times import to_ms
    from apps.findings.models import Finding, Occurrence
    from apps.outcomes.models import Outcome
    from apps.repositories.models import OpenedPull, PrintedCommit
    from apps.sessions.ids import NUMBER_BITS
    from apps.sessions.models import Session, Step
    from apps.sources.models import Source
    from apps.usage.models import QUARTER_MS, ModelUse

    chance = random.Random(1)
    people = [add_user(f"person{number}", "admin") for number in range(20)]
    sources = [Source.objects.create(kind="claude-code", path=f"/{each}", owner=each) for each in people]
    kinds = chance.choices(["failure", "correction", "risk", "waste"], [20, 5, 2, 1], k=FINDINGS)
    findings = Finding.objects.bulk_create(Finding(kind=kind, fingerprint=n) for n, kind in enumerate(kinds))
    weights = [1 / rank for rank in range(1, FINDINGS + 1)]
    rows = {model: [] for model in (Session, Step, Outcome, ModelUse, Occurrence, PrintedCommit, OpenedPull)}

    def add(model, **fields):
        rows[model].append(model(**fields))

    for pk in range(1, SESSIONS + 1):
        at = timezone.now() - timedelta(days=DAYS * (1 - pk / SESSIONS))
        cost = int(chance.lognormvariate(13, 1.2))
        names = {"native_id": pk, "title": f"Session {pk}", "project": f"project{pk % 8}"}
        times = {"started_at": at, "active_at": at}
        add(Session, pk=pk, source=chance.choice(sources), total_cost_microdollars=cost, **names, **times)
        step = {"session_id": pk, "step_id": (pk << NUMBER_BITS) + 1}
        add(Step, pk=step["step_id"], key="call", digest=0, revision=0, kind="call", at_ms=to_ms(at))
        add(Outcome, session_id=pk, checks_failing=pk % 9 == 0, corrections=int(chance.expovariate(1)))
        for quarter in range(3):
            figures = {"requests": 9, "unpriced_requests": 0, "estimated_cost_microdollars": cost // 3}
            add(ModelUse, session_id=pk, quarter=to_ms(at) // QUARTER_MS - quarter, **figures)
        for finding in chance.choices(findings, weights, k=2):
            add(Occurrence, finding=finding, found_as=finding, top_id=pk, at=at, title=str(finding), **step)
        if pk % 3 == 0:
            add(PrintedCommit, sha=f"{pk:07x}", subject="A change", began_at=at, ended_at=at, **step)
        if pk % 10 == 0:
            add(OpenedPull, url=f"https://example.com/shop/pull/{pk}", remote="example.com/shop", number=pk, **step)
    for model, objects in rows.items():
        model.objects.bulk_create(objects, batch_size=500)
    return people[0]


def median_ms(request):
    """Return the median time that passed, and that of this process on a core."""
    passed = []
    used = []
    for _ in range(RUNS):
        clock = time.perf_counter()
        core = time.process_time()
        assert request().status_code == 200
        passed.append(time.perf_counter() - clock)
        used.append(time.process_time() - core)
    return f"{statistics.median(passed) * 1000:.0f} ms ({statistics.median(used) * 1000:.0f} ms of CPU)"


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.test import Client
    from django.test.utils import setup_test_environment
    from django.utils import timezone

    from apps.core.database import migrate_if_needed
    from tests.support.api import Api

    setup_test_environment()
    migrate_if_needed()
    reader = insert_rows()
    api = Api(reader)
    client = Client()
    client.force_login(reader)
    today = timezone.localdate()
    queries = {
        "The last week": {},
        "One project": {"project": "project1"},
        "The first week": {"to": today - timedelta(days=DAYS - 7)},
        "30 days": {"from": today - timedelta(days=29)},
        "All sessions": {"from": today - timedelta(days=DAYS)},
    }
    for label, query in queries.items():
        page_ms = median_ms(lambda query=query: client.get("/overview/", query))
        api_ms = median_ms(lambda query=query: api.call("GET", "/overview", **query))
        print(f"{label}: page {page_ms}, API {api_ms}")


if __name__ == "__main__":
    main()

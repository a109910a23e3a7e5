"""Pushing changes as they happen."""

import time
from collections import defaultdict
from collections.abc import Callable

from django.db import DatabaseError, close_old_connections
from django.db.models import Count, Max, Q, Sum

from apps.configs.models import Entry
from apps.core.locks import lock
from apps.ingest.models import Tombstone
from apps.jobs.runner import Runner
from apps.push.client.choosing import follow_choices
from apps.push.client.joined import joined_server
from apps.push.client.link import Away, Stopped, TurnedDown
from apps.push.client.rules import Rules
from apps.push.client.run import Push, PushReport
from apps.push.client.stores import find_stores, own_sources
from apps.sessions.models import Session
from apps.sources.models import Problem, Source
from apps.sync.watcher import Watcher

POLL_S = 2
GREET_S = 60
RECHECK_S = 900  # The server may have lost something, such as by being restored, while nothing changed here.
AWAY_S = 30

States = dict[int, list[object]]


class Watch:
    def __init__(self, push: Push, report: Callable[[PushReport], None], *, is_joined: bool) -> None:
        self._push = push
        self._report = report
        self._is_joined = is_joined
        self._pushed: States = {}
        self._projects: object = None
        self._elsewhere: set[int] = set()
        self._greeted_at = 0.0
        self._rechecked_at = time.monotonic()

    def run(self) -> None:
        """Go on until stopped, or until the machine leaves its server."""
        link = self._push.link
        tries = link.tries
        with Runner(), Watcher():
            while not self._is_joined or joined_server():
                pause_s = POLL_S
                try:
                    self._push_changes()
                    link.tries = tries
                except (Away, TurnedDown, DatabaseError) as error:
                    if link.tries > 1:  # A laptop can be offline for days, so say it once.
                        link.tell(f"warning: the push failed, and will be tried again: {error}")
                    link.tries = 1
                    pause_s = AWAY_S
                    close_old_connections()
                except Stopped:
                    if not self._is_joined or joined_server():
                        raise
                time.sleep(pause_s)

    def _push_changes(self) -> None:
        now = time.monotonic()
        if now - self._rechecked_at > RECHECK_S:
            self._rechecked_at = now
            self._pushed = {}
            self._projects = None
            if self._is_joined:
                find_stores()
        choices = Rules().state
        states = _states(choices)
        if states == self._pushed and now - self._greeted_at < GREET_S:
            return
        with lock("push"):
            overview = self._push.greet()
            self._greeted_at = now
            projects = (choices, overview.repositories, Session.objects.aggregate(Max("pk")))
            if projects != self._projects:
                follow_choices(overview.repositories)
                self._projects = projects
            for source in own_sources():
                if states.get(source.pk) != self._pushed.get(source.pk) or overview.elsewhere != self._elsewhere:
                    self._report(self._push.source(source, overview))
            if states.keys() != self._pushed.keys():
                list(self._push.purge_dismissed(overview.sources))
            self._pushed = states
            self._elsewhere = overview.elsewhere


def _states(choices: object) -> States:
    """Return, by source, what changes whenever there is something to push."""
    states: States = defaultdict(list)
    narrowed = {"totals": Q(visibility="totals"), "private": Q(visibility="private"), "kept": Q(withheld=True)}
    ids_of = {name: Sum("pk", filter=condition) for name, condition in narrowed.items()}
    for rows in (
        Source.objects.filter(machine="").values_list("pk", "visibility", "rest_visibility"),
        Session.objects.values_list("source").annotate(Max("pk"), Sum("revision"), **ids_of),
        Entry.objects.values_list("source").annotate(Count("pk"), Sum("revision")),
        Problem.objects.open().values_list("source").annotate(Count("pk"), Max("pk")),
        Tombstone.objects.values_list("source").annotate(Max("pk")),
    ):
        for source_id, *state in rows:
            states[source_id] += [state, choices]
    return states

"""Walks routes/*.txt as each kind of person, under each visibility."""

import io
import re
import zipfile
from string import Template
from urllib.parse import urlsplit

import pytest
from django.contrib.messages import get_messages
from django.core.cache import cache
from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve
from django.views.generic import RedirectView

from apps.push.messages import VERSION, VERSION_HEADER
from apps.sessions.models import Session
from apps.sharing.changing import choose_for_project, shared_projects, withhold
from tests.access.rules import LET_IN, stated_rules
from tests.access.world import ROLES, World
from tests.support.client import Client

SHADOWED = {"admin/r/<path:content_type_id>/<path:object_id>/"}  # accounts:admin_view_on_site answers instead.
NOT_OF_A_SESSION = {
    f"classified{name}" for name in ("source", "folder", "agent", "text", "skill", "server", "rule", "revision")
} | {f"classified{name}" for name in ("clone", "subject", "module", "line")}  # The repository's own.
MARKER = re.compile(r"classified[a-z]*", re.IGNORECASE)


def all_routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + (str(each.pattern).removeprefix("^") if prefix else str(each.pattern))
        yield from all_routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


class Visitor:
    def __init__(self, world, person):
        self.world, self.person = world, person
        self.client = Client(raise_request_exception=False, headers={VERSION_HEADER: str(VERSION)})
        if person != "anonymous":
            self.client.force_login(world.people[person])
        self.cookies = self.client.cookies.output(attrs=[], header="", sep=";")

    def send(self, rule):
        """Returns the response and all the text in it, and leaves database and files as they were."""
        is_api, token = rule.path.startswith("/api/"), self.world.tokens.get(self.person)
        headers = {"Authorization": f"Bearer {token}"} if is_api and token else {"Cookie": self.cookies}
        kind = "application/json" if is_api else "application/x-www-form-urlencoded"
        with transaction.atomic():
            response = self.client.generic(rule.method, rule.path, rule.body, kind, headers=headers)
            text = text_of(response)
            transaction.set_rollback(True)
        self.client.cookies.clear()
        if rule.method not in ("GET", "OPTIONS") and response.status_code not in range(400, 500):
            self.world.restore_files()
            cache.clear()
        return response, text


def text_of(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b" ".join(name.encode() + archive.read(name) for name in archive.namelist())
    messages = map(str, get_messages(response.wsgi_request))
    return " ".join([content.decode(errors="replace"), *response.headers.values(), *messages])


def faults_of(visitor, stated, names, visibility):
    person = visitor.person
    names = names | visitor.world.own.get(person, visitor.world.own["owner"])
    rule = stated.filled(names)
    response, text = visitor.send(rule)
    status, expected = response.status_code, rule.expected(person, visibility)
    if status == 403 and expected == {404} and person not in LET_IN[rule.who]:
        # A role may be checked first, so long as something that does not exist gets the same answer.
        missing = {name: 987_654 if isinstance(value, int) else value for name, value in names.items()}
        expected = {visitor.send(stated.filled(missing))[0].status_code}
    if status not in expected:
        yield f"answers {status}, not {expected}"
    elif status == 302 and person not in LET_IN[rule.who] and not re.match("/sign-in/|/admin/login/", response.url):
        yield f"leads to {response.url}, not to sign-in"
    shown = set(MARKER.findall(text)) - set(MARKER.findall(rule.path + rule.body))
    if person == "owner" or (visibility == "team" and person != "anonymous"):
        if rule.sight == "list" and status == 200 and not shown:
            yield "shows nothing of the sources, so it proves nothing"
    elif shown or ("unlisted" in text and (visibility == "private" or person == "anonymous")):
        yield f"gives away {sorted(shown) or 'the name of a model or tool'}"


def unstated(world, rules):
    """A page or an API path tells its methods when asked with one that it lacks."""
    by_route = {}
    for stated, names in rules:
        rule = stated.filled(names | world.own["admin"])
        by_route.setdefault(resolve(urlsplit(rule.path).path).route, []).append(rule)
    yield from sorted(set(all_routes()) - set(by_route) - SHADOWED)
    admin = Visitor(world, "admin")
    for route, own in by_route.items():
        response, _ = admin.send(own[0]._replace(method="TRACE", body=""))
        allowed = set(response.headers.get("Allow", "").replace(",", " ").split()) - {"HEAD", "OPTIONS"}
        if getattr(response.resolver_match.func, "view_class", None) is RedirectView:
            continue  # It takes every method alike.
        yield from (f"{method} {route}" for method in sorted(allowed - {rule.method for rule in own}))


def test_every_route_has_a_rule(db, tmp_path):
    world = World(tmp_path)

    missing = list(unstated(world, stated_rules(world)))

    assert not missing, "These need a line in routes/*.txt:\n" + "\n".join(missing)


@pytest.mark.parametrize("visibility", ["team", "totals", "private"])
def test_every_route_keeps_its_rule_for_each_role(db, tmp_path, visibility):
    world, faults = World(tmp_path), []
    world.share(visibility)

    for visitor in (Visitor(world, person) for person in ("anonymous", *ROLES)):
        for rule, names in stated_rules(world):
            if visibility == "private" or rule.may_depend_on_visibility(visitor.person):
                case = f"{rule.method} {Template(rule.path).safe_substitute(names)} as {visitor.person}, {visibility}"
                faults += [f"{case}: {fault}" for fault in faults_of(visitor, rule, names, visibility)]

    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("choice", ["totals", "private", "withheld"])
def test_no_route_gives_away_a_session_that_is_kept_back_in_a_shared_source(db, tmp_path, choice):
    world, faults = World(tmp_path), []
    if choice == "withheld":
        for session in Session.objects.filter(source__owner=world.owner):
            withhold(session, by=world.owner)
    else:
        for each in shared_projects(world.owner):
            choose_for_project(world.owner, each.project.key, choice)
    visitor = Visitor(world, "admin")  # Who is let in wherever anyone but the owner is.

    for stated, names in stated_rules(world):
        if stated.sight != "none":
            rule = stated.filled(names | world.own["admin"])
            response, text = visitor.send(rule)
            shown = set(MARKER.findall(text)) - set(MARKER.findall(rule.path + rule.body)) - NOT_OF_A_SESSION
            is_of_a_session = re.search(r"sessions/\$(session|chat|graph|crab_session)\b", stated.path)
            if shown or (choice != "totals" and "unlisted" in text):
                faults.append(f"{rule.method} {rule.path} gives away {sorted(shown) or 'a model or tool'}")
            if response.status_code >= 500 or (is_of_a_session and response.status_code != 404):
                faults.append(f"{rule.method} {rule.path} answers {response.status_code}")

    assert not faults, "\n".join(faults)

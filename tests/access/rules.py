"""Reading routes/*.txt, which say who may use each page and API route. A route with no line there fails the test.

METHOD  WHO  SIGHT  STATUS  PATH  [BODY]

WHO     anyone; member (signed in); reviewer (or admin); admin; staff (admin, and others are sent to sign in);
        owner (of the sources, and of the comment and queues); manager (owner or admin). Others get 403.
SIGHT   read: 404 for whoever may not read the sources.   count: 404 for whoever may not even count them.
        list: their text is there for those who may read them.   write: 403 with no store to write to.
        -: the status does not depend on them.   none: it has no part in them, and is walked once, while private.
        Whatever the rule, their text must never reach someone who may not read them.
STATUS  For those who are let in.

world.py fills in each $name. A line with $configs, $config_api or $config_admin holds for every kind of config,
and a path with {this,that} for both.
"""

from itertools import product
from pathlib import Path
from string import Template
from typing import NamedTuple

from tests.access.world import ROLES

LET_IN = {
    "anyone": {"anonymous", *ROLES},
    "member": set(ROLES),
    "reviewer": {"reviewer", "admin", "owner"},
    "admin": {"admin"},
    "staff": {"admin"},
    "manager": {"admin", "owner"},
    "owner": {"owner"},
}
WHEN_HIDDEN = {
    "read": {"totals": 404, "private": 404},
    "write": {"totals": 403, "private": 403},
    "count": {"private": 404},
    **{sight: {} for sight in ("list", "-", "none")},
}


class Rule(NamedTuple):
    method: str
    who: str
    sight: str
    statuses: str
    path: str
    body: str = ""

    def filled(self, names):
        return self._replace(path=Template(self.path).substitute(names), body=Template(self.body).substitute(names))

    def may_depend_on_visibility(self, person):
        """Otherwise it is walked once, while the sources are private.

        That is where an owner has most to prove, and what only owning allows is tried under every visibility.
        """
        return self.sight != "none" and (person != "owner" or self.who in ("manager", "owner"))

    def expected(self, person, visibility):
        if person == "anonymous" and self.who != "anyone":
            return {401} if self.path.startswith("/api/") else {302}
        if self.who == "staff" and person != "admin":
            return {302}
        if person != "owner" and visibility in WHEN_HIDDEN[self.sight]:
            return {WHEN_HIDDEN[self.sight][visibility]}
        return set(map(int, self.statuses.split(","))) if person in LET_IN[self.who] else {403}


def stated_rules(world):
    """Each rule, with the names that fill it in."""
    files = sorted(Path(__file__).with_name("routes").glob("*.txt"))
    for line in "".join(file.read_text() for file in files).splitlines():
        if line and not line.startswith("#"):
            rule = Rule(*line.split(maxsplit=5))
            start, _, rest = rule.path.partition("{")
            choices, _, end = rest.partition("}")
            for choice, kind in product(choices.split(","), world.configs if "$config" in line else [{}]):
                yield rule._replace(path=start + choice + end), world.names | kind

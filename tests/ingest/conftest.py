from copy import deepcopy
from itertools import count

import pytest

from apps.ingest.adding import Addition
from apps.ingest.prepare import prepare_session
from apps.ingest.replacing import Replacement
from apps.ingest.run import ingest
from apps.sources.models import Source


class Inbox:
    """A source with no folder, which is given records."""

    def __init__(self, number):
        self.source = Source.objects.create(kind="claude-code", path=f"/nowhere/{number}", name=f"Inbox {number}")

    def add(self, *records):
        ingest(self.source, [Addition(self._prepared(record)) for record in records])

    def replace(self, *records, **options):
        ingest(self.source, [Replacement(self._prepared(record), record.native_id, **options) for record in records])

    def session(self, native_id="s"):
        return self.source.sessions.get(native_id=native_id)

    def keys(self, native_id="s"):
        return list(self.session(native_id).steps.values_list("key", flat=True))

    def _prepared(self, record):
        return prepare_session(self.source.kind, deepcopy(record))


@pytest.fixture
def new_inbox(db):
    numbers = count()
    return lambda: Inbox(next(numbers))


@pytest.fixture
def inbox(new_inbox):
    return new_inbox()

"""A store with one session, called "long", that grows between syncs."""

import shutil

from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from apps.usage.ledger import request_facts
from tests.formats.folder import Folder
from tests.support import growing
from tests.support.stores import snapshot

TURNS = 12


class LongSession:
    def __init__(self, writer, root, turns=TURNS):
        self.folder = Folder(writer, root)
        self.root = root
        self.source = self.folder.source
        self.prompts = growing.prompts(turns)
        self.save()
        self.sync()

    def save(self):
        """Writes the session with its present `prompts`. Returns the file that holds the last one."""
        return self.folder.write("long", self.prompts)

    def grow(self):
        """Writes one more turn, and returns the full paths that changed."""
        turn = len(self.prompts)
        self.prompts.append(growing.prompts(turn + 1)[turn])
        self.save()
        return {str(self.root / path) for path, _ in growing.changes(self.folder.writer.files, [turn])}

    def reword(self, old, new):
        self.prompts = [prompt.replace(old, new) for prompt in self.prompts]
        self.save()

    def sync(self):
        return self.folder.sync().session("long")

    def assert_equals_a_fresh_import(self, *, but_for_gone=False):
        """Imports a copy in the same place, since a store's path may be part of its sessions."""
        seen = _steps_now if but_for_gone else _everything
        aside = self.root.rename(self.root.with_name("aside"))
        ours = seen(self.source)
        self.source.path = str(aside)
        self.source.save(update_fields=["path"])
        shutil.copytree(aside, self.root)
        fresh = sync_source(add_source(Store(self.folder.kind, self.root))).source
        assert ours == seen(fresh)


def _steps_now(source):
    steps = source.sessions.get(replaced=False).steps.filter(gone=False).select_related("body")
    return [(step.key, step.body.content, step.body.output) for step in steps]


def _everything(source):
    session = source.sessions.get(replaced=False)
    states = [each.state for each in session.checkpoints.order_by("position")]
    return snapshot(source), [request[1:] for request in request_facts(session)], states

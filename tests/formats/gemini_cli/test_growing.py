import json
import shutil

from apps.sync.run import sync_source
from tests.formats.contract import Talk
from tests.formats.folder import write_files
from tests.formats.gemini_cli.writer import files
from tests.support import growing
from tests.support.stores import import_store, snapshot


def as_document(turns):
    [log] = files(Talk("long", growing.prompts(turns))).values()
    header, *lines = map(json.loads, log.splitlines())
    latest = {line["id"]: line for line in lines if "id" in line}
    return {"tmp/shop/chats/session-long.json": json.dumps(header | {"messages": list(latest.values())})}


def test_a_chat_that_is_one_document_can_grow(db, tmp_path):
    root = write_files(tmp_path / "store", as_document(11))
    source = import_store(root)

    write_files(root, as_document(12))
    sync_source(source)

    assert source.sessions.get().prompts == 12
    assert snapshot(source) == snapshot(import_store(shutil.copytree(root, tmp_path / "again")))

"""The only folders and addresses that a made-up request may name."""

import io
import json
import os
from itertools import count
from pathlib import Path

from tests.formats.claude_code.writer import Transcript
from tests.formats.folder import Folder
from tests.formats.writers import writer_of

FIELDS = {"folder", "path", "root", "url"}
ODD_NAMES = ("a b ", "заметки ✓", "~", "%s{0}*", "a\nb", "a\0b", "\ud800", "x" * 300, "/".join(["deep" * 50] * 25))
ODD_ENDINGS = ("?a=%zz#b", "заметки", "a b", "a\nb", "a\0b", "\ud800", "x" * 3000)
NO_ADDRESSES = ("", " ", "hooks", "[", "\0")


def fields_in(route):
    """A chat's folder is a name within its store, which the store confines."""
    return FIELDS - {"folder"} if "/chats" in route else FIELDS


class Places:
    def __init__(self, folder, receiver_url):
        self.folder, self.receiver_url, self.numbers = folder.resolve(), receiver_url, count()

    def choices(self, field):
        """What to put in a field. The folders are new each time."""
        if field == "url":
            hooks = [f"{self.receiver_url}/{ending}" for ending in ODD_ENDINGS]
            return [*NO_ADDRESSES, *hooks, f" {self.receiver_url}/hook\n"]
        top = self.folder / str(next(self.numbers))
        Folder(writer_of("crabtalk"), top / "source").write("a", ["first"])
        Transcript(top / "store").prompt("first")
        (top / "empty").mkdir()
        (top / "file").write_text("text")
        (top / "loop").symlink_to("loop")
        (top / "dangling").symlink_to("nowhere")
        made = ("source", "store", "store/projects", "empty", "empty/../empty/", "file", "loop", "dangling")
        return [f"{top}/{ending}" for ending in (*made, "missing", "no/parent", "file/below", *ODD_NAMES, "")]

    def allows(self, field, value):
        if field == "url":
            return value in NO_ADDRESSES or value.strip().startswith(f"{self.receiver_url}/")
        spelt = value.replace("\0", "?").encode(errors="replace").decode()
        return os.path.isabs(spelt) and Path(os.path.realpath(spelt)).is_relative_to(self.folder)

    def guarding(self, application):
        """Looks at each request as it was sent, and fails before the application sees one that names another place."""

        def guarded(environ, start_response):
            body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            try:
                sent = json.loads(body)
            except ValueError:
                sent = None
            for field in fields_in(environ["PATH_INFO"]) if isinstance(sent, dict) else ():
                value = sent.get(field)
                assert not isinstance(value, str) or self.allows(field, value), f"{field} reaches out: {value!r}"
            return application(environ | {"wsgi.input": io.BytesIO(body)}, start_response)

        return guarded

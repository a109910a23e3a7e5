"""What the tests of configs work with."""

import json
import re
from html.parser import HTMLParser

from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source


class Desk:
    """Stores on disk, and the API of an admin who may write to them."""

    def __init__(self, api, folder):
        self.api, self.folder = api, folder

    def add(self, kind, root, files=(), **settings):
        root = self.folder / root
        root.mkdir(parents=True, exist_ok=True)
        for path, content in dict(files).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        return self.sync(add_source(Store(kind, root), **{"writable": True} | settings))

    def sync(self, source):
        sync_source(source)
        return source

    def get(self, route, name, **query):
        [entry] = self.api.items(f"/{route}", name=name, **query)
        return entry

    def patch(self, route, entry, /, **fields):
        entry = self.get(route, entry) if isinstance(entry, str) else entry
        return self.api.call("PATCH", f"/{route}/{entry['id']}", {"revision": entry["revision"], "fields": fields})

    def create(self, route, source, name, fields, place=""):
        return self.api.call(
            "POST", f"/{route}", {"source_id": source.pk, "name": name, "fields": fields, "place": place}
        )

    def delete(self, route, name):
        entry = self.get(route, name)
        return self.api.call("DELETE", f"/{route}/{entry['id']}", revision=entry["revision"])

    def restore(self, route, entry, number):
        body = {"revision": self.api.get(f"/{route}/{entry['id']}")["revision"], "number": number}
        return self.api.call("POST", f"/{route}/{entry['id']}/restore", body)

    def preview(self, route, name, api=None, **body):
        entry = self.get(route, name)
        body = {"revision": entry["revision"]} | body
        return (api or self.api).call("POST", f"/{route}/{entry['id']}/preview", body)

    def history(self, route, entry):
        return [(each["action"], each["author"]) for each in self.api.items(f"/{route}/{entry['id']}/revisions")][::-1]

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


class Form(HTMLParser):
    """What a browser would post of a page's editor."""

    def __init__(self, client, response):
        super().__init__()
        self.client, self.response, self.text = client, response, response.content.decode()
        self.data, self.action, self.open, self.select = {}, "", None, None
        self.feed(re.search(r'<form\s+id="editor".*?</form>', self.text, re.DOTALL)[0])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "form":
            self.action = attrs["action"]
        elif tag == "input" and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs):
            self.data.setdefault(name, []).append(attrs.get("value", "on" if "checked" in attrs else ""))
        elif tag == "textarea":
            self.open, self.data[name] = name, [""]
        elif tag == "select":
            self.select = name
        elif tag == "option" and "selected" in attrs:
            self.data[self.select] = [attrs["value"]]

    def handle_data(self, text):
        if self.open:
            self.data[self.open], self.open = (
                [text.replace("\r\n", "\n").removeprefix("\n").replace("\n", "\r\n")],
                None,
            )

    def post(self, intent="review", **changes):
        typed = {name if name in self.data else f"key.{name}": value for name, value in changes.items()}
        response = self.client.post(self.action, self.data | typed | {"intent": intent})
        return response if response.status_code == 302 else Form(self.client, response)

    def write(self, **changes):
        return self.post(**changes).post("write")

"""Separate installations, as a team runs them. TRACEDESK_TEST_PUSHED_SESSIONS makes the corpora larger."""

import os
import socket
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import date
from itertools import count, cycle
from urllib.parse import urlsplit

from tests.formats.claude_code.writer import Transcript
from tests.support.desk import eventually
from tests.support.make_corpus import write_corpus

SESSIONS = int(os.environ.get("TRACEDESK_TEST_PUSHED_SESSIONS", "15"))


@contextmanager
def balancer(doomed, survivor):
    """Hands connections to the servers in turn. One is killed midway, with sessions in hand and no answer given."""
    servers, batches, last_batch = cycle([doomed, survivor]), count(), SESSIONS // 50

    def relay(source, target, watch):
        with suppress(OSError):
            while (data := source.recv(65536)) and watch(data):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.BaseRequestHandler):
        answering = True

        def handle(self):
            self.to = next(servers)
            with suppress(OSError), socket.create_connection(("127.0.0.1", urlsplit(self.to.url).port)) as server:
                threading.Thread(target=relay, args=[self.request, server, self.look], daemon=True).start()
                relay(server, self.request, lambda data: self.answering)

        def look(self, data):
            if self.to is doomed and data.startswith(b"POST") and next(batches) >= last_batch:
                self.answering = False
                threading.Timer(0.2, doomed.kill).start()
            return True

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as front:
        front.daemon_threads = True
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{front.server_address[1]}"
        front.shutdown()


def test_three_laptops_push_to_two_servers_and_one_is_killed(new_desk, postgres):
    database = postgres.new_database()
    sites = [new_desk(TRACEDESK_DATABASE_URL=database) for _ in range(2)]
    doomed, survivor = (site.serve("--no-discover") for site in sites)
    laptops, corpora = [], {}
    for seed, name in enumerate(("first", "second", "third")):
        sites[1].run("user", "add", name, "--role", "reviewer")
        laptop = new_desk(TRACEDESK_TOKEN=sites[1].run("token", "create", name).stdout.strip())
        corpora[name] = write_corpus(laptop.home / "claude", SESSIONS, seed, 0, date(2026, 10, 1))
        laptop.run("import", laptop.home / "claude")
        laptops.append(laptop)
    api = sites[1].client(survivor)

    with balancer(doomed, survivor) as url:
        pushes = [laptop.start("push", url, "--share-all") for laptop in laptops]
        assert [push.wait() for push in pushes] == [0, 0, 0], [push.log.read_text() for push in pushes]

    assert doomed.wait() == -9
    assert any("Trying again" in push.log.read_text() for push in pushes)
    for name, expected in corpora.items():
        assert api.get("/usage", params={"person": name}).json()["totals"]["tokens"] == expected["tokens"]
    calls = sum((Counter(expected["calls_by_tool"]) for expected in corpora.values()), Counter())
    assert {tool["name"]: tool["calls"] for tool in api.get("/tools?limit=500").json()["items"]} == calls
    needles = [needle for expected in corpora.values() for needle in expected["needles"]]
    for query in {needle["query"] for needle in needles}:
        hits = api.get("/search", params={"q": f'"{query}"'}).json()["items"]
        found = [api.get(f"/sessions/{hit['session_id']}").json()["native_id"] for hit in hits]
        assert sorted(found) == sorted(needle["session"] for needle in needles if needle["query"] == query), query


def test_watching_sends_each_change_and_outlasts_a_restart_of_the_server(new_desk):
    site = new_desk()
    server = site.serve("--no-discover")
    api = site.client(server)
    laptop = new_desk(TRACEDESK_TOKEN=api.headers["Authorization"].split()[1])
    transcript = Transcript(laptop.home / "claude").prompt("one")
    laptop.run("import", laptop.home / "claude")
    watch = laptop.start("push", server.url, "--watch", "--share-all")

    def prompts():
        return [session["prompts"] for session in api.get("/sessions").json()["items"]]

    eventually(lambda: prompts() == [1])
    server.kill()
    server.wait()
    transcript.prompt("two")
    eventually(lambda: "Trying again" in watch.log.read_text())
    site.serve("--no-discover", "--port", urlsplit(server.url).port)

    eventually(lambda: prompts() == [2])
    watch.terminate()
    assert watch.wait() == 0

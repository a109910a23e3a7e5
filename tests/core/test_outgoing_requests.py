"""Behind a company's proxy or certificate authority, `push` works from the system's settings or says what to set."""

import socketserver
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from apps.lib.errors import Refusal
from apps.push.client.link import Link, Stopped


class Server(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'"reached"')

    def log_message(self, *args):
        pass


class SocksProxy(socketserver.BaseRequestHandler):
    """Accepts a connection to any name, and answers in that server's place."""

    def handle(self):
        self.request.recv(1024)
        self.request.sendall(b"\x05\x00")
        self.server.asked_for = self.request.recv(1024)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        Server(self.request, self.client_address, self.server)


@contextmanager
def running(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server.server_address[1]
        server.shutdown()


def reach(url):
    return Link(url, "token", "", tell=lambda warning: None, tries=1).get("/sources", str)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_a_socks_proxy_is_used(monkeypatch):
    proxy = socketserver.TCPServer(("127.0.0.1", 0), SocksProxy)
    with running(proxy) as port:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{port}")

        assert reach("http://tracedesk.test") == "reached"
    assert b"tracedesk.test" in proxy.asked_for


class GuardedProxy(Server):
    def do_GET(self):
        self.send_error(407)

    do_CONNECT = do_GET


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_password_says_how_to_give_it(monkeypatch, scheme):
    with running(HTTPServer(("127.0.0.1", 0), GuardedProxy)) as port:
        monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{port}")

        with pytest.raises(Stopped, match="NAME:PASSWORD@HOST"):
            reach(f"{scheme}://tracedesk.test")


def test_a_proxy_that_is_away_is_named_as_the_thing_to_check(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Server) as closed:
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{closed.server_address[1]}")

    with pytest.raises(Stopped, match="A proxy is set: check HTTPS_PROXY"):
        reach("https://tracedesk.test")


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1080")

    with pytest.raises(Refusal, match="ALL_PROXY"):
        reach("http://tracedesk.test")


def test_a_companys_own_certificate_is_refused_with_advice_and_accepted_once_trusted(monkeypatch, tmp_path):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = HTTPServer(("127.0.0.1", 0), Server)
    server.socket = context.wrap_socket(server.socket, server_side=True)

    with running(server) as port:
        with pytest.raises(Stopped, match=r"certificate is not trusted.*SSL_CERT_FILE"):
            reach(f"https://127.0.0.1:{port}")

        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert reach(f"https://127.0.0.1:{port}") == "reached"

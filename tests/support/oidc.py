"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes, without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, CLIENT_SECRET = "tracedesk", "a-client-secret-that-is-long-enough-to-sign-with"


class _Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.codes[code] = asked
            answer = {"error": "access_denied"} if provider.claims is None else {"code": code}
            self.answer(302, {}, Location=f"{asked['redirect_uri']}?{urlencode({**answer, 'state': asked['state']})}")
        elif url.path == "/userinfo":
            self.answer(200, provider.claims)
        else:
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
            endpoints = {name: f"{provider.url}/{path}" for name, path in {**paths, "jwks_uri": "keys"}.items()}
            self.answer(200, {"issuer": provider.url, **endpoints})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        sent = (form["client_secret"], form["redirect_uri"], challenge.rstrip("="))
        if sent != (CLIENT_SECRET, asked.get("redirect_uri"), asked.get("code_challenge")):
            return self.answer(400, {"error": "invalid_grant"})
        claims = {"iss": provider.url, "aud": CLIENT_ID, "exp": time.time() + 600, "sub": provider.claims["sub"]}
        id_token = jwt.encode(claims | provider.token_faults, CLIENT_SECRET, "HS256")
        return self.answer(200, {"access_token": secrets.token_hex(), "id_token": id_token})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endpoints) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        provider.claims, provider.token_faults, provider.codes = None, {}, {}
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()

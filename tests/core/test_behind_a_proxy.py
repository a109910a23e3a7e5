import gzip
import re
from ipaddress import ip_network

import pytest
from django.http import HttpResponse

from apps.core.proxy import behind_proxy

PROXIED = {"X-Forwarded-For": "192.0.2.1", "Accept-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "client"),
    [
        ("", "127.0.0.1", "192.0.2.9", "127.0.0.1"),
        ("10.0.0.0/24", "192.0.2.1", "192.0.2.9", "192.0.2.1"),
        ("10.0.0.0/24", "10.0.0.1", "192.0.2.9, 192.0.2.1", "192.0.2.1"),
        ("10.0.0.0/24", "::ffff:10.0.0.1", "192.0.2.9, 192.0.2.1:4711, 10.0.0.2", "192.0.2.1"),
        ("10.0.0.0/24", "10.0.0.1", "[2001:db8::1]:4711", "2001:db8::1"),
        ("10.0.0.0/24", "10.0.0.1", "192.0.2.9, unknown", "10.0.0.1"),
        ("127.0.0.1", "", "2001:db8::1", "2001:db8::1"),
    ],
)
def test_only_a_named_proxy_is_believed(rf, settings, proxies, peer, forwarded, client):
    settings.TRUSTED_PROXIES = [ip_network(network) for network in proxies.split()]
    request = rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    behind_proxy(lambda _: HttpResponse())(request)
    assert request.META["REMOTE_ADDR"] == client


@pytest.mark.parametrize("has_proxy", [True, False])
def test_sign_in_is_throttled_by_the_real_address(client, db, settings, has_proxy):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")] if has_proxy else []

    def is_throttled(name, address):
        page = client.post("/sign-in/", {"login": name, "password": "wrong"}, headers={"X-Forwarded-For": address})
        return "Too many failed" in page.text

    assert [is_throttled(f"name{n}", "192.0.2.1") for n in range(11)] == [False] * 10 + [True]
    assert is_throttled("another", "192.0.2.2") is not has_proxy


def test_text_is_compressed_except_for_this_machine(signed_in):
    assert b"Set password" in gzip.decompress(signed_in.get("/account/", headers=PROXIED).content)
    assert "Content-Encoding" not in signed_in.get("/account/", headers={"Accept-Encoding": "gzip"})


def test_a_static_file_is_kept_for_good_only_under_its_own_version(client, db):
    url = re.search(r'"(/static/css/tokens.css\?v=\w+)"', client.get("/sign-in/").text)[1]
    current, other = client.get(url, headers=PROXIED), client.get(f"{url}0")
    assert gzip.decompress(current.getvalue()) == other.getvalue()
    assert ("immutable" in current["Cache-Control"], other["Cache-Control"]) == (True, "max-age=60, public")

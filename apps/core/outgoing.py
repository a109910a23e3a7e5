"""Requests to other servers, through this machine's proxy and with the certificates that it trusts."""

import ipaddress
import ssl
import urllib.request
from typing import Any

import httpx
import truststore

from apps.lib.errors import Refusal

PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"
PROXY_SIGN_IN = "The proxy wants a name and password. Set HTTPS_PROXY to http://NAME:PASSWORD@HOST:PORT."


def client_for(url: httpx.URL | str, **options: Any) -> httpx.Client:
    """A client for the server at this address. One on this machine is reached without a proxy."""
    certificates = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx.Client(verify=certificates, trust_env=not is_loopback(httpx.URL(url).host), **options)
    except (ValueError, httpx.InvalidURL):
        raise Refusal(
            f"The proxy in {PROXY_VARIABLES} cannot be used. Give it as http://, https:// or socks5://HOST:PORT."
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def certificate_advice(error: BaseException | None) -> str | None:
    """What to do, if a request failed because the server's certificate is not trusted. Trying again will not help."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if not isinstance(error, ssl.SSLCertVerificationError):
        return None
    return (
        f"Its certificate is not trusted ({error.verify_message}). If your company signs its own, add its authority "
        "to this system's certificates, or on Linux name the file in SSL_CERT_FILE."
    )


def proxy_advice(error: BaseException) -> str | None:
    """What to do, if the proxy would not open a connection without a sign-in."""
    if isinstance(error, httpx.ProxyError) and str(error).startswith("407"):
        return PROXY_SIGN_IN
    return None


def route_advice(url: str) -> str:
    """What to check of the proxy, when a server on another machine does not answer."""
    if is_loopback(httpx.URL(url).host):
        return ""
    if urllib.request.getproxies().keys() - {"no"}:
        return f"A proxy is set: check {PROXY_VARIABLES}, or list the server in NO_PROXY."
    return "If your network needs a proxy, set HTTPS_PROXY to http://HOST:PORT."

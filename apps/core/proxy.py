"""Where a request came from, when a proxy may stand in between."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from apps.core.middleware import Handler

Address = IPv4Address | IPv6Address


def behind_proxy(get_response: Handler) -> Handler:
    """Corrects the client's address and the scheme, for everything that reads them later."""

    def middleware(request: HttpRequest) -> HttpResponse:
        request.META["REMOTE_ADDR"] = str(_client(request))
        if settings.SECURE_SSL_REDIRECT:
            # An https address implies a proxy that ends TLS. To claim plain HTTP earns only a redirect.
            is_plain = request.META.get("HTTP_X_FORWARDED_PROTO") == "http"
            request.META["wsgi.url_scheme"] = "http" if is_plain else "https"
        return get_response(request)

    return middleware


def is_from_this_machine(request: HttpRequest) -> bool:
    """And not merely from a proxy on it."""
    is_proxied = "HTTP_X_FORWARDED_FOR" in request.META
    return not is_proxied and ip_address(request.META["REMOTE_ADDR"]).is_loopback


def _client(request: HttpRequest) -> Address:
    """Each proxy appends the address it heard from. What stands left of the first stranger may be made up."""
    address = _parse(request.META.get("REMOTE_ADDR", "")) or ip_address("127.0.0.1")  # A Unix socket has none.
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    while hops and any(address in network for network in settings.TRUSTED_PROXIES):
        if not (earlier := _parse(hops.pop())):
            break
        address = earlier
    return address


def _parse(text: str) -> Address | None:
    """Some load balancers add the port."""
    text = text.strip()
    host = text[1:].partition("]")[0] if text.startswith("[") else text.split(":")[0] if text.count(":") == 1 else text
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address

"""The address at which people reach this installation, for links made outside a request."""

from django.conf import settings

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8420


def site_url() -> str:
    last_served = settings.DATA_DIR / "last-address"
    local = last_served.read_text() if last_served.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    return settings.PUBLIC_URL or local


def remember_address(url: str) -> None:
    (settings.DATA_DIR / "last-address").write_text(url)

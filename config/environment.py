"""The TRACEDESK_* variables and the data folder. A bad value stops the program."""

import os
import secrets
import sys
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from apps.accounts.sso.options import SingleSignOn

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
MIN_SECRET_KEY_LENGTH = 50
CONNECT_TIMEOUT_S = 10
SQLITE_PRAGMAS = """
    PRAGMA page_size=8192;
    PRAGMA journal_mode=WAL;
    PRAGMA journal_size_limit=33554432;
    PRAGMA synchronous=NORMAL;
    PRAGMA cache_size=-16000;
    PRAGMA secure_delete=ON
"""  # The last one makes purged text leave the file.


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def words(name: str) -> list[str]:
    return text(name).lower().replace(",", " ").split()


def choice(name: str, default: str, *others: str) -> str:
    value = text(name).lower() or default
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name}: {value!r} should be one of {', '.join((default, *others))}.")
    return value


def whole_number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or len(value) > 9:
        raise ImproperlyConfigured(f"{name}: {value!r} should be a whole number, such as {default}.")
    return int(value)


def data_folder() -> Path:
    named = os.environ.get("TRACEDESK_HOME") or platformdirs.user_data_dir("tracedesk", appauthor=False)
    folder = Path(named).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (mode := folder.stat().st_mode & 0o777) & 0o077:
            folder.chmod(0o700)
            change = f"its mode was changed from {mode:o} to 700"
            print(f"warning: {folder} will hold transcripts, so {change}: only its owner can open it.", file=sys.stderr)
    except OSError as error:
        raise ImproperlyConfigured(f"TRACEDESK_HOME: {folder} cannot be used: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    if key := text("TRACEDESK_SECRET_KEY"):
        if len(key) < MIN_SECRET_KEY_LENGTH:
            raise ImproperlyConfigured(f"TRACEDESK_SECRET_KEY: should be {MIN_SECRET_KEY_LENGTH} characters or more.")
        return key
    path = folder / "secret-key"
    try:
        with FileLock(folder / "secret-key.lock"):
            path.touch(mode=0o600)
            if not path.stat().st_size:
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be used: {error.strerror}.") from None


def public_url() -> SplitResult | None:
    if not (url := text("TRACEDESK_URL").rstrip("/").lower()):
        return None
    parts = _web_address(url)
    if not parts or parts.path:
        raise ImproperlyConfigured(f"TRACEDESK_URL: {url!r} should look like https://tracedesk.example.com.")
    # Browsers leave the default port out of the Origin header, which has to match.
    return parts._replace(netloc=parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80"))


def prices_url() -> str:
    url = text("TRACEDESK_PRICES_URL")
    if url not in ("", "off") and not _web_address(url):
        raise ImproperlyConfigured("TRACEDESK_PRICES_URL should be `off`, or look like https://example.com/data.json.")
    return url


def trusted_proxies() -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in words("TRACEDESK_PROXIES")]
    except ValueError as error:
        raise ImproperlyConfigured(f"TRACEDESK_PROXIES: {error}. Write, say, 127.0.0.1,10.0.0.0/24.") from None


def single_sign_on() -> SingleSignOn | None:
    issuer, client_id = text("TRACEDESK_SSO_ISSUER").rstrip("/"), text("TRACEDESK_SSO_CLIENT_ID")
    if not issuer and not client_id:
        return None
    parts = _web_address(issuer)
    # TLS is what vouches for the provider's answers.
    if not parts or len(issuer) > 200 or (parts.scheme != "https" and parts.hostname not in LOOPBACK_NAMES):
        raise ImproperlyConfigured(f"TRACEDESK_SSO_ISSUER: {issuer!r} should look like https://id.example.com.")
    if not client_id:
        raise ImproperlyConfigured("TRACEDESK_SSO_CLIENT_ID: is needed when TRACEDESK_SSO_ISSUER is set.")
    _require_extra("TRACEDESK_SSO_ISSUER", "sso", "cryptography", "jwt", "requests")
    return SingleSignOn(
        issuer=issuer,
        client_id=client_id,
        client_secret=text("TRACEDESK_SSO_CLIENT_SECRET"),
        name=text("TRACEDESK_SSO_NAME") or "single sign-on",
        domains=tuple(word.removeprefix("@") for word in words("TRACEDESK_SSO_DOMAINS")),
        role=choice("TRACEDESK_SSO_ROLE", "viewer", "reviewer"),
    )


def database(folder: Path) -> dict[str, Any]:
    if url := text("TRACEDESK_DATABASE_URL"):
        return _postgres(url)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "tracedesk.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {"init_command": SQLITE_PRAGMAS, "transaction_mode": "IMMEDIATE", "timeout": 60},
    }


def _postgres(url: str) -> dict[str, Any]:
    """No message repeats the URL, which may hold a password."""
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("TRACEDESK_DATABASE_URL: should start with postgresql://, or be unset.")
    _require_extra("TRACEDESK_DATABASE_URL", "postgres", "psycopg")
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    except ValueError:
        parsed = {}
    if not parsed.get("NAME"):
        raise ImproperlyConfigured(
            "TRACEDESK_DATABASE_URL: should look like postgresql://USER:PASSWORD@HOST:5432/NAME, "
            "with punctuation in the password percent-encoded."
        )
    parsed.setdefault("OPTIONS", {}).setdefault("connect_timeout", CONNECT_TIMEOUT_S)
    return parsed


def _web_address(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        is_plain = parts.port != 0 and not (parts.query or parts.fragment or parts.username or " " in url)
    except ValueError:
        return None
    return parts if is_plain and parts.scheme in ("http", "https") and parts.hostname else None


def _require_extra(variable: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ImproperlyConfigured(f"{variable}: needs the `{extra}` extra. In the checkout: pip install '.[{extra}]'")

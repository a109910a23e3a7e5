import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment

SSO = {"TRACEDESK_SSO_ISSUER": "https://id.example.com/", "TRACEDESK_SSO_CLIENT_ID": "desk"}


@pytest.fixture
def read(monkeypatch, tmp_path):
    def read_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return {
            "url": environment.public_url(),
            "proxies": environment.trusted_proxies(),
            "sso": environment.single_sign_on(),
            "database": environment.database(tmp_path),
            "key": environment.secret_key(tmp_path),
            "rate": environment.whole_number("TRACEDESK_RATE_LIMIT", 100),
        }

    return read_all


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "https://example.com/desk"),
        ("URL", "https://example.com:port"),
        ("URL", "https://[::1"),
        ("PROXIES", "nginx"),
        ("SECRET_KEY", "hunter2"),
        ("RATE_LIMIT", "-1"),
        ("DATABASE_URL", "mysql://me:hunter2@db/desk"),
        ("DATABASE_URL", "postgresql://me:hunter2/x@db/desk"),
        ("DATABASE_URL", "postgresql://me:hunter2@db"),
        ("SSO_ISSUER", "http://id.example.com"),
        ("SSO_CLIENT_ID", ""),
        ("SSO_ROLE", "admin"),
    ],
)
def test_a_bad_value_is_refused_by_name_without_repeating_a_secret(read, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^TRACEDESK_{name}: ") as refused:
        read(**{**SSO, f"TRACEDESK_{name}": value})
    assert "hunter2" not in str(refused.value)


def test_values_are_read_as_people_write_them(read):
    found = read(**SSO, TRACEDESK_URL="https://Desk.example.com:443/", TRACEDESK_SSO_DOMAINS="@A.test, b.test")
    assert found["url"].geturl() == "https://desk.example.com"
    assert (found["sso"].issuer, found["sso"].domains) == ("https://id.example.com", ("a.test", "b.test"))


@pytest.mark.parametrize(("module", "extra"), [("psycopg", "postgres"), ("jwt", "sso")])
def test_a_missing_extra_is_named(read, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImproperlyConfigured, match=f"needs the `{extra}` extra"):
        read(**SSO, TRACEDESK_DATABASE_URL="postgresql://db/desk")


def test_a_data_folder_that_others_can_open_is_closed_with_one_warning(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("TRACEDESK_HOME", str(tmp_path))
    tmp_path.chmod(0o755)

    assert [environment.data_folder().stat().st_mode & 0o777 for _ in range(2)] == [0o700, 0o700]
    assert capsys.readouterr().err.count("changed from 755 to 700") == 1

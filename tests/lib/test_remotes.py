import pytest

from apps.lib.remotes import remote_of


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("git@github.com:acme/shop.git", "github.com/acme/shop"),
        ("github.com:acme/shop", "github.com/acme/shop"),
        ("https://GitHub.com/acme/shop/", "github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop"),
        ("git://example.com/shop.git/", "example.com/shop"),
        ("git@example.com:/srv/shop.git", "example.com/srv/shop"),
        ("git@github.com:42/shop.git", "github.com/42/shop"),
        ("https://dev:hunter2@gitlab.com/acme/web/shop.git", "gitlab.com/acme/web/shop"),
        ("https://dev:a/b@c#d@gitlab.com/acme/shop.git", "gitlab.com/acme/shop"),
        ("https://gitlab.com/acme/shop.git?private_token=hunter2", "gitlab.com/acme/shop"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("https://git.example.com/scm/web/shop.git", "git.example.com/web/shop"),
        ("ssh://git@git.example.com:7999/web/shop.git", "git.example.com/web/shop"),
        ("file:///srv/git/shop.git", "/srv/git/shop"),
        ("/home/dev/shop/.git", "/home/dev/shop"),
        ("c:\\git\\shop.git", "C:/git/shop"),
        ("../shop", ""),
        ("ext::sh -c true% /x", ""),
        ("shop", ""),
        ("https://example.com/", ""),
        ("", ""),
    ],
)
def test_a_remote_has_one_spelling(url, remote):
    assert remote_of(url) == remote
    assert remote_of(remote) == remote

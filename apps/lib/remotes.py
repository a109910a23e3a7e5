"""One spelling for a git remote, however its URL was written."""

import re

from apps.lib.paths import is_absolute, normal

MAX_LENGTH = 500
_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_HOST_AND_PATH = re.compile(r"([^/:]+)(?::\d+/|:/?|/)([^:]+)")
_SCP_HOST_AND_PATH = re.compile(r"([^/:]+)(?::/?|/)([^:]+)")  # It has no port, so `host:42/shop` names the owner 42.
_SSH_HOST = re.compile(r"^(?:alt)?ssh\.")  # Where the large hosts take ssh on port 443.
_PROTOCOL_PARTS = re.compile(r"^(?:scm|v3)/(?=.+/)|(?<=/)_git/")  # Bitbucket and Azure have these in one URL of two.


def remote_of(url: str) -> str:
    """Return a remote as `host/owner/name`, or as a full path if it is a folder. Empty if it is neither.

    No user, password, port or query is left in it. Given its own result, it returns that.
    """
    url = re.sub(r"^file://(/(?=\w:))?", "", url.strip())
    remote = normal(url) if is_absolute(url) else _on_a_host(url)
    remote = remote.rstrip("/").removesuffix(".git").rstrip("/")
    if "/" not in remote or remote.startswith(".") or not remote.isprintable() or len(remote) > MAX_LENGTH:
        return ""
    return remote


def _on_a_host(url: str) -> str:
    address = _SCHEME.sub("", url).rpartition("@")[2]
    address = re.split("[?#]", address)[0]
    pattern = _HOST_AND_PATH if _SCHEME.match(url) else _SCP_HOST_AND_PATH
    parts = pattern.fullmatch(address)
    if not parts:
        return ""
    host = _SSH_HOST.sub("", parts[1].lower())
    return f"{host}/{_PROTOCOL_PARTS.sub('', parts[2])}"

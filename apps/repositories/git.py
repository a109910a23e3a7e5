"""Running git so that it starts no program that a repository's config names, asks nothing and fetches nothing unasked.

Callers keep to plumbing commands, which read no work tree and so run no filter.
"""

import codecs
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from apps.lib.errors import Refusal
from apps.lib.text import first_line, safe_text

TIME_LIMIT_S = 600
PROTOCOLS = ("https", "http", "ssh", "git", "file")

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.bigFileThreshold=1m",  # A larger file counts as binary.
    "gc.autoDetach=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
    "log.showSignature=false",
    "safe.directory=*",  # That check guards against configured commands, and we run none.
)
_VARIABLES = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
# Of git's variables, only those pass that say how this account reaches a host. Others could name another repository.
_FOR_CONNECTING = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_", "GIT_PROXY_", "GIT_HTTP_", "GIT_EXEC_PATH")


class GitError(Refusal):
    """Git failed. The message is its reason, in lower case and without a full stop."""


def run(
    folder: Path,
    *words: str,
    given: Iterable[str] = (),
    online: bool = False,
    upwards: bool = False,
    limit_s: int | None = None,
) -> str:
    """Run git in a repository's folder, with the `given` lines as its input, and return what it printed.

    Only with `online` may it connect to anything. With `upwards` the folder may be anywhere inside the repository.
    """
    with _output(folder, words, given, online=online, upwards=upwards, limit_s=limit_s) as output:
        return output.read().decode(errors="replace")


def lines(folder: Path, *words: str, given: Iterable[str] = ()) -> Iterator[str]:
    """Do the same for output that may not fit in memory."""
    with _output(folder, words, given, online=False, upwards=False) as output:
        for line in output:
            yield line.decode(errors="replace").removesuffix("\n")


def answer(folder: Path, *words: str, upwards: bool = False) -> str:
    """Ask something that git answers with a failure if there is nothing to say. The answer is then empty."""
    try:
        return run(folder, *words, upwards=upwards).strip()
    except GitError:
        return ""


def unquoted(path: str) -> str:
    """Read a path that git has put in quotes, as it does where a character needs an escape."""
    if not path.startswith('"'):
        return path
    return codecs.escape_decode(path[1:-1].encode())[0].decode(errors="replace")


@contextmanager
def _output(
    folder: Path, words: Sequence[str], given: Iterable[str], *, online: bool, upwards: bool, limit_s: int | None = None
) -> Iterator[IO[bytes]]:
    command = ["git", "--no-pager", "-C", str(folder)]
    for setting in _SETTINGS:
        command += ["-c", setting]
    environment = _environment(online)
    if not upwards:
        environment["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    with tempfile.TemporaryFile() as output:
        _wait_for(
            [*command, *words], environment, "".join(f"{line}\n" for line in given), output, limit_s or TIME_LIMIT_S
        )
        output.seek(0)
        yield output


def _environment(online: bool) -> dict[str, str]:
    environment = {}
    for name, value in os.environ.items():
        if not name.startswith("GIT_") or name.startswith(_FOR_CONNECTING):
            environment[name] = value
    allowed = ":".join(PROTOCOLS) if online else "none"
    return environment | _VARIABLES | {"GIT_ALLOW_PROTOCOL": allowed}


def _wait_for(command: list[str], environment: dict[str, str], given: str, output: IO[bytes], limit_s: int) -> None:
    try:
        # In a session of its own, ssh has no terminal to ask on.
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise GitError("git is not installed on this machine") from None
    with process:
        try:
            _, errors = process.communicate(given.encode(), limit_s)
        except subprocess.TimeoutExpired:
            raise GitError(f"git did not finish within {limit_s} seconds") from None
        finally:
            _stop(process)
    if process.returncode:
        raise GitError(_reason(errors.decode(errors="replace")) or f"git ended with status {process.returncode}")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End git and the helpers that it started, if it is still running."""
    if process.poll() is not None:
        return
    if os.name == "posix":
        os.killpg(process.pid, signal.SIGTERM)
    else:
        process.kill()


def _reason(errors: str) -> str:
    """Return the first line that says what went wrong. Later ones are advice, or follow from it."""
    if "terminal prompts disabled" in errors:
        return "the host asks for credentials, and git has none for it in the server’s account"
    for line in errors.splitlines():
        if line.strip() and not line.lower().startswith(("warning:", "hint:", "@", "from ")):
            return first_line(safe_text(line.removeprefix("fatal: ").removeprefix("error: ")), 300).rstrip(".")
    return ""

"""The command that resumes a session in its agent.

A person pastes it into a shell, and its parts come from a file that someone else may have written. Where a part is not
safe in every shell, there is no command.
"""

import re
import shlex

from apps.lib.secrets.values import MASK
from apps.sessions.models import Session
from apps.sources.models import ALIAS_PREFIX

_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}")  # It needs no quotes, and cannot be taken for an option.
_WINDOWS_FOLDER = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")  # PowerShell ends a string at any of these.


def resume_command(session: Session) -> str | None:
    if session.is_subagent or session.parent_native_id or session.archived or session.replaced:
        return None
    if session.native_id.startswith(ALIAS_PREFIX) or not _PLAIN_ID.fullmatch(session.native_id):
        return None
    words = session.source.format.resume_with(session.path, session.facts)
    if not words:
        return None
    return _in_folder(session.cwd, f"{words} {session.native_id}")


def is_for_powershell(session: Session) -> bool:
    return bool(_WINDOWS_FOLDER.match(session.cwd))


def _in_folder(folder: str, command: str) -> str | None:
    if not folder.isprintable() or MASK in folder:
        return None
    if _WINDOWS_FOLDER.match(folder):
        quoted = _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", folder)
        return f"Set-Location -LiteralPath '{quoted}'; if ($?) {{ {command} }}"
    if not folder.startswith("/"):
        return command
    if "\\" in folder:  # In fish it is an escape even between single quotes.
        return None
    return f"cd {shlex.quote(folder)} && {command}"

"""Starting an agent, or making a call, without the checks that would ask a person first."""

import re
from itertools import pairwise
from typing import Any

from apps.lib.shell import Command

_SWITCH = re.compile(r"--(?:dangerously-(?:skip|bypass|allow)-[a-z-]+|yolo|allow-all-tools|trust-all-tools)")
_SETTING = re.compile(r"--permission-mode=bypassPermissions|(?:--sandbox|-s)=danger-full-access|--approval-mode=yolo")
_TAKE_TEXT = {"echo", "printf", "grep", "egrep", "rg", "ag", "sed", "awk", "git", "gh", "pgrep", "pkill", "test"}


def switches_permissions_off(command: Command) -> bool:
    if command.program in _TAKE_TEXT or "--help" in command.words:
        return False
    settings = [*command.words, *(f"{option}={value}" for option, value in pairwise(command.words))]
    return any(map(_SWITCH.fullmatch, command.words)) or any(map(_SETTING.fullmatch, settings))


def leaves_sandbox(arguments: Any) -> bool:
    """Whether a shell call's own arguments switch its sandbox off."""
    return isinstance(arguments, dict) and arguments.get("dangerouslyDisableSandbox") is True

"""The user service that keeps a joined machine pushing: a systemd unit, a launchd agent or a Windows task."""

import getpass
import json
import os
import plistlib
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from django.conf import settings

from apps.lib.errors import Refusal
from apps.push.client.joined import write_privately

NAME = "tracedesk"
RESTART_S = 300
TIMEOUT_S = 30
# A service starts without the shell's variables. These may hold passwords, so they go in a private file.
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_VARIABLES = (*_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR", "TRACEDESK_DATABASE_URL")


@dataclass(frozen=True, slots=True)
class Service:
    label: str
    path: Path
    content: bytes
    start: Sequence[Sequence[str]]
    stop: Sequence[Sequence[str]]
    check: Sequence[str]  # Succeeds while it is running, or on Windows while it is registered.


def install_service() -> Service:
    """Install and start it, in the place of an earlier one."""
    service = this_service()
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    write_privately(Path(settings.DATA_DIR, "service.json"), json.dumps(variables).encode())
    remove_service()
    try:
        service.path.parent.mkdir(parents=True, exist_ok=True)
        service.path.write_bytes(service.content)
    except OSError as error:
        raise Refusal(f"{service.path} cannot be written: {error.strerror}.") from None
    for command in service.start:
        if fault := _fault_of(command):
            raise Refusal(f"`{' '.join(command)}` failed: {fault}")
    return service


def remove_service() -> bool:
    """Stop and remove it, and return whether there was one."""
    service = this_service()
    if not service.path.exists():
        return False
    for command in service.stop:
        _fault_of(command)  # It may never have started.
    service.path.unlink()
    return True


def service_state() -> str:
    service = this_service()
    if not service.path.exists():
        return "not installed"
    if _fault_of(service.check):
        return f"installed as {service.label}, and not running"
    return f"set up as {service.label}"


def this_service() -> Service:
    builders: dict[str, Callable[[Sequence[str]], Service]] = {"darwin": launchd_agent, "win32": windows_task}
    command = [sys.executable, "-P", str(settings.BASE_DIR / "config" / "service.py"), str(settings.DATA_DIR)]
    return builders.get(sys.platform, systemd_unit)(command)


def systemd_unit(command: Sequence[str]) -> Service:
    quoted = " ".join(json.dumps(word, ensure_ascii=False) for word in command).replace("%", "%%").replace("$", "$$")
    lines = [
        *("[Unit]", "Description=Tracedesk: push shared sessions to the team server", ""),
        *("[Service]", f"ExecStart={quoted}", "Restart=on-failure", f"RestartSec={RESTART_S}", "Nice=10", ""),
        *("[Install]", "WantedBy=default.target", ""),
    ]
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    unit = f"{NAME}.service"
    systemctl = ("systemctl", "--user")
    return Service(
        "a systemd user service",
        folder / unit,
        "\n".join(lines).encode(),
        start=[(*systemctl, "daemon-reload"), (*systemctl, "enable", "--now", unit)],
        stop=[(*systemctl, "disable", "--now", unit)],
        check=(*systemctl, "is-active", unit),
    )


def launchd_agent(command: Sequence[str]) -> Service:
    label = f"local.{NAME}"
    agent = {
        "Label": label,
        "ProgramArguments": list(command),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RESTART_S,
        "ProcessType": "Background",
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    domain = f"gui/{os.getuid()}"
    return Service(
        "a launchd agent",
        path,
        plistlib.dumps(agent),
        start=[("launchctl", "bootstrap", domain, str(path))],
        stop=[("launchctl", "bootout", f"{domain}/{label}")],
        check=("launchctl", "print", f"{domain}/{label}"),
    )


def windows_task(command: Sequence[str]) -> Service:
    windowless = Path(command[0]).with_name("pythonw.exe")
    user = escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()])))
    task = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT{RESTART_S // 60}M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author"><Exec>
    <Command>{escape(str(windowless) if windowless.exists() else command[0])}</Command>
    <Arguments>{escape(subprocess.list2cmdline(command[1:]))}</Arguments>
  </Exec></Actions>
</Task>
"""
    path = Path(settings.DATA_DIR, "task.xml")
    return Service(
        "a Windows task",
        path,
        task.encode("utf-16"),
        start=[("schtasks", "/Create", "/F", "/TN", NAME, "/XML", str(path)), ("schtasks", "/Run", "/TN", NAME)],
        stop=[("schtasks", "/End", "/TN", NAME), ("schtasks", "/Delete", "/F", "/TN", NAME)],
        check=("schtasks", "/Query", "/TN", NAME),
    )


def _fault_of(command: Sequence[str]) -> str:
    """Run a command, and return what went wrong, or "" if nothing did."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_S
        )
    except FileNotFoundError:
        return f"{command[0]} is not installed."
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode:
        return " ".join(done.stderr.split()) or f"exit status {done.returncode}"
    return ""

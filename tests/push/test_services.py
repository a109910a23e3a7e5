import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from apps.lib.errors import Refusal
from apps.push.client import service

COMMAND = [sys.executable, "-P", "/opt/trace desk/service.py", '/home/é/100% "$HOME" <a&b>']


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit_and_reads_its_command_as_it_is(tmp_path):
    unit = tmp_path / "tracedesk.service"
    unit.write_bytes(service.systemd_unit(COMMAND).content)
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}

    done = subprocess.run(["systemd-analyze", "--user", "verify", unit], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert r'"/home/é/100% \"\$\$HOME\" <a&b>"' in done.stdout  # The dollar sign is halved when it is run.


def test_the_launchd_agent_is_a_property_list_with_the_command():
    agent = plistlib.loads(service.launchd_agent(COMMAND).content)

    assert (agent["ProgramArguments"], agent["RunAtLoad"]) == (COMMAND, True)


def test_the_windows_task_is_xml_with_the_command_and_no_time_limit():
    task = ElementTree.fromstring(service.windows_task(COMMAND).content)

    assert task.findtext(".//{*}Arguments") == subprocess.list2cmdline(COMMAND[1:])
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"


def test_a_system_without_a_service_manager_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    with pytest.raises(Refusal, match="systemctl is not installed"):
        service.install_service()

    assert "not running" in service.service_state()

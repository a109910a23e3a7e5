"""Jobs for the tests. Each notes its runs in a file, which other processes can read."""

import os
import signal
import time
from datetime import timedelta

from django.conf import settings

from apps.jobs.job import job
from apps.jobs.runner import check_stop


def note(text):
    with (settings.DATA_DIR / "runs").open("a") as file:
        print(text, file=file)


def runs():
    return (settings.DATA_DIR / "runs").read_text().splitlines()


def switch(name):
    return settings.DATA_DIR / name


@job("Counting")
def count(number):
    note(f"count {number}")
    if switch("broken").exists():
        raise ValueError("the merger with ghp_secret")


@job("Ticking", every=timedelta(hours=1))
def tick():
    note("tick")


@job("Dawdling")
def dawdle():
    note("begun")
    while not switch("go").exists():
        check_stop()
        time.sleep(0.01)
    note("ended")


@job("Crashing")
def crash():
    note("crash")
    os.kill(os.getpid(), signal.SIGKILL)

"""Runs a script in a process of its own, forked from one that has imported the libraries already.

Importing them is two thirds of a command's start. None of them has read the settings, so each process has its own.
"""

import multiprocessing
import os
import runpy
import sys

LIBRARIES = (
    *("django.contrib.admin", "django.db.backends.postgresql.base", "django.db.migrations.executor", "django.test"),
    *("filelock", "genai_prices.data", "httpx", "pydantic.main", "pydantic.fields", "ruamel.yaml"),
    *("waitress", "watchfiles"),
    *("apps.core.markdown", "apps.stores.registry", "config.cli"),
)
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([*LIBRARIES, __name__])


class Forked(_CONTEXT.Process):
    """Answers to the same names as a `subprocess.Popen`. Its output is added to the two files."""

    def __init__(self, script, arguments, env, stdout, stderr):
        super().__init__(target=_run, args=[str(script), arguments, env, stdout, stderr])
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self):
        self.join()
        return self.exitcode


def _run(script, arguments, env, *outputs):
    os.environ.clear()
    os.environ.update(env)
    sys.dont_write_bytecode = False  # As in a new interpreter with this `env`. Or each would compile the apps again.
    for number, path in enumerate(outputs, start=1):
        with open(path, "ab") as output:
            os.dup2(output.fileno(), number)
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")

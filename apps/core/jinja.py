"""The environment of Django's Jinja2 backend, which renders the templates in templates/jinja2."""

from typing import Any

from jinja2 import Environment


def environment(**options: Any) -> Environment:
    return Environment(**options)

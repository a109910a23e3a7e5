"""What a page repeats fifty times or more is a Jinja macro, which renders faster than a Django template."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import jinja2
from django.conf import settings
from django.utils.safestring import SafeString


class Macros:
    """The macros of one template, with the functions that it uses, each as a filter and by name."""

    def __init__(self, template: str, functions: Mapping[str, Callable[..., Any]]) -> None:
        self._module = cache(lambda: _load(template, functions))

    def __getitem__(self, name: str) -> Callable[..., SafeString]:
        return lambda *values: SafeString(getattr(self._module(), name)(*values))


def _load(template: str, functions: Mapping[str, Callable[..., Any]]) -> Any:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(settings.BASE_DIR / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(functions)
    environment.globals.update(functions)
    return environment.get_template(template).module

"""The environment of Django's Jinja2 backend, which renders the templates in templates/jinja2.

Only what a page repeats fifty times belongs there, since Jinja renders it several times as fast as Django does.
"""

from typing import Any

from django.template.defaultfilters import capfirst, filesizeformat
from django.urls import reverse
from jinja2 import Environment, StrictUndefined

from apps.core.templatetags import formats, frame


def environment(**options: Any) -> Environment:
    options.update(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja = Environment(**options)
    jinja.filters.update(formats.register.filters, capfirst=capfirst, filesizeformat=filesizeformat)
    jinja.globals.update(icon=frame.icon, reverse=reverse)
    return jinja

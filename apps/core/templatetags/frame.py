"""The page frame: icons, and slots through which several apps add their parts to one page."""

from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.template import Context, Engine, Template, TemplateDoesNotExist
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

register = template.Library()

_ICONS = {
    "alert": "M8 2.2 14.3 13.3H1.7zM8 6.5v3.2M8 11.4v.1",
    "chats": "M2.5 3h11v8h-6l-3 2.5V11h-2z",
    "check": "m3 8.5 3.2 3.2L13 4.8",
    "chevron": "m6 3.5 4.5 4.5L6 12.5",
    "close": "m4 4 8 8M12 4l-8 8",
    "code": "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
    "comment": "M2.5 3h11v8h-6l-3 2.5V11h-2zM5.5 7h5",
    "configs": "M2 4.5h6M11 4.5h3M2 11.5h3M8 11.5h6M9.5 3v3M6.5 10v3",
    "denied": "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M3.8 12.2l8.4-8.4",
    "down": "m4 6 4 4 4-4",
    "download": "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
    "files": "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
    "findings": "M3.5 14V2.5M3.5 3h9l-2 3 2 3h-9",
    "link": "m6.5 9.5 3-3M7 4.5l1-1a3 3 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3 3 0 0 1 3.5 8l1-1",
    "menu": "M2.5 4h11M2.5 8h11M2.5 12h11",
    "minus": "M3 8h10",
    "overview": "M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v3M10.5 2v3",
    "person": "M8 8a2.75 2.75 0 1 0 0-5.5A2.75 2.75 0 0 0 8 8M2.8 14a5.3 4.5 0 0 1 10.4 0",
    "plus": "M8 3v10M3 8h10",
    "review": "M3 2.5h10v11H3zM5.5 8l1.8 1.8 3.2-3.6",
    "search": "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9M10.5 10.5 14 14",
    "sessions": "M2.5 4h11M2.5 8h8M2.5 12h9.5",
    "settings": "M8 1.8l5.4 3.1v6.2L8 14.2l-5.4-3.1V4.9zM8 10a2 2 0 1 0 0-4 2 2 0 0 0 0 4",
    "tools": "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
    "usage": "M3.5 13.5V8M8 13.5v-11M12.5 13.5V6",
}


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>', _ICONS[name])


@register.simple_tag(takes_context=True)
def include_jinja(context: Context, name: str, **values: Any) -> SafeString:
    """Include a template of templates/jinja2, with this one's variables and the given ones."""
    variables: dict[Any, Any] = context.flatten()
    return mark_safe(render_to_string(name, variables | values, using="jinja2"))


@register.simple_tag(takes_context=True)
def slot(context: Context, name: str) -> SafeString:
    """Render `templates/APP/slots/NAME.html` of every app that has one, lowest app first."""
    with context.push():  # As with an include, the variables that a part sets stay out of the page.
        return mark_safe("".join(part.nodelist.render(context) for part in _slot_templates(name)))


@cache
def _slot_templates(name: str) -> list[Template]:
    parts = []
    for app in settings.INSTALLED_APPS:
        try:
            parts.append(Engine.get_default().get_template(f"{app.removeprefix('apps.')}/slots/{name}.html"))
        except TemplateDoesNotExist:
            continue
    if not parts:
        raise TemplateDoesNotExist(f"*/slots/{name}.html")
    return parts


@register.inclusion_tag("core/_rail_link.html", takes_context=True)
def rail_link(context: Context, route: str, label: str, also: str = "", but: str = "", **extras: str) -> dict[Any, Any]:
    """Link to a section. `also` and `but` list path prefixes that are in it and are not."""
    url = reverse(route)
    path = context["request"].path
    prefixes = also.split() if url == "/" else [url, *also.split()]
    is_within = path == url or path.startswith(tuple(prefixes))
    is_current = is_within and not path.startswith(tuple(but.split()))
    return context.flatten() | {"link": {"url": url, "label": label, "is_current": is_current, **extras}}

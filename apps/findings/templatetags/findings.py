from django import template

register = template.Library()


@register.filter
def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")

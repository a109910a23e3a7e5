from django import template

from apps.usage.forks import kin_of

register = template.Library()
register.simple_tag(kin_of)

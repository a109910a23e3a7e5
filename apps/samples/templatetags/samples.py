from django import template

from apps.samples.loading import sample_sources

register = template.Library()


@register.simple_tag
def samples_are_loaded() -> bool:
    return sample_sources().exists()

from django import template

from apps.traces import markup

register = template.Library()
register.filter("request_cells", markup.request_cells)
register.filter("request_in_words", markup.request_in_words)
register.filter("span_name", markup.span_name)
register.filter("token_stack", markup.token_stack)
register.simple_tag(markup.span_mark)

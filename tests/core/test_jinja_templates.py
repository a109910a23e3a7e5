from pathlib import Path

import pytest
from django.conf import settings
from django.template import Context, Template, engines
from jinja2 import UndefinedError, meta


def test_every_one_compiles_and_imports_only_those_that_exist():
    jinja = engines["jinja2"].env
    names = jinja.list_templates()
    assert "sessions/steps/kinds.jinja" in names
    for name in names:
        jinja.get_template(name)
        source = Path(settings.BASE_DIR, "templates", "jinja2", name).read_text(encoding="utf-8")
        assert set(meta.find_referenced_templates(jinja.parse(source))) <= set(names), name


def test_an_included_one_reads_the_page_s_variables_and_escapes_them():
    page = Template('{% include_jinja "sessions/options.jinja" %}')
    menu = {"value": "<b>", "choices": {"<b>": "A & B"}}
    assert page.render(Context({"menu": menu})).strip() == '<option value="&lt;b&gt;" selected>A &amp; B</option>'


def test_a_missing_variable_is_an_error():
    with pytest.raises(UndefinedError):
        Template('{% include_jinja "sessions/lines_changed.jinja" added=1 %}').render(Context())

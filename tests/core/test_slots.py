import re
from collections import Counter
from pathlib import Path

import pytest
from django.template import Context, Template, TemplateDoesNotExist

ROOT = Path(__file__).parents[2]


def test_every_slot_is_filled_by_several_apps_and_every_part_has_its_slot():
    templates = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("apps/**/*.html")]
    slots = {name for path in templates for name in re.findall(r'{% slot "(\w+)"', path.read_text("utf-8"))}
    fillers = Counter(path.stem for path in templates if path.parent.name == "slots")

    assert slots == set(fillers)
    assert [name for name in slots if fillers[name] == 1] == [], "Use an include where there is only one part."


def test_a_mistyped_slot_is_an_error():
    with pytest.raises(TemplateDoesNotExist, match="sesion_head"):
        Template('{% slot "sesion_head" %}').render(Context())

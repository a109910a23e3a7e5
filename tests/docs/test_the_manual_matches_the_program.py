import re
from pathlib import Path

from django.core.management import get_commands, load_command_class

from apps.stores.registry import FORMATS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        for inner in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from options_of(inner)


def test_the_commands_page_lists_exactly_the_commands_and_their_options():
    rows = re.findall(r"^\| `(\w+)[^|]*\|([^|]*)\|", text_of("docs/commands.md"), re.MULTILINE)
    commands = {name: load_command_class(app, name) for name, app in get_commands().items() if app.startswith("apps.")}
    actual = {
        name: {option for option in options_of(command.create_parser("tracedesk", name)) if option.startswith("--")}
        - {"--help", *command.suppressed_base_arguments}
        for name, command in commands.items()
    }

    assert {name: set(re.findall(r"`(.+?)`", options)) for name, options in rows} == actual


def test_every_variable_is_described():
    source = "".join(
        path.read_text(encoding="utf-8") for name in ("apps", "config") for path in ROOT.glob(f"{name}/**/*.py")
    )
    described = text_of("docs/deployment.md") + text_of("docs/commands.md")

    assert set(re.findall(r"TRACEDESK_[A-Z_]*[A-Z]\b", source)) == set(
        re.findall(r"TRACEDESK_[A-Z_]*[A-Z]\b", described)
    )


def test_the_table_of_stores_names_only_kinds_that_exist():
    kinds = re.findall(r"^\| `([\w-]+)` \|", text_of("docs/sources.md"), re.MULTILINE)

    assert kinds
    assert set(kinds) <= set(FORMATS)


def test_links_lead_somewhere_and_every_page_is_linked():
    targets = {
        (page.parent / link).resolve()
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    }

    def has_linked_folder(page):
        return page.parent in targets and page.parent != ROOT / "docs"

    assert [target for target in targets if not target.exists()] == []
    assert [page for page in PAGES[1:] if page not in targets and not has_linked_folder(page)] == []

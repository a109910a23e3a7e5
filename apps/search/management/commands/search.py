import json
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from django.conf import settings
from rich.console import Console
from rich.text import Text

from apps.accounts.models import User
from apps.core.commands import TracedeskCommand
from apps.lib.errors import Invalid, NotFound
from apps.search.query import Query, parse
from apps.search.results import Order, Results, search
from apps.search.schemas import SHORTENED, SearchOut
from apps.search.snippets import Marked, Snippet


class Command(TracedeskCommand):
    help = "Search every session."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("query", nargs="+", help="as in the search box; quote it whole if it has a -word or phrase")
        parser.add_argument("--user", metavar="NAME", help="see what this person sees (default: first admin)")
        parser.add_argument("--limit", type=int, default=20, help="the most sessions to print (default: 20)")
        parser.add_argument("--sort", choices=["best", "newest"], default="best")
        parser.add_argument("--json", action="store_true", help="print what GET /search answers")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["limit"] < 1:
            raise Invalid("--limit", "Must be 1 or more.")
        query = parse(" ".join(options["query"]))
        results = _whole_page(_searcher(options["user"]), query, options["limit"], options["sort"])
        if options["json"]:
            self.stdout.write(json.dumps(SearchOut.from_orm(results).model_dump(mode="json"), indent=2))
            return
        self._print(results)
        if results.shortened:
            self.tell(SHORTENED)
        if results.next:
            self.tell("There are more. Raise --limit to see them.")
        elif not results.items and not results.others:
            self.tell("Nothing found.")

    def _print(self, results: Results) -> None:
        console = Console(force_terminal=self.stdout.isatty(), soft_wrap=True)
        blocks = [_block(other.title, other.snippet.url, [other.snippet]) for other in results.others]
        for group in results.items:
            session = group.session
            facts = [
                session.source.owner,
                session.project,
                f"{session.active_at:%Y-%m-%d}",
                settings.PUBLIC_URL + group.url,
            ]
            blocks.append(_block(group.title, " · ".join(map(str, filter(None, facts))), group.snippets))
        if blocks:
            with console.capture() as captured:
                console.print(Text("\n\n").join(blocks))
            self.stdout.write(captured.get())


def _searcher(name: str | None) -> User:
    """Before anyone has an account, an unsaved person sees what the team may read."""
    if name is None:
        return User.objects.filter(role="admin", is_active=True).order_by("pk").first() or User(pk=0)
    if person := User.objects.filter(username__iexact=name).first():
        return person
    raise NotFound(f"Nobody is named {name}.")


def _whole_page(user: User, query: Query, limit: int, order: Order) -> Results:
    """A terminal can wait, so this reads on where the time limit cut a page short."""
    results = search(user, query, limit=limit, order=order)
    while results.partial:
        more = search(user, query, limit=limit - len(results.items), cursor=results.next, order=order)
        items = [*results.items, *more.items]
        results = replace(more, items=items, others=results.others, total=more.total if more.next else len(items))
    return results


def _block(title: Marked, facts: str, snippets: list[Snippet]) -> Text:
    lines = [Text.assemble(_styled(title), style="bold"), Text(facts, style="dim")]
    lines += [Text.assemble((f"  {snippet.label}: ", "dim"), _styled(snippet)) for snippet in snippets]
    return Text("\n").join(lines)


def _styled(text: Marked) -> Text:
    return Text.assemble(*((piece, "reverse" if is_marked else "") for piece, is_marked in text.pieces))

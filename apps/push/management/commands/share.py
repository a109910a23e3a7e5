from typing import Any

from django.core.management import CommandParser

from apps.lib.errors import Invalid
from apps.push.client import choosing, wording
from apps.push.client.asking import ask_what_to_share
from apps.push.client.rules import Rules
from apps.push.client.stores import own_sources, projects_here
from apps.push.client.terminal import PushingCommand
from apps.sources.models import Visibility


class Command(PushingCommand):
    help = "Let the team read a project of this machine. With no argument, asks which."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("folders", nargs="*", metavar="FOLDER", help="a project's folder, or one that holds several")
        add("--totals", action="store_true", help="share only these projects' tokens, cost and times")
        add("--all", action="store_true", help="every project, new ones too, but for those made private")
        add("--team-repositories", action="store_true", help="every project that the team has too")
        add("--configs", action="store_true", help="your personal instruction files and configs")
        add("--session", action="append", default=[], metavar="ID", help="stop withholding this session")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["totals"] and (not options["folders"] or options["all"] or options["team_repositories"]):
            raise Invalid("--totals", "It goes with the folders of the projects, and with no rule for new ones.")
        self.read_stores(find_new=not own_sources())
        if not any(options[name] for name in ("folders", "all", "team_repositories", "configs", "session")):
            ask_what_to_share(self)
        self.choose_folders(options["folders"], Visibility.TOTALS if options["totals"] else Visibility.TEAM)
        self.withhold_sessions(options["session"], withheld=False)
        if options["all"]:
            choosing.share_all()
            self._mention_private()
        if options["team_repositories"]:
            choosing.share_team_repositories()
        if options["configs"]:
            choosing.share_configs(True)
        self.push_choices()

    def _mention_private(self) -> None:
        rules = Rules()
        private = [each for each in projects_here() if rules.choice_for_project(each) == Visibility.PRIVATE]
        if private:
            self.tell(f"Still private, as you chose: {wording.names_of(private)}. Name a folder to share one.")

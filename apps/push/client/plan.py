"""What one push does with a source: what it sends, and what it takes back."""

from collections.abc import Iterator, Set

from apps.configs.scan import UNIT as CONFIG_UNIT
from apps.projects.choices import whereabouts_of
from apps.push import messages
from apps.push.client.configs import alias_of_config
from apps.push.client.identity import Sender
from apps.push.client.listing import Listed, alias_of_session, list_sessions
from apps.push.client.rules import Rules
from apps.push.models import Sent
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest, widest
from apps.stores.registry import PROJECT


class Plan:
    def __init__(
        self, sender: Sender, source: Source, rules: Rules, held: messages.Holdings, elsewhere: Set[int]
    ) -> None:
        self.source = source
        self.held = held
        self._sender = sender
        self._rules = rules
        self.listing = list_sessions(sender, source, rules)
        self.shared = [each for each in self.listing if each.offered != Visibility.PRIVATE]
        self._of_configs = rules.allowance_of_configs(source)
        entries = source.config_entries.order_by("pk")
        self._configs = {entry: rules.allowance_of_config(entry, source, self._of_configs) for entry in entries}
        self.configs = [entry for entry, allowance in self._configs.items() if allowance.offered == Visibility.TEAM]
        self.withdrawal = messages.Withdrawal(purged=self._purged(), configs=self._withdrawn_configs())
        self.withdrawal.elsewhere = self._private_among(elsewhere)
        self._remaining = list(self._narrow_held())

    @property
    def changed(self) -> list[Listed]:
        """The shared sessions that the server lacks, or has in another state."""
        wanted = [each for each in self.shared if each.alias not in self.held.purged_sessions]
        marks = {alias: held.mark for alias, held in self.held.sessions.items()}
        return [each for each in wanted if marks.get(each.alias) != each.mark]

    @property
    def left_shared(self) -> int:
        """Count the sessions that the server shares from an earlier choice, which nothing has replaced."""
        unchosen = [each for each in self.listing if each.offered != each.allowance.limit and not each.parent_alias]
        held = [self.held.sessions.get(each.alias) for each in unchosen]
        return sum(each.offered != Visibility.PRIVATE for each in held if each)

    def offer(self) -> messages.Offer:
        """Describe the source, which is as wide as the widest thing that the server will have of it."""
        source = self.source
        problems = self._problems()
        levels = [Visibility.PRIVATE, *self._remaining, *(each.offered for each in self.shared)]
        if self.configs or problems or self.held.configs.keys() - self.withdrawal.configs:
            levels.append(Visibility.TEAM)
        visibility = narrowest(widest(*levels), source.visibility)
        if visibility == Visibility.TEAM:
            return messages.Offer(source.kind, "team", source.path, source.name, problems)
        return messages.Offer(source.kind, "totals" if visibility == Visibility.TOTALS else "private")

    def _narrow_held(self) -> Iterator[str]:
        """Withdraw the sessions that the server has too much of, and yield how widely it keeps each."""
        listed = {each.alias: each for each in self.listing}
        for alias, held in self.held.sessions.items():
            if alias in self.withdrawal.purged:
                continue
            if alias in listed:
                limit = listed[alias].allowance.limit
            elif held.where:
                limit = self._rules.allowance(held.where, self.source.visibility).limit
            else:
                limit = self.source.visibility
            if narrowest(held.offered, limit) != held.offered:
                (self.withdrawal.totals if limit == Visibility.TOTALS else self.withdrawal.private).add(alias)
            if alias in listed or held.where or held.offered != Visibility.TEAM:  # Else it goes with its parent.
                yield narrowest(held.offered, limit)

    def _private_among(self, identities: Set[int]) -> dict[str, int]:
        """Find those of another machine's sessions that were made private here without ever being pushed."""
        private = {}
        for each in self.listing:
            session = each.session
            if session.identity and session.identity in identities and each.alias not in self.held.sessions:
                chosen = self._rules.choice_at(whereabouts_of(session, self.source.path))
                if session.withheld or chosen == Visibility.PRIVATE:
                    private[each.alias] = session.identity
        return private

    def _purged(self) -> set[str]:
        """Find the sessions that were purged here and that the server still has. Those that only expired stay."""
        tombstones = self.source.tombstones.filter(expired_at=None, made_at__isnull=False)
        native_ids = tombstones.values_list("native_id", flat=True)
        aliases = {alias_of_session(self._sender, self.source, native_id) for native_id in native_ids}
        aliases.update(
            Sent.objects.filter(source=self.source, native_id__in=native_ids).values_list("alias", flat=True)
        )
        aliases -= {each.alias for each in self.listing}
        return (aliases & self.held.sessions.keys()) - self.held.purged_sessions

    def _withdrawn_configs(self) -> set[str]:
        if self._of_configs.limit != Visibility.TEAM:
            return set(self.held.configs)
        narrowed = [entry for entry, allowance in self._configs.items() if allowance.limit != Visibility.TEAM]
        return {alias_of_config(self._sender, self.source, entry) for entry in narrowed} & self.held.configs.keys()

    def _problems(self) -> list[messages.Problem]:
        """List the problems of what is shared with its text. Any other file's name may be a private project's."""
        shared = {each.session.unit for each in self.listing if each.offered == Visibility.TEAM}
        kept_back = {each.session.unit for each in self.listing if each.offered != Visibility.TEAM}
        is_whole = self._rules.shares_everything and self.source.visibility == Visibility.TEAM and not kept_back
        has_configs = self._of_configs.offered == Visibility.TEAM
        problems = []
        for row in self.source.problems.open().order_by("pk").values_list(*messages.Problem.__struct_fields__):
            problem = messages.Problem(*row)
            if problem.unit.startswith(CONFIG_UNIT):
                may_leave = has_configs and (is_whole or self.source.kind == PROJECT)
            else:
                may_leave = is_whole or (problem.unit in shared and problem.unit not in kept_back)
            if may_leave:
                problems.append(problem)
        return problems[: messages.MAX_PROBLEMS]

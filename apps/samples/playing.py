"""Playing scripts. Every figure comes from a generator seeded by the script's title, so each load is the same."""

import base64
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle, islice

import msgspec

from apps.samples.history import Commit, Committer, History
from apps.samples.shop import Shop
from apps.samples.story_files import STORIES, TestRunner, story
from apps.stores.records import Tokens
from apps.stores.sampling.played import Call, PlayedSession, Round, Turn, moment, stable_id
from apps.stores.sampling.scripts import Beat, Script

CHARACTERS_PER_TOKEN = 3
TOKENS_PER_SECOND = 55
COMPACTED_CONTEXT = 14_000
OPENED_BEFORE = timedelta(days=60)
TRACKER_FAULTS = ("429 Too Many Requests: 10 searches a minute are allowed", "502 Bad Gateway from the search index")


def with_secret(text: str) -> str:
    """Fill in a made-up key in a vendor's shape, put together here so that no scanner finds one in the repository."""
    return text.replace("{secret}", f"sk_test_{stable_id('secret').hex}")


def play(scripts: Sequence[tuple[str, Script]], now: datetime) -> tuple[dict[str, list[PlayedSession]], History]:
    """Play scripts, each for a kind of store. All are played oldest first, since they work on the same files."""
    stage = Stage(now)
    sessions = defaultdict(list)
    for kind, script in sorted(scripts, key=lambda each: (-each[1].days_ago, each[1].at, -each[1].minutes_ago)):
        start = moment(now, script.days_ago, script.at) if script.at else now - timedelta(minutes=script.minutes_ago)
        sessions[kind].append(Player(stage, script, start, script.title).play())
    return sessions, stage.history


class Stage:
    """What lasts from one session to the next."""

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.shop = Shop()
        self.history = History([Commit("Open the web shop", now - OPENED_BEFORE, dict(self.shop.files))])
        self._runner = story("test_runner", TestRunner)
        self._routines = {False: cycle(self._runner.before), True: cycle(self._runner.after)}
        self._runs: Counter[str] = Counter()

    def test_run(self, part: str, days_ago: int) -> Script:
        self._runs[part] += 1
        routine = next(self._routines[days_ago < self._runner.changed_days_ago])
        passed = 9 + stable_id(part).int % 30 + self._runs[part]
        text = msgspec.json.encode([Beat(user="Run the {part} tests and report any failure."), *routine]).decode()
        for name, value in {"part": part, "passed": passed, "dots": "." * passed}.items():
            text = text.replace(f"{{{name}}}", str(value))
        beats = msgspec.json.decode(text, type=list[Beat])
        title = f"Run the {part} tests"
        return Script(title=title, agent="test-runner", model=self._runner.model, context=9_000, beats=beats)


class Player:
    def __init__(self, stage: Stage, script: Script, start: datetime, seed: str) -> None:
        self._stage = stage
        self._script = script
        self._seed = seed
        self._random = random.Random(seed)
        self._session = PlayedSession(script, stable_id(seed))
        self._clock = start + timedelta(seconds=self._random.uniform(0.5, 2))
        self._cached = 0
        self._fresh = script.context or self._random.randint(38_000, 78_000)
        self._round = Round(start)
        self._committer = Committer(stage.history, stage.shop, script)

    def play(self) -> PlayedSession:
        for beat in self._script.beats:
            self._play(beat)
        self._end_round()
        self._committer.finish(self._session.ended_at, self._stage.now)
        return self._session

    def _play(self, beat: Beat) -> None:
        if not beat.parallel and (self._round.calls or beat.user):
            self._end_round()
        if beat.user:
            self._start_turn(beat)
        turn = self._session.turns[-1]
        turn.lesson += beat.lesson
        turn.stop += beat.stop
        self._round.steer += beat.steer
        self._round.summary += beat.compact
        self._round.thinking += beat.think
        self._round.text += beat.say.strip()
        for fault in islice(cycle(TRACKER_FAULTS), beat.retries):
            self._round.calls.append(replace(self._search(beat), output=fault, failed=True))
            self._end_round()
        self._round.calls.extend(self._calls(beat))
        for remark in beat.again:
            self._end_round()
            self._round.text = remark
            self._round.calls.extend(self._calls(beat))

    def _start_turn(self, beat: Beat) -> None:
        if self._session.turns:
            self._clock += timedelta(seconds=self._random.uniform(25, 140))
        self._fresh += len(beat.user) // CHARACTERS_PER_TOKEN
        picture = (STORIES / beat.picture).read_bytes() if beat.picture else b""
        self._session.turns.append(Turn(self._clock, beat.user.strip(), base64.b64encode(picture).decode()))

    def _calls(self, beat: Beat) -> Iterator[Call]:
        shop = self._stage.shop
        yield from map(shop.read, beat.read)
        if beat.grep:
            yield shop.grep(beat.grep)
        if beat.edit:
            self._committer.uncommitted.add(beat.edit)
            yield shop.edit(beat.edit, beat.old, beat.new)
        if beat.commit:
            yield self._committer.commit(beat.commit, self._clock)
        if beat.pull:
            yield self._committer.open_pull(beat.pull)
        if beat.run:
            yield Call(
                "run", {"command": beat.run}, _output(beat), beat.seconds or 0.7, beat.fails, refusal=beat.refused
            )
        if beat.ask:
            options = [{"label": label, "description": meaning} for label, meaning in beat.options.items()]
            yield Call("ask", {"questions": [{"question": beat.ask, "options": options}]}, beat.out, beat.seconds)
        if beat.plan:
            yield Call("plan", {"plan": beat.plan}, "User has approved your plan.", beat.seconds)
        if beat.sql:
            yield Call("run_query", {"sql": beat.sql.strip()}, _output(beat), beat.seconds or 38, server="warehouse")
        if beat.tracker:
            yield self._search(beat)
        if beat.skill:
            yield Call("skill", {"skill": beat.skill}, f"Loaded the skill {beat.skill}", 0.05)
        script = self._stage.test_run(beat.test, self._script.days_ago) if beat.test else beat.delegate
        if script:
            arguments = {"description": script.title, "subagent_type": script.agent, "prompt": script.beats[0].user}
            yield Call("delegate", arguments, "", 0, subagent=PlayedSession(script, self._session.id))

    def _search(self, beat: Beat) -> Call:
        return Call("search_issues", {"query": beat.tracker}, _output(beat), 1.1, server="tracker")

    def _end_round(self) -> None:
        current = self._round
        if not (current.text or current.calls):
            return
        said = f"{current.thinking}{current.text}{[call.arguments for call in current.calls]}"
        current.tokens = self._spend(len(said) // CHARACTERS_PER_TOKEN + self._random.randint(30, 160))
        waited = self._random.uniform(0.8, 2.4) + current.tokens.output / TOKENS_PER_SECOND
        current.at = self._clock + timedelta(seconds=waited)
        for call in current.calls:
            self._finish(call, current.at)
        self._session.turns[-1].rounds.append(current)
        self._clock = current.ended_at
        self._round = Round(self._clock)

    def _spend(self, output: int) -> Tokens:
        cached = 0 if self._round.summary else self._cached
        fresh = COMPACTED_CONTEXT if self._round.summary else self._fresh
        self._cached = cached + fresh
        self._fresh = output
        if not self._script.cached:
            return Tokens(cached + fresh, output, 0, 0)
        return Tokens(self._random.randint(3, 12), output, cached, fresh)

    def _finish(self, call: Call, at: datetime) -> None:
        call.id = f"{self._random.getrandbits(80):020x}"
        call.seconds *= self._random.uniform(0.8, 1.25)
        if call.subagent:
            call.subagent = Player(self._stage, call.subagent.script, at, f"{self._seed} {call.id}").play()
            call.output = call.subagent.turns[-1].rounds[-1].text
            call.seconds = (call.subagent.ended_at - at).total_seconds() + 0.2
        self._fresh += min(len(call.output), 6_000) // CHARACTERS_PER_TOKEN + 40


def _output(beat: Beat) -> str:
    if not beat.lines:
        return with_secret(beat.out.rstrip())
    lines = islice(cycle(beat.out.splitlines()), beat.lines)
    return "\n".join(line.replace("{n}", str(number)) for number, line in enumerate(lines, 1001))

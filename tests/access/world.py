"""A team with something of every kind, all made while the owner's sources were open to everyone.

Each piece of their text holds a word that starts with "classified", and that says where it came from.
"""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

from apps.accounts.credentials import create_link_secret, create_token, token_of
from apps.accounts.people import add_user
from apps.chats import editing
from apps.configs.models import Entry
from apps.findings import changing, merging, watching
from apps.findings.examining import examine_sessions
from apps.findings.models import Occurrence
from apps.findings.rules.changing import add_rule
from apps.outcomes.jobs import refresh_outcomes
from apps.outcomes.team_commands import add_check_command
from apps.projects.changing import rename_project
from apps.repositories.adding import add_repository
from apps.repositories.jobs import read_and_link
from apps.reviews import comments, handover, queues, saved_filters, scoring
from apps.reviews.models import Notification
from apps.sources.managing import change_source
from apps.sources.models import Source
from apps.stores.formats.arc_llama.chats import Message
from apps.sync.run import sync_source
from apps.usage.repricing import set_price
from apps.writeback.new_stores import create_store
from tests.formats.claude_code.writer import START, Transcript
from tests.formats.tinyagents import writer
from tests.support.api import Api
from tests.support.git import Clone, code, commits, writes
from tests.support.samples import sample_path
from tests.support.stores import append, import_store

MODEL, TOOL = "unlisted-model", "mcp__unlisted__tool"  # Totals name these, unless their source is private.
ROLES = {"viewer": "viewer", "reviewer": "reviewer", "admin": "admin", "owner": "reviewer"}
CONFIGS = {
    "agent": ("/agents", "agents", "agents/agent"),
    "skill": ("/skills", "skills", "skills/skill"),
    "mcp-server": ("/mcp-servers", "mcp-servers", "mcp/mcpserver"),
    "instructions": ("/configs/instructions", "instructions", "configs/instructionfile"),
    "settings": ("/configs/settings", "daemon-settings", "configs/settingsfile"),
}
CWD = "/home/dev/classifiedproject"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "R0lGODlhAQABAAAAADs="}}


def _stamps_in(folder):
    """Each path with the time of its last change, which is None for a folder. Several times quicker than `rglob`."""
    for entry in os.scandir(folder):
        yield entry.path, None if entry.is_dir() else entry.stat().st_mtime_ns
        if entry.is_dir():
            yield from _stamps_in(entry.path)


class World:
    def __init__(self, folder):
        self.folder, self.hidden = folder, folder / "classifiedfolder"
        self.people = {name: add_user(name, role) for name, role in ROLES.items()}
        self.owner, self.bystander = self.people["owner"], add_user("bystander", "reviewer")
        self.tokens = {name: create_token(person) for name, person in self.people.items()}
        self.names = {
            "person": self.bystander.pk,
            "other_token": token_of(create_token(self.bystander)).pk,
            "link": create_link_secret(self.bystander),
            "folder": self.hidden,
            "new_folder": folder / "new",
            "alias": "a" * 32,
            "day": START.date(),
            "days": f"from={START.date() - timedelta(days=3)}&to={START.date() + timedelta(days=3)}",
        }
        Transcript(folder / "open", "open").prompt("Fix the rounding").call("Bash", {"command": "make"})
        self.open_session = import_store(folder / "open").sessions.get()
        Source.objects.update(sample=True)  # So that asking for the sample data has nothing to load.
        self._add_claude_code()
        self._add_other_stores()
        self._add_written_stores()
        self._add_repository()
        self._add_reviews()
        self._add_findings()
        self.names["project_change"] = rename_project(self.people["admin"], "classifiedproject", "classifiedname").pk
        self.names["check_command"] = add_check_command(self.people["admin"], "cat rounding.py", "lint").pk
        self.names["risk_rule"] = add_rule(self.people["admin"], "Deploying", "./deploy.sh").id
        refresh_outcomes.drain()
        set_price(self.people["admin"], "small-1", input=1, output=2)
        self.configs = [self._config(kind, *routes) for kind, routes in CONFIGS.items()]
        self.own = {name: self._own(name) for name in ROLES}
        self._stamps = dict(_stamps_in(folder))
        self._files = {path: Path(path).read_bytes() for path, stamp in self._stamps.items() if stamp is not None}

    def share(self, visibility):
        for source in Source.objects.filter(owner=self.owner):
            change_source(source, by=self.owner, visibility=visibility)

    def restore_files(self):
        stamps = dict(_stamps_in(self.folder))
        for path in sorted(stamps.keys() - self._stamps.keys(), reverse=True):
            os.rmdir(path) if stamps[path] is None else os.unlink(path)
        for path, content in self._files.items():
            if stamps.get(path) != (modified := self._stamps[path]):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                Path(path).write_bytes(content)
                os.utime(path, ns=(modified, modified))

    def _add(self, root, kind):
        source = import_store(root, kind, owner=self.owner, writable=True)
        change_source(source, by=self.owner, name="classifiedsource")
        return source

    def _add_claude_code(self):
        root = self.hidden / ".claude"
        append(root / "agents/a.md", "---\nname: classifiedagent\ndescription: rounding classifiedtext\n---\nGo.\n")
        append(root / "skills/classifiedskill/SKILL.md", "---\nname: classifiedskill\ndescription: rounding\n---\n")
        append(self.hidden / ".claude.json", json.dumps({"mcpServers": {"classifiedserver": {"command": "serve"}}}))
        self._write(root / "CLAUDE.md", "rounding classifiedrule\n", START - timedelta(days=2))
        main = self.transcript = Transcript(root, "classifiedid", cwd=CWD, model=MODEL)
        main.prompt([{"type": "text", "text": "rounding classifiedprompt"}, IMAGE], gitBranch="classifiedbranch")
        main.call("Bash", {"command": "cat rounding.py classifiedcommand"}, "rounding classifiederror", failed=True)
        main.call(TOOL, {}).call("Skill", {"skill": "classifiedskill"})
        for name in ("rounding.py", "classifiedfile.py"):
            main.call("Edit", {"file_path": f"{CWD}/{name}", "old_string": "a", "new_string": "classifiededit"})
        append(main.path, "{classifieddamage\n")
        main.reply("rounding classifiedreply")
        for name, days in (("before", -1), ("after", 1)):
            Transcript(root, name, cwd=CWD, start=START + timedelta(days=days)).prompt("classifiedtitle").reply("Ok")
        source = self._add(root, "claude-code")
        self._write(root / "CLAUDE.md", "rounding classifiedrevision\n", START)
        self._write(root / "agents/a.md", (root / "agents/a.md").read_text() + "On.\n", START)
        sync_source(source)
        self.session = source.sessions.get(native_id="classifiedid")
        keys = {kind: quote(self.session.steps.filter(kind=kind)[0].key, safe="") for kind in ("prompt", "call")}
        self.names |= keys | {"source": source.pk, "session": self.session.pk, "problem": source.problems.get().pk}
        self.names |= {"instructions": Entry.objects.get(kind="instructions").pk, "open_session": self.open_session.pk}

    def _add_other_stores(self):
        said = [writer.user("rounding classifiedstate"), writer.assistant("classifiedanswer")]
        lines = writer.line("c1", said[:1]), writer.line("c2", said, "c1")
        graphs = self._add(writer.write_lines(self.hidden / "graphs/t.jsonl", *lines).parent, "tinyagents")
        crab = self._add(shutil.copytree(sample_path("crabtalk/typical/store"), self.hidden / "crab"), "crabtalk")
        crab.sessions.filter(native_id="crab_user_2").update(agent="classifiedagent", title="classifiedtitle")
        self.names["crab_session"] = crab.sessions.get(native_id="crab_user_1").pk
        self.names |= {"graphs": graphs.pk, "graph": graphs.sessions.get().pk, "crab": crab.pk}

    def _add_written_stores(self):
        for name, kind in (("chats", "arc-llama"), ("turns", "tinycortex"), ("snapshots", "vtcode")):
            source = create_store(self.people["admin"], kind, str(self.hidden / name), "team")
            change_source(source, by=None, owner=self.owner, name="classifiedsource")
            self.names[name] = source.pk
        turn = {"native_id": "s1", "role": "user", "content": "rounding classifiedturn"}
        Api(self.owner).call("POST", f"/sources/{self.names['turns']}/turns", turn)
        chats, said = Source.objects.get(kind="arc-llama"), [Message("user", "rounding classifiedmessage")]
        made = editing.create(chats, None, "classifiedchat", said, "classifiedshelf").run(self.owner)
        self.names |= {"chat": chats.sessions.get().pk, "change": made.change_id}

    def _add_repository(self):
        clone = Clone(self.hidden / "classifiedclone", "git@git.example.com:acme/shop.git")
        talk = Transcript(self.hidden / ".claude", "shipped", cwd=CWD).prompt("classifiedrequest")
        writes(talk, "classifiedmodule.py", code("classifiedline"))
        sha = commits(talk, clone, "classifiedsubject (#7)", {"classifiedmodule.py": code("classifiedline")})
        talk.call("Bash", {"command": "git commit"}, "[main fedcba9] classifiedlost")
        talk.call("Bash", {"command": "gh pr create -t classifiedpull"}, "https://git.example.com/acme/shop/pull/7")
        sync_source(self.session.source)
        repository = add_repository(str(clone.folder), by=None, owner=self.owner)
        read_and_link(repository)
        self.names |= {"repository": repository.pk, "commit": sha, "open_clone": Clone(self.folder / "clone").folder}

    def _add_reviews(self):
        owner, session, reviewers = self.owner, self.session, ["reviewer", "admin", "owner"]
        body = "rounding classifiedcomment " + " ".join(f"@{name}" for name in ROLES)
        comment = comments.start_thread(session, body, by=owner, step_key=session.steps[0].key)
        comments.reply(comment.thread, body, by=self.bystander)
        comments.assign_thread(comment.thread, "admin", by=owner)
        handover.assign([session], "reviewer", by=owner)
        handover.change_tags([session], add=["classifiedtag"], by=owner)
        queue = queues.create_queue(
            "classifiedqueue", by=owner, query="branch=classifiedbranch", reviewers=reviewers, reviews_per_session=3
        )
        for name in reviewers:
            scoring.save_review(queue.items.get(), by=self.people[name], note="classifieddraft")
        mixed = queues.create_queue("Mixed", [session, self.open_session], by=owner)
        answers = {question.key: "Yes" for question in mixed.rubric.questions}
        item = mixed.items.get(session=session)
        scoring.save_review(item, by=owner, state="submitted", answers=answers, note="classifiednote")
        shared = saved_filters.save_filter("Failing", "failing=true", by=owner, shared=True)
        self.names |= {"comment": comment.pk, "thread": comment.thread_id, "filter": shared.pk}
        self.names |= {"queue": queue.pk, "mixed_queue": mixed.pk}

    def _add_findings(self):
        programs = ("classifiedfirst", "classifiedsecond", "classifiedthird")
        for number in range(3):
            talk = Transcript(self.hidden / ".claude", f"failing{number}", cwd=CWD).prompt("classifiedtask")
            for program in programs:
                talk.call("Bash", {"command": program}, f"bash: {program}: command not found", failed=True)
        sync_source(self.session.source)
        examine_sessions.drain()
        finding, part, other = (Occurrence.objects.filter(title__contains=each)[0].finding for each in programs)
        merging.merge(part, finding, by=self.owner)
        comment = changing.add_comment(finding, "classifiedremark", by=self.owner)
        watch = watching.create_watch("classifiedwatch", "classifiedtask", by=self.owner)
        self.names |= {"finding": finding.pk, "merged_finding": part.pk, "other_finding": other.pk}
        self.names |= {"finding_comment": comment.pk, "watch": watch.pk}

    def _config(self, kind, pages, api, admin):
        entry = Entry.objects.filter(kind=kind).earliest("pk")
        routes = {"configs": pages, "config_api": f"/api/v1/{api}", "config_admin": f"/admin/{admin}"}
        return routes | {"entry": entry.pk, "entry_source": entry.source_id, "revision": entry.revision}

    def _own(self, name):
        notification = Notification.objects.filter(person=self.people[name]).latest("pk")
        return {"own_token": token_of(self.tokens[name]).pk, "notification": notification.pk}

    def _write(self, path, text, at):
        path.write_text(text)
        os.utime(path, (at.timestamp(), at.timestamp()))

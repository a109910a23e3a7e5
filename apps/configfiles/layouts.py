"""The layouts that several agents share: a file of text or keys, a table of entries, and folders of Markdown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from apps.configfiles import front_matter
from apps.configfiles.data import Fields, Unparsable, dig, dotted
from apps.configfiles.draft import Draft, syntax_of
from apps.configfiles.entries import Found, Layout, Place
from apps.configfiles.folders import Folders
from apps.configfiles.spans import newline_of, retext, with_lf
from apps.configfiles.syntax import verified
from apps.lib.errors import Invalid

SKILL_FILE = "SKILL.md"
MAX_AGENT_DEPTH = 5


class TextFile(Layout):
    """A file of instructions."""

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        yield Found(place, path, path, (), {place.dialect.body: with_lf(draft.text(path))})

    def handle(self, found: Found) -> str:
        return found.dialect.replaces or found.name

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        store_text(draft, found.path, fields.get(found.dialect.body, ""))


class Table(Layout):
    """A table of a TOML or JSON file, with an entry under each key."""

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found | Unparsable]:
        members = dig(draft.data(path), place.table)
        if not isinstance(members, dict | None):
            raise Unparsable(f"{dotted(place.table)} is not a table")
        for name, fields in (members or {}).items():
            if isinstance(fields, dict):
                yield Found(place, name, path, (*place.table, name), fields)
            else:
                yield Unparsable(f"{dotted((*place.table, name))!r} is not a table", path=path)

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        return Found(place, name, place.path, (*place.table, name), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        members = dig(draft.data(wanted.path), wanted.place.table)
        if not isinstance(members, dict | None):
            raise Invalid("place", f"In {wanted.path}, {wanted.place.table[-1]} is not a table.")
        return wanted.name in (members or {})

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        return replace(found, name=name, at=(*found.place.table, name))

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        if self.holds_name and "name" in found.fields:
            super().rename(draft, found, renamed)
        syntax = syntax_of(found.path)
        before = draft.text(found.path)
        expected = syntax.parse(before)
        members = dig(expected, found.place.table)
        members[renamed.name] = members.pop(found.name)
        after = syntax.rename(before, (*found.place.table, found.name), renamed.name)
        draft.write(found.path, verified(syntax, after, expected, found.at))


class Documents(Layout):
    """Markdown files with front matter, an entry each."""

    holds_name = True

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        draft.write(found.path, front_matter.edit(draft.text(found.path), found.dialect.body, fields))


class AgentFolder(Documents):
    """`NAME.md` in a folder and those below it."""

    ending = ".md"

    def files(self, folders: Folders, place: Place) -> list[str]:
        paths: list[str] = []
        for folder in folders.below(place.path, MAX_AGENT_DEPTH, through_links=False):
            paths += folders.children(folder, folders=False, ending=self.ending)
        return paths

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        text = draft.text(path)
        if front_matter.is_in(text):  # Notes may lie among agents.
            fields = front_matter.parse(text, place.dialect.body)
            yield Found(place, name_in(fields), path, (), fields)

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        return Found(place, name, f"{place.path}/{name}{self.ending}", (), {})


class SkillFolders(Documents):
    """`NAME/SKILL.md`, beside any other files of the skill. The agent knows a skill by its folder."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return [f"{folder}/{SKILL_FILE}" for folder in folders.children(place.path, folders=True)]

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        fields = front_matter.parse(front_matter.added_to(draft.text(path)), "body")
        yield Found(place, name_in(fields, default=PurePosixPath(path).parent.name), path, (), fields)

    def handle(self, found: Found) -> str:
        return found.folder.name

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        return Found(place, name, f"{place.path}/{name}/{SKILL_FILE}", (), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        if not leaving:
            return draft.folders.exists(wanted.path)
        return wanted.path != leaving.path and draft.folders.exists(str(wanted.folder))

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        if found.fields:
            return fields
        # An empty list needs brackets, which strict readers refuse.
        return {key: value for key, value in fields.items() if value not in ([], {})}

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        if str(found.folder) == found.place.path or found.dialect.check_name(name):
            return replace(found, name=name)
        return replace(found, name=name, path=f"{found.folder.with_name(name)}/{SKILL_FILE}")

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        super().rename(draft, found, renamed)
        if renamed.path == found.path:
            return
        if draft.folders.link_target(str(found.folder)):
            raise Invalid("name", "This skill is a link to a shared copy. Rename it where that copy is.")
        draft.arrange("move", str(found.folder), found.folder.name.encode(), renamed.folder.name.encode())

    def link_of(self, draft: Draft, found: Found) -> str:
        folder = str(found.folder)
        if folder != found.place.path and draft.folders.link_target(folder):
            return folder
        return super().link_of(draft, found)

    def remove(self, draft: Draft, found: Found) -> None:
        """Delete the skill's file or link. Its other files stay."""
        super().remove(draft, found)
        if not self.link_of(draft, found):
            draft.arrange("folder", str(found.folder), b"", None)


class NamedSkills(SkillFolders):
    """For an agent that knows a skill by the name in its file, and also reads one that lies in the top folder."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return [*super().files(folders, place), f"{place.path}/{SKILL_FILE}"]

    def handle(self, found: Found) -> str:
        return found.name


def name_in(fields: Fields, default: str = "") -> str:
    name = fields.get("name")
    if name in (None, ""):
        name = default
    if name == "" or isinstance(name, dict | list):
        raise Unparsable("it has no name")
    return str(name)


def store_text(draft: Draft, path: str, new: str) -> None:
    old = draft.text(path)
    draft.write(path, retext(old, new, newline_of(old)))

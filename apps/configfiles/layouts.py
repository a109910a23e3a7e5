"""The layouts that several agents share: a file of text or keys, a table of entries, and folders of Markdown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from apps.configfiles import front_matter
from apps.configfiles.data import Fields, Unparsable, dig, dotted
from apps.configfiles.draft import Draft, syntax_of
from apps.configfiles.entries import Found, Layout, Place
from apps.configfiles.folders import Folders
from apps.configfiles.spans import newline_of, retext
from apps.configfiles.syntax import verified
from apps.lib.errors import Invalid

SKILL_FILE = "SKILL.md"
MAX_AGENT_DEPTH = 5


class TextFile(Layout):
    """A file of instructions."""

    has_names = False

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return draft.content(place.path) is None

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        yield Found(place, path, path, (), {place.dialect.body: with_lf(draft.text(path) or "")})

    def handle(self, found: Found) -> str:
        return found.place.dialect.replaces or found.name

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        store_text(draft, found.path, fields.get(found.place.dialect.body, ""))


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

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        draft.assign(found.path, found.at, fields)

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        return replace(found, name=name, at=(*found.place.table, name))

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        if self.holds_name and "name" in found.fields:
            super().rename(draft, found, renamed)
        syntax = syntax_of(found.path)
        before = draft.text(found.path) or ""
        expected = syntax.parse(before)
        members = dig(expected, found.place.table)
        members[renamed.name] = members.pop(found.name)
        after = syntax.rename(before, (*found.place.table, found.name), renamed.name)
        draft.write(found.path, verified(syntax, after, expected, found.at))

    def link_of(self, draft: Draft, found: Found) -> str:
        return ""

    def remove(self, draft: Draft, found: Found) -> None:
        draft.assign(found.path, found.at, None)


class Documents(Layout):
    """Markdown files with front matter, an entry each."""

    holds_name = True

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        body = found.place.dialect.body
        text = draft.text(found.path) or ""
        if not front_matter.is_in(text):
            text = front_matter.EMPTY.replace("\n", newline_of(text)) + text
        draft.write(found.path, front_matter.edit(text, body, fields | {body: with_lf(fields.get(body, ""))}))


class AgentFolder(Documents):
    """`NAME.md` in a folder and those below it."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return files_below(folders, place.path, ".md")

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        text = draft.text(path) or ""
        if front_matter.is_in(text):  # Notes may lie among agents.
            fields = front_matter.parse(text, place.dialect.body)
            yield Found(place, name_in(fields), path, (), fields)

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        return Found(place, name, f"{place.path}/{name}.md", (), {})


class SkillFolders(Documents):
    """`NAME/SKILL.md`, beside any other files of the skill. The agent knows a skill by its folder."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return [f"{folder}/{SKILL_FILE}" for folder in folders.children(place.path, folders=True)]

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        text = draft.text(path) or ""
        fields = front_matter.parse(text if front_matter.is_in(text) else front_matter.EMPTY + text, "body")
        yield Found(place, name_in(fields, default=folder_of(path).name), path, (), fields)

    def handle(self, found: Found) -> str:
        return folder_of(found.path).name

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        return Found(place, name, f"{place.path}/{name}/{SKILL_FILE}", (), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        if not leaving:
            return draft.folders.exists(wanted.path)
        return wanted.path != leaving.path and draft.folders.exists(str(folder_of(wanted.path)))

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        if found.fields:
            return fields
        # An empty list needs brackets, which strict readers refuse.
        return {key: value for key, value in fields.items() if value not in ([], {})}

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        folder = folder_of(found.path)
        if str(folder) == found.place.path or found.place.dialect.check_name(name):
            return replace(found, name=name)
        return replace(found, name=name, path=f"{folder.with_name(name)}/{SKILL_FILE}")

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        super().rename(draft, found, renamed)
        if renamed.path == found.path:
            return
        folder = folder_of(found.path)
        if draft.folders.link_target(str(folder)):
            raise Invalid("name", "This skill is a link to a shared copy. Rename it where that copy is.")
        draft.arrange("move", str(folder), folder.name.encode(), folder_of(renamed.path).name.encode())

    def link_of(self, draft: Draft, found: Found) -> str:
        folder = str(folder_of(found.path))
        if folder != found.place.path and draft.folders.link_target(folder):
            return folder
        return super().link_of(draft, found)

    def remove(self, draft: Draft, found: Found) -> None:
        """The skill's other files stay."""
        super().remove(draft, found)
        if not self.link_of(draft, found):
            draft.arrange("folder", str(folder_of(found.path)), b"", None)


def files_below(folders: Folders, top: str, ending: str) -> list[str]:
    paths = []
    for folder in folders.below(top, MAX_AGENT_DEPTH, through_links=False):
        paths += [path for path in folders.children(folder, folders=False) if path.endswith(ending)]
    return paths


def folder_of(path: str) -> PurePosixPath:
    return PurePosixPath(path).parent


def name_in(fields: Fields, default: str = "") -> str:
    name = fields.get("name")
    if name in (None, "") and default:
        return default
    if name in (None, "") or isinstance(name, dict | list):
        raise Unparsable("it has no name")
    return str(name)


def store_text(draft: Draft, path: str, new: str) -> None:
    old = draft.text(path) or ""
    draft.write(path, retext(old, with_lf(new), newline_of(old)))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")

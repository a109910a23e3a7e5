"""The web shop's source files, which the sample agents really read, search and edit, so that their outputs agree."""

import re
import textwrap

from apps.samples.story_files import story
from apps.stores.sampling.played import WORKING_FOLDER, Call


class Shop:
    def __init__(self) -> None:
        self.files = story("shop", dict[str, str])

    def read(self, path: str) -> Call:
        numbered = (f"{number:>4}\t{line}" for number, line in enumerate(self.files[path].splitlines(), 1))
        return Call("read", {"file_path": f"{WORKING_FOLDER}/{path}"}, "\n".join(numbered), 0.04)

    def grep(self, pattern: str) -> Call:
        found = []
        for path, text in sorted(self.files.items()):
            for number, line in enumerate(text.splitlines(), 1):
                if re.search(pattern, line):
                    found.append(f"{path}:{number}:{line}")
        return Call("search", {"pattern": pattern}, "\n".join(found) or "No matches", 0.2)

    def edit(self, path: str, old: str, new: str) -> Call:
        target = {"file_path": f"{WORKING_FOLDER}/{path}"}
        if path not in self.files:
            self.files[path] = new
            return Call("create", {**target, "content": new}, f"Created {path}", 0.06, versions=("", new))
        before = self.files[path]
        if old:
            old, new = _indented(path, before, old, new)
            after = f"\n{before}".replace(f"\n{old}\n", f"\n{new}\n", 1)[1:]
        else:
            old = before.splitlines()[-1]
            after = f"{before}\n\n{new}"
            new = f"{old}\n\n\n{new.rstrip()}"
        self.files[path] = after
        arguments = {**target, "old_string": old, "new_string": new}
        return Call("edit", arguments, f"Updated {path}", 0.08, versions=(before, after))


def _indented(path: str, text: str, old: str, new: str) -> tuple[str, str]:
    for width in range(0, 17, 2):
        lines = textwrap.indent(old.rstrip(), " " * width)
        if f"\n{lines}\n" in f"\n{text}":
            return lines, textwrap.indent(new.rstrip(), " " * width)
    raise ValueError(f"{path} does not hold the lines {old!r} at this point of the stories.")

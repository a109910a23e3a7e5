"""Writing the sample stores, each in its agent's own format."""

from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

from django.utils.module_loading import import_string

from apps.samples.playing import play, with_secret
from apps.samples.story_files import ConfigFile, SampleSource, story
from apps.stores.registry import FORMATS
from apps.stores.sampling.files import put
from apps.stores.sampling.played import moment
from apps.stores.sampling.scripts import Graph, Script

REPOSITORY_FOLDER = "webshop.git"
EDITED_AT = "18:30"  # After that day's sessions.


def sample_stores() -> dict[str, SampleSource]:
    return story("sources", dict[str, SampleSource])


def write_sessions(folder: Path, now: datetime) -> None:
    """Write each sample store into a folder named after its kind, and the repository that their edits went into."""
    stores = sample_stores()
    scripts = []
    for kind, store in stores.items():
        for name in store.scripts:
            scripts += [(kind, script) for script in story(name, list[Script])]
    sessions, history = play(scripts, now)
    history.write(folder / REPOSITORY_FOLDER)
    for kind, store in stores.items():
        writing = FORMATS[kind].writing
        for name in writing.new_store_folders if writing else ():
            (folder / kind / name).mkdir(parents=True, exist_ok=True)
        write = import_string(f"apps.stores.formats.{kind.replace('-', '_')}.sample.write")
        if store.graphs:
            write(folder / kind, story(store.graphs, list[Graph]), now)
        else:
            write(folder / kind, sessions[kind])


def config_versions() -> list[list[ConfigFile]]:
    """List the config files as they first were, then each later round of edits."""
    versions: dict[int, list[ConfigFile]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for file in sorted(story("configs", list[ConfigFile]), key=lambda file: -file.days_ago):
        versions[seen[file.path]].append(file)
        seen[file.path] += 1
    return list(versions.values())


def write_configs(folder: Path, files: list[ConfigFile], now: datetime) -> None:
    for file in files:
        put(folder / file.path, with_secret(file.text), moment(now, file.days_ago, EDITED_AT))

# SPDX-License-Identifier: GPL-2.0
"""The repository's form of the series: reading it and writing it.

patches/series lists the patches, a section for each series. A patch file is a
changelog, "---", one "Adds:" line for each file that it adds, and a diff of
the files that already exist. An added file's final text is at its kernel path.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SERIES = "patches/series"
COVER = "cover-letter.txt"

# The kernel's directories that the repository does not use for itself.
KERNEL_DIRS = ("Documentation", "arch", "include", "kernel", "lib", "samples", "tools")

SERIES_HEADER = """\
# The patches, in order. Each section is a series that can be posted on its own.
# Written by "make refresh": see docs/development.md.
"""


class Error(Exception):
    """A problem to report to the user, with no traceback."""


@dataclass(frozen=True)
class File:
    data: bytes
    executable: bool = False


@dataclass
class Patch:
    message: str
    diff: bytes
    adds: list[str]
    path: str = ""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass
class Series:
    name: str
    cover: str
    patches: list[Patch] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.cover.partition("\n")[0]

    @property
    def needs(self) -> list[str]:
        """The series that its cover letter says must be applied first."""
        match = re.search(r"^Needs: (.*)$", self.cover, re.M)
        return re.findall(r"[\w-]+", match[1]) if match else []


@dataclass
class Queue:
    series: list[Series]
    added: dict[str, File]

    @property
    def patches(self) -> list[Patch]:
        return [patch for series in self.series for patch in series.patches]


def read_file(path: str) -> File | None:
    file = ROOT / path
    if not file.is_file():
        return None
    return File(file.read_bytes(), bool(file.stat().st_mode & 0o100))


def _require(path: str, named_by: str) -> File:
    file = read_file(path)
    if file is None:
        raise Error(f"{named_by} names {path}, which does not exist")
    return file


def _text(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise Error(f"{path} is not UTF-8: {error}") from None


def check_added_path(path: str, named_by: str) -> None:
    parts = path.split("/")
    if parts[0] not in KERNEL_DIRS or ".." in parts:
        raise Error(f"{named_by} adds {path}: new files go under {', '.join(KERNEL_DIRS)}")


def _read_patch(path: str, named_by: str) -> Patch:
    message, separator, rest = _require(path, named_by).data.partition(b"\n---\n")
    if not separator:
        raise Error(f"{path} has no '---' line after its changelog, or has CRLF line ends")
    adds = []
    while rest.startswith(b"Adds: "):
        line, _, rest = rest.partition(b"\n")
        adds.append(_text(line, path).removeprefix("Adds: ").strip())
        check_added_path(adds[-1], path)
    return Patch(_text(message, path).strip() + "\n", rest.lstrip(b"\n"), adds, path)


def load() -> Queue:
    queue = Queue([], {})
    lines = _text(_require(SERIES, "the layout").data, SERIES).splitlines()
    for number, line in enumerate(lines, 1):
        entry, where = line.partition("#")[0].strip(), f"{SERIES}:{number}"
        if not entry:
            continue
        if not re.fullmatch(r"[\w-]+/[\w.-]+", entry):
            raise Error(f"{where}: '{entry}' is not SERIES/NAME.patch")
        patch = _read_patch(f"patches/{entry}", where)
        if any(patch.path == other.path for other in queue.patches):
            raise Error(f"{where}: {entry} is listed twice")

        name = entry.partition("/")[0]
        if not queue.series or queue.series[-1].name != name:
            if any(series.name == name for series in queue.series):
                raise Error(f"{where}: the patches of '{name}' are not together")
            cover = f"patches/{name}/{COVER}"
            text = _text(_require(cover, where).data, cover)
            queue.series.append(Series(name, text.strip() + "\n"))
        queue.series[-1].patches.append(patch)
        queue.added.update({path: _require(path, patch.path) for path in patch.adds})
    return queue


def slug(subject: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", subject.lower())[:64].strip("-")


def render(queue: Queue) -> dict[str, File]:
    """Every file that stands for the queue in the repository, by path."""
    files = dict(queue.added)
    order = SERIES_HEADER
    for series in queue.series:
        order += f"\n# {series.title}\n"
        files[f"patches/{series.name}/{COVER}"] = File(series.cover.encode())
        for patch in series.patches:
            entry = f"{series.name}/{slug(patch.subject)}.patch"
            if f"patches/{entry}" in files:
                raise Error(f"two patches of '{series.name}' are called '{patch.subject}'")
            order += entry + "\n"
            adds = "".join(f"Adds: {path}\n" for path in patch.adds)
            gap = "\n" if adds and patch.diff else ""
            head = f"{patch.message}---\n{adds}{gap}"
            files[f"patches/{entry}"] = File(head.encode() + patch.diff)
    files[SERIES] = File(order.encode())
    return files


def paths(queue: Queue) -> list[str]:
    """The files that load() read."""
    covers = [f"patches/{series.name}/{COVER}" for series in queue.series]
    return [SERIES, *covers, *(patch.path for patch in queue.patches), *queue.added]

"""What a disk may hold after a power loss, worked out from a journal of changes.

Only what POSIX promises is kept. Until a file is synced, each 512-byte sector and its length may be
as of any moment since its last sync. Until a folder is, each change of a name in it may be lost. As
on Linux, the bytes of a sync that fails may be on the disk, but no later one puts them there.
"""

import os
import random
import shutil
from collections import defaultdict
from pathlib import Path

from faulty_disk import Change, Kind

SECTOR = 512
FOLDERS = ("data", "files")

Image = dict[str, tuple[int, bytes] | None]
"""By path, parents first: a file's inode and bytes, or None for a folder."""


def _resize(content: bytearray, size: int) -> None:
    content[size:] = bytes(max(size - len(content), 0))


def _put(content: bytearray, offset: int, data: bytes) -> None:
    _resize(content, max(len(content), offset))
    content[offset : offset + len(data)] = data


class File:
    def __init__(self, inode: int, content: bytes = b"") -> None:
        self.inode = inode
        self.durable = content
        self.unsynced: list[Change] = []
        self.given_up = 0  # How many of those.

    def sync(self) -> None:
        self.unsynced[: self.given_up] = [
            change._replace(offset=change.offset + len(change.data), data=b"")
            for change in self.unsynced[: self.given_up]
        ]
        self.durable = self.survivor(random.Random(), 1)
        self.unsynced.clear()
        self.given_up = 0

    def survivor(self, chance: random.Random, kept: float) -> bytes:
        """`kept` is the probability that each unsynced part has reached the disk."""
        if not self.unsynced or kept == 0:
            return self.durable
        count = len(self.unsynced)

        def moment() -> int:
            return count if chance.random() < kept else chance.randrange(count)

        content, sizes = bytearray(self.durable), [len(self.durable)]
        moments: dict[int, int] = defaultdict(moment)
        last = moment()
        for number, (kind, _, offset, data, _) in enumerate(self.unsynced):
            end = offset + len(data)
            sizes.append(offset if kind == Kind.TRUNCATE else max(sizes[-1], end))
            if kind == Kind.TRUNCATE and number < last:
                _resize(content, offset)
            for sector in range(offset // SECTOR, -(-end // SECTOR)):
                start = max(sector * SECTOR, offset)
                if number < moments[sector]:
                    _put(content, start, data[start - offset : (sector + 1) * SECTOR - offset])
        _resize(content, sizes[last])
        return bytes(content)


class Folder:
    def __init__(self) -> None:
        self.names: dict[str, File | Folder | None] = {}
        self.durable = dict(self.names)
        self.unsynced: list[dict[str, File | Folder | None]] = []

    def change(self, names: "dict[str, File | Folder | None]") -> None:
        self.names |= names
        self.unsynced.append(names)

    def sync(self) -> None:
        self.durable = dict(self.names)
        self.unsynced.clear()


class Disk:
    """Starts as the server's folders are now, all durable."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._nodes: dict[int, File | Folder] = {}
        self._top = self._scan(root)

    def _scan(self, path: Path) -> File | Folder:
        inode = path.stat().st_ino
        node = self._nodes[inode] = Folder() if path.is_dir() else File(inode, path.read_bytes())
        if isinstance(node, Folder):
            inside = (p for p in path.iterdir() if path != self._root or p.name in FOLDERS)
            node.change({child.name: self._scan(child) for child in inside})
            node.sync()
        return node

    def _place(self, path: bytes) -> tuple[Folder, str]:
        *parents, name = Path(os.fsdecode(path)).relative_to(self._root).parts
        folder: File | Folder | None = self._top
        for part in parents:
            assert isinstance(folder, Folder)
            folder = folder.names[part]
        assert isinstance(folder, Folder)
        return folder, name

    def apply(self, change: Change) -> None:
        kind, node = change.kind, self._nodes.get(change.inode)
        if kind in (Kind.CREATE, Kind.MAKE_FOLDER):
            folder, name = self._place(change.data)
            node = self._nodes[change.inode] = (
                File(change.inode) if kind == Kind.CREATE else Folder()
            )
            folder.change({name: node})
        elif kind == Kind.RENAME:
            (folder, old), (other, new) = map(self._place, change.data.split(b"\0"))
            assert folder is other
            folder.change({old: None, new: folder.names[old]})
        elif kind == Kind.REMOVE:
            folder, name = self._place(change.data)
            folder.change({name: None})
        elif kind == Kind.SYNC and node is not None:
            node.sync()
        elif kind == Kind.FAILED_SYNC and isinstance(node, File):
            node.given_up = len(node.unsynced)
        elif isinstance(node, File):
            node.unsynced.append(change)

    def image(self, chance: random.Random, kept: float) -> Image:
        image: Image = {}

        def add(prefix: str, folder: Folder) -> None:
            names = dict(folder.durable)
            for change in folder.unsynced:
                names |= change if chance.random() < kept else {}
            for name, node in sorted(names.items()):
                if isinstance(node, Folder):
                    image[prefix + name] = None
                    add(f"{prefix}{name}/", node)
                elif node is not None and not name.endswith("-shm"):  # SQLite makes that anew.
                    image[prefix + name] = (node.inode, node.survivor(chance, kept))

        assert isinstance(self._top, Folder)
        add("", self._top)
        return image


def keep_inodes(root: Path) -> None:
    """A FILE store knows its files by inode, so images must be made of the same ones."""
    (root / "inodes").mkdir(exist_ok=True)
    for path in (root / "files").rglob("*"):
        link = root / "inodes" / str(path.stat().st_ino)
        if path.is_file() and not link.exists():
            link.hardlink_to(path)


def materialise(image: Image, root: Path) -> None:
    for name in FOLDERS:
        shutil.rmtree(root / name, ignore_errors=True)
    for name, file in image.items():
        path = f"{root}/{name}"
        if file is None:
            os.mkdir(path, 0o700)
            continue
        if name.startswith("files/") and (link := root / "inodes" / str(file[0])).exists():
            os.link(link, path)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        os.write(descriptor, file[1])
        os.close(descriptor)

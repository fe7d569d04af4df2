"""A server's disk and clocks, under a test's control through the library in faulty_disk.c."""

import ctypes
import enum
import functools
import mmap
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import Server

_ENTRY = struct.Struct("4q")


class Call(enum.IntEnum):
    WRITE, SYNC, NAME = range(3)


class Kind(enum.IntEnum):
    CREATE, MAKE_FOLDER, RENAME, REMOVE, WRITE, TRUNCATE, SYNC, FAILED_SYNC = range(8)


class Change(NamedTuple):
    kind: Kind
    inode: int
    offset: int
    data: bytes  # What was written, or the paths.
    end: int  # Its place in the journal.


class Controls(ctypes.Structure):
    counted: int
    countdown: int  # The Call that brings it to 0 fails.
    is_full: int
    wall_shift_s: int
    steady_shift_s: int
    _fields_ = tuple((name, ctypes.c_int64) for name in __annotations__)


@functools.cache
def _library_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="millrace-")
    source = Path(__file__).with_suffix(".c")
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", f"{folder.name}/disk.so"]
    subprocess.run([*command, source], check=True)
    return folder


class FaultyDisk:
    """Takes effect when the server next starts."""

    def __init__(self, server: Server) -> None:
        self.root = server.data_dir.parent
        self._journal = self.root / "journal"
        self.forget()
        with (self.root / "controls").open("w+b") as file:
            file.truncate(ctypes.sizeof(Controls))
            self.controls = Controls.from_buffer(mmap.mmap(file.fileno(), 0))
        asan_options = server.environment.get("ASAN_OPTIONS", "")
        server.environment |= {
            "LD_PRELOAD": f"{_library_folder().name}/disk.so",
            "ASAN_OPTIONS": f"{asan_options}:verify_asan_link_order=0",
            "FAULTY_DISK_ROOT": str(self.root),
            "FAULTY_DISK_CONTROLS": file.name,
            "FAULTY_DISK_JOURNAL": str(self._journal),
        }

    def forget(self) -> None:
        self._journal.write_bytes(b"")

    def now(self) -> int:
        """A place in the journal, after all changes so far."""
        return self._journal.stat().st_size

    def changes(self) -> Iterator[Change]:
        journal = self._journal.read_bytes()
        at = 0
        while at + _ENTRY.size <= len(journal):
            kind, inode, offset, length = _ENTRY.unpack_from(journal, at)
            start, at = at + _ENTRY.size, at + _ENTRY.size + length
            if at <= len(journal):
                yield Change(Kind(kind), inode, offset, journal[start:at], at)

    def hurry(self) -> None:
        """Lets a second pass, for what waits for a tick or a back-off."""
        self.controls.steady_shift_s += 1

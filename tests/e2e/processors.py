"""A processors folder with a program that does what each record tells it to."""

import shutil
from pathlib import Path

from harness import ROOT, Connection, Server, await_state, wait_until

# It answers with the record, how many it has seen (its state) and its pid, but first obeys "act".
# An act that ends in "?" is obeyed only the first time, and "wait" lasts until file "go" exists.
PUPPET = r"""#!/usr/bin/python3 -IS
import json, os, sys, time
seen = 0
def obey(act, n):
    if act.endswith("?"):
        if os.path.exists(f"done-{n}"):
            return
        open(f"done-{n}", "w").close()
    if act.startswith("crash"):
        sys.exit(f"cannot cope with {n}")
    if act.startswith("garble"):
        print("<html>", flush=True)
    if act.startswith("hang"):
        time.sleep(600)
    if act == "wait":
        open("waiting", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.005)
    if act == "slow":
        time.sleep(0.005)
    if act == "shout":
        sys.stderr.buffer.write(b"caf\xc3\xa9\n\xff\x00\x1b[0m\n" + b"noise\n" * 100000)
        sys.stderr.flush()
for line in sys.stdin:
    record = json.loads(line)
    if record.get("_control") == "save":
        answer = {"seen": seen}
    elif record.get("_control") == "restore":
        seen, answer = record["state"]["seen"], None
    else:
        seen += 1
        act = record.get("act") or ""
        obey(act, record["n"])
        answer = record | {"seen": seen, "pid": os.getpid()}
        answers = {"none": None, "empty": [], "two": [answer, answer], "unfit": {"n": "x"}}
        answer = answers.get(act, answer)
    print(json.dumps(answer), flush=True)
"""


class Theatre:
    """A server with that folder, and a stream `s (n, act)`."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.folder = server.data_dir.parent / "processors"
        shutil.copytree(ROOT / "contrib/processors", self.folder)
        self.write("puppet.py", PUPPET)
        server.flags += ("--processors-dir", str(self.folder))
        server.start()
        self.db: Connection = server.connect()
        self.db.execute("CREATE STREAM s (n BIGINT, act VARCHAR)")

    def write(self, name: str, text: str) -> None:
        draft = self.folder / "draft"
        draft.write_bytes(text.encode())
        draft.chmod(0o755)
        draft.rename(self.folder / name)

    def define(self, *options: str, program: str = "puppet.py") -> None:
        given = ", ".join([f"'program' = '{program}'", *options])
        columns = "n BIGINT, act VARCHAR, seen BIGINT, pid BIGINT, _origin VARCHAR"
        self.db.execute(f"CREATE OR REPLACE PROCESSOR p RETURNS ({columns}) WITH ({given})")

    def pipe(self, policy: str = "TERMINATE") -> None:
        self.db.execute(
            "CREATE STREAM o AS SELECT * FROM p(TABLE s)"
            f" WITH ('source.deserialization.error.handling' = '{policy}')"
        )

    def feed(self, first: int, last: int, acts: dict[int, str] | None = None) -> None:
        cases = "".join(f" WHEN {n} THEN '{act}'" for n, act in (acts or {}).items() if n != 0)
        usual = (acts or {}).get(0, "")
        self.db.execute(
            f"INSERT INTO s SELECT n, CASE n WHEN 0 THEN ''{cases} ELSE '{usual}' END"
            f" FROM generate_series({first}, {last}) n"
        )

    def output(self, column: str = "n") -> list[object]:
        return [row[0] for row in self.db.execute(f"SELECT {column} FROM o EMIT SNAPSHOT")]

    def events(self) -> str:
        return "\n".join(row[3] or "" for row in self.db.execute("DESCRIBE QUERY EVENTS o"))

    def await_error(self) -> str:
        return await_state(self.db, "o", "ERRORED")

    def await_file(self, name: str) -> None:
        wait_until((self.folder / name).exists, f"file {name}")

    def restart(self, *flags: str, kill: bool = True) -> None:
        self.server.restart(*flags, kill=kill)
        self.db = self.server.connect()

    def children(self) -> list[int]:
        """The living processes that work in the folder, whoever started them."""
        return [int(path.name) for path in Path("/proc").glob("[0-9]*") if self._is_ours(path)]

    def _is_ours(self, process: Path) -> bool:
        try:
            return (process / "cwd").readlink() == self.folder.resolve()
        except OSError:
            return False

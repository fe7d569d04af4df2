"""Runs the queries in one long-lived JVM that holds a Flink cluster: flink/Runner.java."""

import select
import shutil
import subprocess
import sys
from pathlib import Path

from harness import process_cpu_seconds, process_memory_bytes
from workload import HERE, RUN_TIMEOUT_S, Events, Measurement, statements

_CLASSPATH_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
_JVM_FLAGS = [
    "-XX:+UseParallelGC",
    "-Xms2g",
    "-Xmn1g",
    "-XX:+AlwaysPreTouch",
    "-XX:MaxRAMPercentage=50",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.util=ALL-UNNAMED",
]


def fetch(work_dir: Path) -> str:
    """Has Maven fetch Flink's jars, and returns their class path."""
    if not (shutil.which("java") and shutil.which("mvn")):
        raise SystemExit("Flink needs a JDK 17 and Maven (Debian: default-jdk-headless maven)")
    listing = work_dir / "flink.classpath"
    command = ["mvn", "--quiet", "--batch-mode", "--file", str(HERE / "flink/pom.xml")]
    command += [_CLASSPATH_GOAL, f"-Dmdep.outputFile={listing}"]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return listing.read_text().strip()


class Flink:
    def __init__(
        self, work_dir: Path, events: Events, parallelism: int, classpath: str, warm_ups: int
    ) -> None:
        self.warm_ups = warm_ups
        self._events = events
        self._scratch = work_dir / "flink"
        self._scratch.mkdir(exist_ok=True)
        self._log = work_dir / "flink.log"
        command = ["java", *_JVM_FLAGS, f"-Djava.io.tmpdir={self._scratch}", "-cp", classpath]
        command += [str(HERE / "flink/Runner.java"), str(HERE / "flink/flink.properties")]
        command += [str(parallelism), (self._scratch / "checkpoints").as_uri()]
        with self._log.open("wb") as log:
            self._jvm = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def close(self) -> None:
        self._jvm.kill()
        self._jvm.wait()
        shutil.rmtree(self._scratch)

    def version(self) -> str:
        return self._ask("version")

    def measure(self, query: str, runs: int, schema: list[str] | None = None) -> Measurement:
        schema = schema or statements("flink", "schema", self._events)
        self.plan(schema + statements("flink", query, self._events))
        timed = [self.time() for _ in range(self.warm_ups + runs)]
        return Measurement.of_all(timed[self.warm_ups :])

    def plan(self, script: list[str]) -> None:
        self._ask("\0".join(["plan", *script]).replace("\n", " "))

    def time(self) -> Measurement:
        """Runs the planned job once."""
        pid = self._jvm.pid
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Restarts the peak.
        cpu_start = process_cpu_seconds(pid)
        seconds = float(self._ask("run"))
        cpu_seconds = process_cpu_seconds(pid) - cpu_start
        return Measurement([seconds], [cpu_seconds], process_memory_bytes(pid, "VmHWM"))

    def _ask(self, request: str) -> str:
        assert self._jvm.stdin and self._jvm.stdout
        print(request, file=self._jvm.stdin, flush=True)
        ready, _, _ = select.select([self._jvm.stdout], [], [], RUN_TIMEOUT_S)
        answer: str = self._jvm.stdout.readline() if ready else ""
        if not answer:
            raise SystemExit(f"Flink failed or took too long; see {self._log}")
        return answer.strip()

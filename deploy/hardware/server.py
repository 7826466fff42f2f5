"""A kjudge server on loopback, for the steps that send their jobs over HTTP."""

import contextlib
import http.client
import json
import secrets
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hardware.node import Failure, Json, Node, NoTime

POLL_EVERY_S = 0.05
START_WITHIN_S = 60
# The default limits, but no second measurement of a leader to hold up the next job.
SETTINGS: Json = {"confirm_leaders": False}
SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cu", ".asc", ".h", ".hpp", ".cuh", ".py"}


def files_of(source: Path) -> dict[str, Path]:
    """A file, or a folder's sources, by their names in a submission."""
    if not source.is_dir():
        return {source.name: source}
    found = (file for file in sorted(source.rglob("*")) if file.suffix in SOURCE_SUFFIXES)
    return {str(file.relative_to(source)): file for file in found}


@dataclass
class Job:
    id: str
    sent_at: float
    seconds: float = 0  # until it was seen to be done
    report: Json = field(default_factory=dict)


# When the server was asked, and the stage of each job that was running.
Look = tuple[float, list[str]]


@dataclass
class Server:
    node: Node
    address: str
    token: str

    def ask(self, path: str, body: bytes | None = None, content_type: str = "") -> Json:
        headers = {"Authorization": f"Bearer {self.token}"}
        headers |= {"Content-Type": content_type} if body else {}
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=30)) as connection:
            connection.request("POST" if body else "GET", f"/api/v1{path}", body, headers)
            reply = connection.getresponse()
            answer: Json = json.load(reply)
        if reply.status >= 400:
            raise Failure(f"{path}: {answer.get('detail')}")
        return answer

    def submit(self, problem: str, source: Path) -> Job:
        """With a new comment each time, so that no build or result is reused."""
        mark = secrets.token_hex(16)
        head = f"--{mark}\r\nContent-Disposition: form-data; name="
        body = f'{head}"problem"\r\n\r\n{problem}\r\n'.encode()
        for name, file in files_of(source).items():
            comment = f"\n{'#' if file.suffix == '.py' else '//'} {secrets.token_hex(8)}\n"
            body += f'{head}"file"; filename="{name}"\r\n\r\n'.encode()
            body += file.read_bytes() + f"{comment}\r\n".encode()
        body += f"--{mark}--\r\n".encode()
        sent_at = time.monotonic()
        reply = self.ask("/submissions", body, f"multipart/form-data; boundary={mark}")
        return Job(reply["id"], sent_at)

    def finish(self, jobs: list[Job]) -> list[Look]:
        """Fills in each job. One that is left when the step's time ends is cancelled."""
        looks: list[Look] = []
        while left := [job for job in jobs if not job.report]:
            if time.monotonic() > self.node.deadline:
                for job in left:
                    with contextlib.suppress(Failure):
                        self.ask(f"/submissions/{job.id}/cancel", b"{}", "application/json")
                raise NoTime("unfinished, since its step had no time left: raise --minutes")
            stages = []
            for job in left:
                state = self.ask(f"/submissions/{job.id}")
                if state["status"] == "queued":
                    break  # as are those behind it
                if state["status"] == "done":
                    job.report, job.seconds = state["report"], time.monotonic() - job.sent_at
                    (self.node.folder / "logs" / f"job-{job.id}.json").write_text(json.dumps(state))
                elif state["progress"]:
                    stages.append(state["progress"]["stage"])
            looks.append((time.monotonic(), stages))
            time.sleep(POLL_EVERY_S)
        return looks


@contextlib.contextmanager
def serving(node: Node) -> Iterator[Server]:
    device = {"name": node.device["name"], "suite": node.suite}
    settings = node.folder / "server-settings.json"
    settings.write_text(json.dumps(SETTINGS | {"devices": [device]}))
    with tempfile.TemporaryDirectory() as data, (node.folder / "logs/server").open("ab") as log:
        command = [node.kjudge, "serve", "--listen", "127.0.0.1:0", "--config", settings]
        child = subprocess.Popen(
            [*map(str, command), "--data", data], stdout=subprocess.PIPE, stderr=log, text=True
        )
        try:
            assert child.stdout
            has_spoken = select.select([child.stdout], [], [], START_WITHIN_S)[0]
            line = child.stdout.readline() if has_spoken else ""
            if "http://" not in line:
                raise Failure(f"the server did not start; see {log.name}")
            address = line.rpartition("http://")[2].strip().rstrip("/")
            yield Server(node, address, Path(data, "admin.token").read_text().strip())
        finally:
            child.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(10)
            child.kill()

"""A server whose jobs are scripted, and the things that an organiser does with it."""

import base64
import datetime
import itertools
import json
import sys
from pathlib import Path

from server import RMSNORM, Server, wait_for
from support import ROOT

serial_numbers = itertools.count()


def scripted(*runs):
    """A source that no other call gives, for scripted_judge.py."""
    script = {"name": f"k{next(serial_numbers)}", "runs": runs}
    return f"// {json.dumps(script)}\nvoid run_kernel(void) {{}}\n".encode()


def scripted_device(folder, label="node", model="Stand-in CPU", **fields):
    program = str(Path(__file__).with_name("scripted_judge.py"))
    launcher = [sys.executable, "-ISB", program, str(folder), model]
    return {"name": "cpu", "label": label, "launcher": launcher, **fields}


def packed(name, **fields):
    """A small problem in PyTorch, as it is uploaded."""
    folder = ROOT / "tests/reference/add"
    reference = base64.b64encode((folder / "reference.py").read_bytes()).decode()
    problem = json.loads((folder / "problem.json").read_text()) | {"name": name}
    empty = {"statement": "", "translations": {}, "starters": {}, "imports": {}}
    return {"format": 1, "problem": problem, "code": {"reference.py": reference}} | empty | fields


def moment(seconds=0):
    """So many seconds from now, written with an offset from UTC."""
    zone = datetime.timezone(datetime.timedelta(hours=8))
    return (datetime.datetime.now(zone) + datetime.timedelta(seconds=seconds)).isoformat()


def just_after(time):
    return (datetime.datetime.fromisoformat(time) + datetime.timedelta(milliseconds=1)).isoformat()


def is_checked(device):
    return device["in_service"] or device["reason"].startswith("withdrawn")


class Course(Server):
    def __init__(self, folder, **settings):
        super().__init__(folder, {"devices": [scripted_device(folder)], **settings})
        self.folder, self.tokens = folder, {}

    def start(self):
        super().start()
        wait_for(lambda: all(map(is_checked, self.ask("/devices")["devices"])))

    def token(self, name):
        if name not in self.tokens:
            self.tokens[name] = self.new_user(name)
        return self.tokens[name]

    def send(self, method, path, token, **fields):
        headers = {"Content-Type": "application/json"}
        return self.request(method, path, token, json.dumps(fields), headers)

    def organise(self, method, path, status=200, **fields):
        return self.send(method, path, self.admin, **fields).json(status)

    def ask(self, path):
        return self.get(path, self.admin).json()

    def enter(self, name, *runs, **fields):
        """The submission, once it is done."""
        submission = self.submit(self.token(name), scripted(*runs), **fields)
        self.report(self.admin, submission)
        return self.show(self.admin, submission)

    def block(self, name="blocker", gate="gate"):
        """A submission that is running, and goes on until its gate is opened."""
        source = scripted({"verdict": "compile_error", "gate": gate})
        submission = self.submit(self.token(name), source)
        wait_for(lambda: (self.show(self.admin, submission)["progress"] or {}).get("total"))
        return submission

    def open_gate(self, gate="gate"):
        (self.folder / gate).touch()

    def runs(self, source):
        return (
            (self.folder / "runs")
            .read_text()
            .split()
            .count(json.loads(source.splitlines()[0][3:])["name"])
        )

    def ranking(self, query=""):
        entries = self.get(f"/problems/{RMSNORM}/leaderboard{query}").json()["entries"]
        return [(entry["user"], entry["score"]) for entry in entries]

    def enrol(self, group, name, **fields):
        self.token(name)
        return self.organise("PUT", f"/classes/{group}/members/{name}", **fields)

    def add_contest(self, name="lab", **fields):
        usual = {"starts_at": moment(-3600), "ends_at": moment(3600)}
        usual["problems"] = [{"problem": RMSNORM}]
        return self.organise("POST", "/contests", 201, name=name, **(usual | fields))

    def standings(self, name="lab"):
        rows = self.get(f"/contests/{name}/standings").json()["standings"]
        return [(row["name"], row["total"]) for row in rows]

    def rejudge(self, **filters):
        """Its path, once it is ready."""
        path = "/rejudges/" + self.organise("POST", "/rejudges", 201, **filters)["id"]
        wait_for(lambda: self.ask(path)["status"] == "ready")
        return path

    def operations(self):
        """openapi.json's, by method and path."""
        return {
            (method.upper(), path): operation
            for path, methods in self.get("/openapi.json").json()["paths"].items()
            for method, operation in methods.items()
        }

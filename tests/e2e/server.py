"""A `kjudge serve` on a loopback port, and a client for it."""

import contextlib
import http.client
import itertools
import json
import resource
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import support

RMSNORM = "fused_add_rmsnorm"
BOUNDARY = "a7Qx0"
MULTIPART = f"multipart/form-data; boundary={BOUNDARY}"
PATIENCE_S = 600


def starter(problem=RMSNORM):
    return support.starter(problem).read_bytes()


def starter_with(statements):
    """The rmsnorm starter, with C statements that run before each call."""
    return (
        b"#include <stdio.h>\n#include <unistd.h>\n#define run_kernel inner\n"
        + starter()
        + b"""
#undef run_kernel
void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
    %b
    inner(x, residual, weight, y, residual_out, B, H, eps);
}
"""
        % statements.encode()
    )


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def part(disposition, content):
    return b"--%b\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n" % (
        BOUNDARY.encode(),
        as_bytes(disposition),
        as_bytes(content),
    )


def form(*parts):
    return b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()


def submission_form(files, problem=RMSNORM, **fields):
    """`files` is a source, or a list of (name, source)."""
    files = [("kernel.c", files)] if isinstance(files, bytes) else files
    return form(
        *(part(f'name="{key}"', value) for key, value in {"problem": problem, **fields}.items()),
        *(part(b'name="file"; filename="%b"' % as_bytes(name), source) for name, source in files),
    )


def wait_for(probe):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    def json(self, status=200):
        assert self.status == status, self.body
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)

    def refusal(self, status):
        """The detail of a well-formed RFC 9457 error."""
        assert self.status == status, self.body
        assert self.headers["Content-Type"] == "application/problem+json"
        details = json.loads(self.body.decode())
        assert details["status"] == status
        assert details["title"]
        return details["detail"]


def start_upload(server, token, header):
    connection = server.connect()
    connection.sendall(
        f"POST /api/v1/submissions HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: {MULTIPART}\r\n{header}\r\n\r\n".encode()
    )
    return connection


def read_reply(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return Reply(response)


class Client:
    def __init__(self, port):
        self.port = port

    def request(self, method, path, token=None, body=None, headers=None, root="/api/v1"):
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            connection.request(method, root + path, body, headers)
            return Reply(connection.getresponse())

    def get(self, path, token=None):
        return self.request("GET", path, token)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def post_user(self, token, name):
        body = json.dumps({"name": name})
        return self.request("POST", "/users", token, body, {"Content-Type": "application/json"})

    def post_form(self, token, body, content_type=MULTIPART):
        return self.request("POST", "/submissions", token, body, {"Content-Type": content_type})

    def submit(self, token, files, **fields):
        return self.post_form(token, submission_form(files, **fields)).json(202)["id"]

    def show(self, token, submission):
        return self.get(f"/submissions/{submission}", token).json()

    def report(self, token, submission):
        return wait_for(lambda: self.show(token, submission)["report"])

    def judge(self, token, files, **fields):
        return self.report(token, self.submit(token, files, **fields))

    def board(self, problem=RMSNORM):
        return self.get(f"/problems/{problem}/leaderboard").json()


class Server(Client):
    """Runs for the length of a `with` block, at the end of which it must stop cleanly."""

    def __init__(self, folder, settings=None, open_files=None):
        self.data, self.log = folder / "data", folder / "log"
        self.settings_file = folder / "settings.json"
        self.settings, self.open_files = settings or {}, open_files
        self.user_numbers = itertools.count(1)
        self.wrapper = []  # a command that ends by executing the rest of its arguments

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop()

    def start(self):
        self.settings_file.write_text(json.dumps(support.with_limits(self.settings)))
        command = [support.KJUDGE, "serve", "--data", self.data, "--listen", "127.0.0.1:0"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, *command, "--config", self.settings_file],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                preexec_fn=self.limit_open_files if self.open_files else None,
            )
        with self.process.stdout:
            line = self.process.stdout.readline()
        assert line.startswith("Serving on http://127.0.0.1:"), self.log.read_text()
        self.port = int(line.rpartition(":")[2])
        self.admin = (self.seen_data() / "admin.token").read_text().strip()

    def seen_data(self):
        """The data folder with what the wrapper has mounted on it."""
        return Path(f"/proc/{self.process.pid}/root{self.data}") if self.wrapper else self.data

    def limit_open_files(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (self.open_files, self.open_files))

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE_S)
        assert status == (-how if how == signal.SIGKILL else 0), self.log.read_text()

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    def new_user(self, name=None):
        name = name or f"user{next(self.user_numbers)}"
        return self.post_user(self.admin, name).json(201)["token"]

    def running_job(self, submission):
        """The process id of the submission's job, once that is under way."""
        wait_for(lambda: self.show(self.admin, submission)["progress"])
        pid = self.process.pid
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def row_count(self, table):
        database = sqlite3.connect(f"{(self.data / 'kjudge.db').as_uri()}?mode=ro", uri=True)
        with contextlib.closing(database):
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    @contextlib.contextmanager
    def storing_nothing(self):
        tables = ("users", "tokens", "submissions", "files")
        before = [self.row_count(table) for table in tables]
        yield
        assert [self.row_count(table) for table in tables] == before

"""A server with a large course's data, beside nginx; and a server that keeps being killed."""

import contextlib
import functools
import hashlib
import json
import random
import re
import resource
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path

from course import Course, scripted
from crashes import survive
from figure import Figure, in_turns
from server import RMSNORM, starter, wait_for

SUBMISSIONS, USERS, STREAMS = 100_000, 2_000, 1_000
BOARD = f"/api/v1/problems/{RMSNORM}/leaderboard"
READS = {
    "a board's first page": f"{BOARD}?limit=100",
    "standings": "/api/v1/contests/lab/standings",
    "a user's submissions": "/api/v1/submissions?limit=20",
    "one submission": "/api/v1/submissions/2",
}


def token_of(user: int) -> str:
    return f"kj_{user}"


def fill(course: Course, submissions: int, users: int) -> None:
    """Copies one judged submission, all onto its board, which is the worst case for reads."""
    with course:
        course.add_contest()
        course.enter("first", 1)
    chance = random.Random(1)
    with contextlib.closing(sqlite3.connect(course.data / "kjudge.db")) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for user in range(3, users + 3):
            database.execute(
                "INSERT INTO users (id, name, name_key, display_name, role, created_at)"
                " SELECT :id, 'user' || :id, 'user' || :id, 'user' || :id, role, created_at"
                " FROM users WHERE id = 2",
                {"id": user},
            )
            database.execute(
                "INSERT INTO tokens (hash, user_id, created_at) VALUES (?, ?, '')",
                (hashlib.sha256(token_of(user).encode()).digest(), user),
            )
        source = starter()
        rows = [
            {
                "id": n + 2,
                "user": 3 + n % users,
                "score": round(chance.uniform(5, 95), 2),
                "source": source,
            }
            for n in range(submissions)
        ]
        for statement in (
            "INSERT INTO submissions (id, user_id, problem, device, language, mode, submitted_at)"
            " SELECT :id, :user, problem, device, language, mode, submitted_at"
            " FROM submissions WHERE id = 1",
            "INSERT INTO contents VALUES (:id, randomblob(32), :source)",
            "INSERT INTO file_names VALUES (:id, :id, 'kernel.c', :id)",
            "INSERT INTO results (id, submission_id, score, low, high, verdict, held, board_id,"
            "  started_at, finished_at, report, full_report, device)"
            " SELECT :id, :id, :score, :score - 0.1, :score + 0.1, verdict, held, board_id,"
            "  started_at, finished_at, report, full_report, device FROM results WHERE id = 1",
            "UPDATE submissions SET result_id = id WHERE id = :id",
        ):
            database.executemany(statement, rows)


@contextlib.contextmanager
def nginx(folder: Path, files: dict[str, bytes]) -> Iterator[int]:
    """One worker, as kjudge has one thread. Gives the port."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000;
            open_file_cache max=10; {" ".join(f"{kind}_temp_path .;" for kind in kinds)}
            server {{ listen 127.0.0.1:{port}; root {folder}; }}
        }}"""
    )
    with subprocess.Popen(
        ["/usr/sbin/nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"]
    ) as process:
        try:
            wait_for((folder / "nginx.pid").exists)
            yield port
        finally:
            process.terminate()


def rate(port: int, path: str, token: str | None = None) -> float:
    """Replies a second, over 16 connections."""
    header = ["-H", f"Authorization: Bearer {token}"] if token else []
    command = ["wrk", "-t1", "-c16", "-d1s", *header, f"http://127.0.0.1:{port}{path}"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in text, text
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", text)[0])


def beside_nginx(course: Course, folder: Path) -> Iterator[Figure]:
    paths = {"whole": BOARD, "page": READS["a board's first page"]}
    files = {name: course.request("GET", path, root="").body for name, path in paths.items()}
    assert len(json.loads(files["whole"])["entries"]) > USERS
    with nginx(folder, files) as port:
        for name, path in paths.items():
            ours, peer = in_turns(
                3,
                functools.partial(rate, course.port, path),
                functools.partial(rate, port, f"/{name}"),
            )
            yield Figure(
                f"board, {name} ({len(files[name]) // 1000} KB)",
                f"{ours / peer:.2f} × nginx ({ours:.0f} against {peer:.0f} a second)",
                ours >= peer / 2,
            )


def beside_a_tenth(course: Course, tenth: Course) -> Iterator[Figure]:
    for name, path in READS.items():
        large, small = in_turns(
            2, *(functools.partial(rate, each.port, path, token_of(3)) for each in (course, tenth))
        )
        yield Figure(
            name,
            f"{small / large:.2f} × the time with a tenth ({large:.0f} and {small:.0f} a second)",
            small <= 2 * large,
        )


def after_a_change(course: Course) -> Iterator[Figure]:
    """The first read after a result, which the cache cannot serve, by the server's own clock."""

    def busy_s(route: str) -> float:
        text = course.request("GET", "/metrics", course.admin, root="").body.decode()
        return float(re.findall(rf'busy_seconds_total{{route="{route}"}} (\S+)', text)[0])

    for route, name in (("show_board", "a board's first page"), ("show_standings", "standings")):
        before = busy_s(route)
        for number in range(10):
            course.organise("PATCH", "/users/first", email=str(number))
            course.request("GET", READS[name], root="").json()
        yield Figure(f"{name}, uncached", f"{(busy_s(route) - before) * 100:.1f} ms")


def follow(course: Course, user: int) -> socket.socket:
    submission = course.submit(token_of(user), scripted({"gate": "never"}))
    stream: socket.socket = course.connect()
    stream.sendall(
        f"GET /api/v1/submissions/{submission}/events HTTP/1.1\r\nHost: bench\r\n"
        f"Authorization: Bearer {token_of(user)}\r\n\r\n".encode()
    )
    return stream


def hears(stream: socket.socket, text: bytes) -> bool:
    heard = b""
    with contextlib.suppress(OSError):
        while text not in heard and (piece := stream.recv(65536)):
            heard += piece
    return text in heard


def crowd(folder: Path) -> Iterator[Figure]:
    """100,000 submissions by 2,000 users, read while 1,000 event streams are open."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for name in ("all", "tenth", "nginx"):
        (folder / name).mkdir()
    course, tenth = Course(folder / "all"), Course(folder / "tenth")
    fill(course, SUBMISSIONS, USERS)
    fill(tenth, SUBMISSIONS // 10, USERS // 10)
    with course, tenth, contextlib.ExitStack() as stack:
        blocker = course.block()
        streams = [stack.enter_context(follow(course, 4 + n)) for n in range(STREAMS)]
        yield from beside_nginx(course, folder / "nginx")
        yield from beside_a_tenth(course, tenth)
        yield from after_a_change(course)

        # Each moves up one place; the first starts.
        course.request("POST", f"/submissions/{blocker}/cancel", course.admin).json()
        news = [b"event: running", *(b'"position":%d,' % n for n in range(1, STREAMS))]
        told = sum(map(hears, streams, news))
        yield Figure("event streams", f"{told} of {STREAMS} still brought news", told == STREAMS)

        assert len(course.get("/backup", course.admin).body) > SUBMISSIONS * 1000
        status = Path(f"/proc/{course.process.pid}/status").read_text()
        peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        yield Figure("peak memory, with a backup", f"{peak_mb:.0f} MB", peak_mb < 64)


def kills(folder: Path) -> Iterator[Figure]:
    """1,000 SIGKILLs among submissions lose none, record none twice and give no judge_error."""
    (folder / "kills").mkdir()
    acknowledged, lost, twice, errors, real = survive(folder / "kills", rounds=1000)
    yield Figure(
        f"1,000 kills, {real} in a real job",
        f"of {acknowledged} acknowledged, {lost} lost, {twice} twice and {errors} judge_error",
        lost == twice == errors == 0,
    )

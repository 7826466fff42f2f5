"""Kills a server again and again during a stream of submissions, and counts what it has kept."""

import contextlib
import http.client
import random
import signal
import sqlite3
import threading
import time

from course import Course, scripted, scripted_device
from server import MULTIPART, starter_with, submission_form, wait_for

ROUNDS_PER_REAL_JOB = 40


class Sender(threading.Thread):
    """Submits until the server dies. What got no answer is sent again, with the same key."""

    def __init__(self, course, name, acknowledged, unanswered):
        super().__init__()
        self.course, self.token = course, course.token(name)
        self.acknowledged, self.unanswered = acknowledged, unanswered

    def send_one(self):
        if not self.unanswered:
            self.unanswered.append(scripted("compile_error"))
        source = self.unanswered[0]
        headers = {"Content-Type": MULTIPART, "Idempotency-Key": source.splitlines()[0].hex()[:100]}
        reply = self.course.request(
            "POST", "/submissions", self.token, submission_form(source, device="node"), headers
        )
        self.acknowledged.append((reply.json(202)["id"], self.unanswered.pop()))

    def run(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            for _ in range(40):
                self.send_one()


def survive(folder, rounds):
    """The numbers of submissions that were acknowledged, lost, recorded twice and given a
    judge_error; and of the kills that met a real job."""
    chance, acknowledged = random.Random(1), []
    unanswered = {name: [] for name in ("ada", "bo")}
    quotas, under_way = dict.fromkeys(("queued", "per_hour", "per_day")), 0
    devices = [scripted_device(folder), {"name": "cpu"}]
    with Course(folder, quotas=quotas, devices=devices, limits={"timing_s": 0}) as course:
        for number in range(rounds):
            if number % ROUNDS_PER_REAL_JOB == 0:
                source = starter_with(f"/* {number} */")
                real = course.submit(course.token("cy"), source, device="cpu")
                acknowledged.append((real, source))
            senders = [
                Sender(course, name, acknowledged, left) for name, left in unanswered.items()
            ]
            enough = len(acknowledged) + chance.randint(1, 4)
            for sender in senders:
                sender.start()
            while len(acknowledged) < enough and any(each.is_alive() for each in senders):
                time.sleep(0.001)
            # Now and then long enough to reach any step of a real job, or its end.
            time.sleep(chance.uniform(0, 2 if number % 16 == 1 else 0.004))
            under_way += course.show(course.admin, real)["status"] == "running"
            course.stop(signal.SIGKILL)
            for sender in senders:
                sender.join()
            course.start()
        for name, left in unanswered.items():
            Sender(course, name, acknowledged, left).send_one()
        wait_for(lambda: not course.ask("/queue?limit=1")["jobs"])
        lost = sum(
            course.get(f"/submissions/{each}/files/kernel.c", course.admin).body != source
            or course.show(course.admin, each)["status"] != "done"
            for each, source in acknowledged
        )
    with contextlib.closing(sqlite3.connect(course.data / "kjudge.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        [twice] = database.execute(
            "SELECT (SELECT count(*) - count(DISTINCT bytes) FROM files)"
            " + (SELECT count(*) - count(DISTINCT submission_id) FROM results"
            " WHERE cause != 'remeasure')"
        ).fetchone()
        [errors] = database.execute(
            "SELECT count(*) FROM results WHERE verdict = 'judge_error'"
        ).fetchone()
    return len(acknowledged), lost, twice, errors, under_way

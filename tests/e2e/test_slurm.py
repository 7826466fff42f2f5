"""Judging through srun, on a real Slurm."""

import json
import os
import signal
import subprocess

import pytest
from hosts import entry, kernel, lasting, outcome, stage, submit, wait_for_call, wait_for_service
from server import RMSNORM, Server, wait_for
from slurm import Slurm
from support import ROOT

[EXAMPLE] = json.loads((ROOT / "deploy/slurm.json").read_text())["devices"]
FOREVER = {"limits": {"call_s": 600}}


@pytest.fixture(scope="module")
def cluster():
    with Slurm() as running:
        yield running


def through_srun(cluster, label, *options, **fields):
    return entry(label, cluster.command("srun", "--gres=gpu:1", *options), **fields)


def test_a_server_with_no_card_judges_cuda_on_the_card_that_slurm_gives(cluster, tmp_path, standin):
    node = standin("cuda", cards=2)
    variables = [f"{name}={value}" for name, value in node.items() if os.environ.get(name) != value]
    launcher = cluster.command("env", *variables, *EXAMPLE["launcher"].split())
    device = EXAMPLE | {"suite": "tiny", "launcher": launcher}
    source = (ROOT / "kernels" / RMSNORM / "starters/starter.cu").read_bytes()
    with Server(tmp_path, {"devices": [device]}) as server:
        report = server.report(server.admin, submit(server, [("k.cu", source)]))
        assert (report["verdict"], report["device"]) == ("accepted", "cuda:0"), report["message"]
        assert "H100" in report["device_model"] == server.board()["device_model"]
        assert report["problem_version"] == server.board()["problem_version"]


def test_the_example_fills_the_cards_and_cancelling_or_stopping_frees_them(cluster, tmp_path):
    launcher = cluster.command(*EXAMPLE["launcher"].split())
    device = EXAMPLE | {"name": "cpu", "suite": "tiny", "launcher": launcher}
    with Server(tmp_path, {"devices": [device]} | FOREVER) as server:
        submissions = [submit(server, kernel("pause();")) for _ in range(6)]

        def wait_for_counts(*counts):
            wait_for(lambda: (len(cluster.jobs("RUNNING")), len(cluster.jobs("PENDING"))) == counts)

        def cancel_one(at):
            chosen = wait_for(lambda: [each for each in submissions if stage(server, each) == at])[
                0
            ]
            server.request("POST", f"/submissions/{chosen}/cancel", server.admin).json()
            assert outcome(server, chosen)[0] == "cancelled"

        wait_for_counts(4, 2)
        wait_for(lambda: [stage(server, each) for each in submissions].count("launching") == 2)
        cancel_one("launching")
        wait_for_counts(4, 1)
        cancel_one("checking")
        wait_for_counts(4, 0)
        assert "out of service" not in server.log.read_text()
    wait_for(lambda: not cluster.jobs("RUNNING,PENDING"))


def test_time_in_slurms_queue_is_not_charged(cluster, tmp_path):
    device = through_srun(cluster, "gpu", silence_s=3, wait_s=1)
    with Server(tmp_path, {"devices": [device], "limits": {"job_s": 10}}) as server:
        wait_for_service(server, "gpu")
        hog = cluster.command("srun", "--nodes=2", "--exclusive", "sleep", "600")
        with subprocess.Popen(hog) as other_user:
            try:
                wait_for(lambda: cluster.jobs("RUNNING"))
                submission = submit(server, kernel())
                waiting = wait_for(lambda: cluster.jobs("PENDING"))
                with pytest.raises(subprocess.TimeoutExpired):
                    other_user.wait(10.5)
                assert (cluster.jobs("PENDING"), stage(server, submission)) == (
                    waiting,
                    "launching",
                )
            finally:
                other_user.terminate()
        assert outcome(server, submission) == ("accepted", "gpu")


def test_a_job_survives_one_scancel(cluster, tmp_path):
    with Server(tmp_path, {"devices": [through_srun(cluster, "gpu")]}) as server:
        submission = submit(server, lasting(6))
        wait_for_call(server, submission)
        [job] = cluster.jobs("RUNNING")
        cluster.run("scancel", job)
        assert outcome(server, submission) == ("accepted", "gpu")
        assert "was lost" in server.log.read_text()
        assert server.row_count("results") == 1


def test_a_killed_server_leaves_no_job_on_a_node(cluster, tmp_path):
    with Server(tmp_path, {"devices": [through_srun(cluster, "gpu")]} | FOREVER) as server:
        wait_for_call(server, submit(server, kernel("pause();")))
        assert cluster.jobs("RUNNING")
        server.stop(signal.SIGKILL)
        wait_for(lambda: not cluster.jobs("RUNNING"))


@pytest.mark.parametrize("whole_node", [False, True], ids=["slurmd alone", "the whole node"])
def test_judging_survives_a_killed_slurmd(tmp_path, whole_node):
    with (
        Slurm() as cluster,
        Server(tmp_path, {"devices": [through_srun(cluster, "gpu", silence_s=3)]}) as server,
    ):
        submission = submit(server, lasting(6))
        wait_for_call(server, submission)
        [node] = cluster.jobs("RUNNING").values()
        (cluster.kill_node if whole_node else cluster.kill_slurmd)(node)
        assert outcome(server, submission) == ("accepted", "gpu")
        assert not whole_node or "fell silent" in server.log.read_text()
        assert outcome(server, submit(server, kernel())) == ("accepted", "gpu")

"""Cases take turns in one memory, which is made ahead of them. None of that may show."""

import json
import resource

import pytest
from support import copy_problem, judge, starter, write

RMSNORM = "fused_add_rmsnorm"


def reporting(folder, report):
    """The starter, which then prints what `report` does."""
    text = starter(RMSNORM).read_text().replace("run_kernel", "honest")
    return write(
        folder / "kernel.c",
        f"""#define _GNU_SOURCE
        #include <stdio.h>
        #include <sys/mman.h>
        {text}
        static unsigned hash(const void *bytes, long size) {{
            unsigned sum = 0;
            for (long i = 0; i < size; i++)
                sum = sum * 31 + ((const unsigned char *)bytes)[i];
            return sum;
        }}
        void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y,
                        f16 *residual_out, int64_t B, int64_t H, float eps) {{
            honest(x, residual, weight, y, residual_out, B, H, eps);
            {report}
        }}""",
    )


def with_cases(folder, rows, hidden_rows=()):
    def cases(sizes, prefix):
        return [{"name": f"{prefix}{each}", "values": {"B": each, "H": 1024}} for each in sizes]

    suite = {"cases": cases(rows, "rows")}
    if hidden_rows:
        suite["hidden"] = cases(hidden_rows, "secret")
    return copy_problem(RMSNORM, folder / "problem", suites={"small": suite})


def printed(*arguments):
    report = judge(*arguments)
    assert report["verdict"] == "accepted", report["message"]
    return report["output"].split(), report["hidden_output"].split()


def test_a_seed_gives_the_inputs_that_it_gave_in_every_release(tmp_path):
    kernel = reporting(tmp_path, 'printf("%08x ", hash(x, 2 * B * H));')
    public, _ = printed(RMSNORM, kernel, "--seed", 1, "--mode", "test")
    assert public == ["c29ea047", "1ed87716", "9abadf20", "cf565719", "a3e5d4af"]


def test_a_case_and_what_lies_around_its_inputs_are_the_same_alone_and_after_others(tmp_path):
    kernel = reporting(tmp_path, 'printf("%08x ", hash(x - 2048, 2 * (weight + H + 4096 - x)));')
    rows = (40, 3, 100, 7)
    run = (with_cases(tmp_path, rows), kernel, "--seed", 5, "--mode", "test")
    alone = [printed(*run, "--case", f"rows{each}")[0][0] for each in rows]
    assert printed(*run)[0] == alone
    assert len(set(alone)) == len(rows)


@pytest.mark.parametrize(
    ("rows", "hidden_rows", "seen"),
    [((1, 600), (2,), (["1", "1"], ["0"])), ((1, 2), (600,), (["0", "0"], ["1"]))],
)
def test_public_and_hidden_cases_cannot_tell_each_others_size(tmp_path, rows, hidden_rows, seen):
    probe = """char *own = mremap((void *)((long)y & ~4095L), 0, 1 << 20, MREMAP_MAYMOVE);
        printf("%d ", madvise(own, 1 << 20, MADV_POPULATE_WRITE) == 0);"""
    cases = with_cases(tmp_path, rows, hidden_rows)
    data = json.loads((cases / "problem.json").read_text())
    # A ranked job needs one case to time, and the kernel says nothing in that.
    data["suites"]["small"]["cases"].append(
        {"name": "timed", "values": {"B": 16, "H": 2048}, "warmups": 0, "calls": 10}
    )
    write(cases / "problem.json", json.dumps(data))
    assert printed(cases, reporting(tmp_path, f"if (H == 1024) {{ {probe} }}")) == seen


def test_a_ulimit_stops_the_case_that_is_over_it_and_none_before(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    cases = with_cases(tmp_path, (3, 5, 2000))
    report = judge(cases, starter(RMSNORM), "--mode", "test", preexec_fn=limit)
    assert [case["verdict"] for case in report["cases"]] == ["accepted", "accepted", "judge_error"]

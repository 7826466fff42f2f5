"""One term of a course, from the roster to the gradebook, behind a real nginx."""

import csv
import datetime
import json
import shutil
import sys

import pytest
from course import Course, moment
from playwright.sync_api import expect
from proxy import campus_before, sign_in_settings
from support import ROOT, write
from terminal_user import TerminalUser
from visitor import Visitor

ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section
    Points Possible,,,,
"Lee, Ada",101,20230001,alee,A
"Wang, Bo",102,20230002,bwang,A
"Cruz, Cy",103,20230003,ccruz,B
"""

SOLUTION = """#include <stdint.h>

extern "C" void run_kernel(float *A, const float *B, int64_t N);

__global__ void add(float *sums, const float *terms, int64_t count)
{
    __shared__ float tile[64];
    int64_t first = blockIdx.x * (int64_t)blockDim.x, own = first + threadIdx.x;
    tile[threadIdx.x] = own < count ? terms[own] : 0.0f;
    __syncthreads();
    int64_t mirror = first + (blockDim.x - 1 - threadIdx.x);
    if (mirror < count)
        sums[mirror] = fmaf(1.0f, tile[mirror - first], sums[mirror]);
}

void run_kernel(float *A, const float *B, int64_t N) { add<<<(N + 63) / 64, 64>>>(A, B, N); }
"""
COPY = SOLUTION.replace("tile", "buffer").replace("mirror", "j").replace(";\n", "; // mine\n\n")


@pytest.fixture
def site(tmp_path):
    settings = {"devices": [{"name": "emu"}], "sign_in": sign_in_settings(tmp_path)}
    with Course(tmp_path, **settings) as course, campus_before(course, tmp_path) as running:
        yield running


def at_terminal(site, name, token):
    user = TerminalUser(site.judge.folder / name, KJUDGE_PYTHON=sys.executable)
    user.sees("login", site.url, "--ca-file", site.certificate, input=token)
    return user


def sign_in_on_campus(visitor, login):
    visitor.open("/account")
    visitor.page.context.clear_cookies()
    visitor.press("Sign in with your campus account")
    visitor.page.get_by_label("Campus ID").fill(login)
    visitor.page.keyboard.press("Enter")
    expect(visitor.page.locator("header")).to_contain_text(login)


def sign_out(visitor):
    visitor.open("/account")
    visitor.press("Sign out")
    expect(visitor.page.get_by_role("link", name="Sign in")).to_be_visible()


def set_up_the_lab(teacher):
    write(teacher.home / "canvas.csv", ROSTER)
    teacher.sees("admin", "roster", "canvas.csv", "--class", "cs")
    folder = shutil.copytree(ROOT / "tests/reference/add", teacher.home / "add")
    problem = json.loads((folder / "problem.json").read_text())
    problem["suites"]["small"]["hidden"] = [{"name": "secret", "values": {"N": 77}}]
    write(folder / "problem.json", json.dumps(problem))
    teacher.sees("admin", "problems", "add", "add")
    times = ("--start", moment(-86400), "--end", moment(3600), "--late-penalty", "10")
    teacher.sees("admin", "contests", "add", "lab", "--class", "cs", "--problems", "add", *times)


def test_a_term(site, page):
    teacher, visitor = at_terminal(site, "teacher", site.judge.admin), Visitor(page, None, site.url)
    set_up_the_lab(teacher)

    # Ada makes a token, and solves the problem on her own host.
    sign_in_on_campus(visitor, "alee")
    visitor.open("/account")
    page.get_by_label("Label").fill("laptop")
    visitor.press("New token")
    ada = at_terminal(site, "ada", page.get_by_role("dialog").locator("code").inner_text())
    page.keyboard.press("Escape")
    ada.sees("init", "add", "--lang", "cuda")
    assert "run_kernel" in (ada.home / "add.cu").read_text()
    write(ada.home / "add.cu", SOLUTION)
    assert [case["hidden"] for case in ada.json("run", "add", "add.cu")["cases"]] == [False]
    assert [case["hidden"] for case in ada.json("submit", "add", "add.cu")["cases"]] == [
        False,
        True,
    ]
    sign_out(visitor)

    # Bo sends her kernel, disguised, after the deadline.
    teacher.sees("admin", "contests", "set", "lab", "--end", moment())
    sign_in_on_campus(visitor, "bwang")
    visitor.open("/problems/add/submit")
    visitor.sees("Late: a submission sent now loses 10% of its score.")
    visitor.choose_file("add.cu", COPY.encode())
    visitor.press("Submit")
    expect(page.locator(".verdict")).to_have_text("Accepted")
    sign_out(visitor)

    visitor.sign_in(site.judge.admin, "/admin/contests/lab")
    bo = page.get_by_role("row", name="bwang")
    expect(bo).to_contain_text("90.00")
    bo.get_by_role("button", name="Extend").click()
    later = datetime.datetime.now() + datetime.timedelta(days=2)
    visitor.answer("Extend", **{"New deadline": f"{later:%Y-%m-%dT%H:%M}"})
    expect(bo).to_contain_text("100.00")

    visitor.follow("Look for copies")
    visitor.follow("alee · bwang")
    visitor.sees("100% similar")
    expect(page.locator(".pair")).to_contain_text("buffer[threadIdx.x]")
    visitor.follow("#2")
    visitor.press("Disqualify")
    visitor.answer("Disqualify", Reason="a copy")

    visitor.open("/admin/contests/lab")
    page.get_by_label("Format").select_option("canvas")
    with page.expect_download() as download:
        visitor.press("Download grades")
    with open(download.value.path(), encoding="utf-8-sig") as file:
        grades = {row[3]: float(row[-1]) for row in list(csv.reader(file))[-3:]}
    assert grades == {"alee": 100, "bwang": 0, "ccruz": 0}
    page.close()

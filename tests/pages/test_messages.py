"""The judge's fixed messages on the Chinese pages."""

import re

from server import starter, starter_with
from support import ROOT

FOLDERS = ("common", "judged", "problems", "sandbox", "store", "webapi")


def test_every_translated_message_is_one_that_the_judge_still_has(visitor, page):
    files = [file for name in FOLDERS for file in (ROOT / name).rglob("*")]
    source = "".join(file.read_text() for file in files if file.suffix in (".c", ".py"))
    source = re.sub(r'"\s*\n\s*f?"', "", source).replace('\\"', '"')
    visitor.open("/")
    tables = page.evaluate("import('./pages/zh/messages.js').then((module) => ({...module}))")
    pieces = [piece for english in tables["written"] for piece in re.split(r"\{\w+\}", english)]
    assert [piece for piece in pieces if piece not in source] == []
    for english, chinese in (tables["written"] | tables["assembled"]).items():
        assert set(re.findall(r"\{\w\}", english)) == set(re.findall(r"\{\w\}", chinese)), english


def test_failures_read_in_chinese_and_a_compilers_words_stay(server, visitor, page, complaints):
    token = server.new_user()
    failures = {
        starter_with("return;"): "个错误：它们从未被写入",
        starter_with("B -= 1;"): "最后一行",
        starter_with("*(volatile int *)0 = 1;"): "终止（在 run_kernel 中）：它使用了空指针",
        starter().replace(b"run_kernel", b"other"): "run_kernel 未定义",
        b"#error the kernel is not here\n": "#error the kernel is not here",
    }
    sent = [server.submit(token, source, mode="test") for source in failures]
    visitor.sign_in(token)
    page.evaluate("localStorage.setItem('kjudge.language', 'zh')")
    for submission, expected in zip(sent, failures.values(), strict=True):
        server.report(token, submission)
        visitor.open(f"/submissions/{submission}")
        visitor.sees(f"#{submission}")
        shown = page.locator("pre.notice").inner_text()
        assert expected in shown
        assert "#error" in shown or not re.search(r"\b(the|of|is|in|case)\b", shown)
    visitor.open("/problems/none")
    visitor.sees("没有题目“none”")
    assert "404" in complaints.pop()

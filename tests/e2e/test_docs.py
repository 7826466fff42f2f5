"""The manual's links lead somewhere, and its tutorial works."""

import re

import pytest
from support import ROOT, judge, kjudge, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    text = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in text] == []


def test_the_map_of_the_code_names_real_paths():
    paths = re.findall(r"`([a-z]+/[a-z_/.]*)`", prose(ROOT / "docs/architecture.md"))
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_option_of_run_is_described():
    options = re.findall(r"^ +(--[a-z-]+)", kjudge("run", "--help").stdout, re.M)
    text = (ROOT / "docs/commands.md").read_text()
    assert len(options) > 10
    assert [option for option in options if f"`{option}" not in text] == []


def test_the_tutorials_kernel_passes_and_fails_without_its_last_loop(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    source = re.search(r"```c\n(.*?)```", text, re.S)[1]
    whole = judge("fused_add_rmsnorm", write(tmp_path / "fast.c", source), "--mode", "test")
    assert whole["verdict"] == "accepted"

    cut = source[: source.rindex("for (")] + "}}"
    report = judge("fused_add_rmsnorm", write(tmp_path / "cut.c", cut), "--mode", "test")
    assert report["verdict"] == "wrong_answer"
    assert report["message"].split("; ")[-1] in text

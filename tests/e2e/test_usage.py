"""Help, suggestions, the manual page and completion, which all come from the command table."""

import os
import re
import shlex
import subprocess

import pytest
from support import BUILD, KJUDGE, ROOT, kjudge


@pytest.fixture(scope="module")
def commands():
    """Each command's options, by its name."""
    found = {}
    for section in kjudge("help", "--all").stdout.strip().split("\n\n"):
        name = re.match(r"kjudge((?: [a-z]+(?=[ :]))+)", section)[1].strip()
        found[name] = re.findall(r"^  (--[a-z-]+)", section, re.MULTILINE)
    assert {"run", "submit", "admin users add"} <= found.keys()
    return found


def complete(*words):
    return kjudge("complete", "--", *words).stdout.split()


def test_every_option_that_help_lists_is_accepted(commands):
    for name, options in commands.items():
        # The word after an option is its value, or else an operand.
        done = kjudge(*name.split(), *(word for each in options for word in (each, "1")), "--help")
        assert (done.returncode, done.stderr) == (0, ""), name
        assert done.stdout.startswith(f"kjudge {name}")


def test_every_command_and_option_is_completed(commands):
    for name, options in commands.items():
        *before, last = name.split()
        assert last in complete(*before, last[0])
        assert complete(*name.split(), "--") == [*options, "--help"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run", "ml"], ["mla"]),
        (["run", "--json", "--device", "cpu", "ml"], ["mla"]),
        (["run", "mla", ""], []),
        (["run", "--config", ""], []),
        (["problem", ""], ["new", "check"]),
        (["submissions", "--status", "r"], ["running"]),
        (["admin", "rejudge", "--problem", "ns"], ["nsa"]),
        (["help", "admin", "ro"], ["roster"]),
        (["nonsense", ""], []),
    ],
)
def test_operands_and_values_are_completed_and_files_are_left_to_the_shell(words, expected):
    assert complete(*words) == expected


SHELLS = {
    "bash": """source {script}/kjudge; COMP_WORDS=({kjudge} admin ro x); COMP_CWORD=2
               $(complete -p kjudge | cut -d' ' -f5) {kjudge}; echo "${{COMPREPLY[@]}}" """,
    "zsh": """fpath=({script}); autoload _kjudge; words=({kjudge} admin ro x); CURRENT=3
              compadd() {{ print ${{(P)2}} }}; _kjudge""",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_asks_kjudge_about_the_word_at_the_cursor(shell):
    folder = ROOT / "deploy/completion" / shell
    script = SHELLS[shell].format(script=shlex.quote(str(folder)), kjudge=shlex.quote(str(KJUDGE)))
    done = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("roster\n", "")


def test_the_manual_page_is_well_formed_and_has_every_command_and_option(commands):
    page = BUILD / "kjudge.1"
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", page], check=True)
    text = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=200", page], text=True)
    sections = re.split(r"^   kjudge ", re.sub(".\b", "", text), flags=re.MULTILINE)[1:]
    for (name, options), section in zip(commands.items(), sections, strict=True):
        assert section.startswith(name)
        assert re.findall(r"^ {7}(--[a-z-]+)", section, re.MULTILINE) == options


def test_the_manual_page_and_the_completions_are_installed(tmp_path):
    targets = ["install-man", "install-bashDATA", "install-zshDATA"]
    places = [f"DESTDIR={tmp_path}", "prefix=/usr"]
    subprocess.run(["make", "-s", "-C", BUILD, "-o", "kjudge.1", *targets, *places], check=True)
    installed = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert installed == {
        "usr/share/man/man1/kjudge.1",
        "usr/share/bash-completion/completions/kjudge",
        "usr/share/zsh/site-functions/_kjudge",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sbumit"], "unknown command 'sbumit'; did you mean 'submit'?"),
        (["RUN"], "did you mean 'run'?"),
        (["xyzzy"], "unknown command 'xyzzy'; see 'kjudge --help'"),
        (["x" * 5000], "unknown command 'xxx"),
        (["admin", "user"], "did you mean 'users'?"),
        (["admin", "users", "ad", "ada"], "did you mean 'add'?"),
        (["admin", "xyzzy"], "see 'kjudge admin --help'"),
        (["help", "bord"], "did you mean 'board'?"),
        (["run", "--devcie=cpu"], "unknown option '--devcie=cpu'; did you mean '--device'?"),
        (["run", "mla", "-json"], "unknown option '-json'; did you mean '--json'?"),
        (["run", "--json=yes"], "--json takes no value"),
        (["problems", "matmull"], "did you mean 'matmul'?"),
        (["problems", "rmsnorm"], "did you mean 'fused_add_rmsnorm'?"),
    ],
    ids=lambda value: value[0][:10] if isinstance(value, list) else "",
)
def test_a_typo_gets_the_nearest_name(words, message):
    done = kjudge(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_program_that_judges_has_no_http_or_sql_in_it():
    program = KJUDGE.with_name("kjudge-job")
    loaded = kjudge(program=program, input="", env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert "libsodium" in loaded
    for library in ("libcurl", "libmicrohttpd", "libsqlite3", "libarchive"):
        assert library not in loaded

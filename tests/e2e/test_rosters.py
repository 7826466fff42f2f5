"""Rosters in, and gradebooks out."""

import csv
import io
import subprocess

import pytest
from course import Course
from server import RMSNORM
from support import KJUDGE
from terminal_user import TerminalUser


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, registration="open") as running:
        yield running


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Course(tmp_path_factory.mktemp("course")) as running:
        yield running


@pytest.fixture
def organiser(course, tmp_path):
    return TerminalUser.of(course, tmp_path / "home", course.admin)


def load(course, sheet, query=""):
    sheet = sheet.encode() if isinstance(sheet, str) else sheet
    return course.request(
        "POST", f"/roster{query}", course.admin, sheet, {"Content-Type": "text/csv"}
    )


PLAIN = 'name,full name,team\n007,张三,红队\nada,"Ada, ""A""",\n'
SAVED = {
    "plain": (PLAIN, ""),
    "BOM and CRLF": ("\ufeff" + PLAIN.replace("\n", "\r\n"), ""),
    "CR, and none at the end": (PLAIN.replace("\n", "\r").strip(), ""),
    "semicolons": ('sep=;\nNAME;Full_Name;Team\n007;张三;红队\nada;"Ada, ""A""";\n', ""),
    "title and blank rows": ("Class list,,\n,,\n" + PLAIN.replace("\n", ",,\n\n,,\n"), ""),
    "spaces": (PLAIN.replace("007,张三", " 007\u00a0,\u3000张三 "), ""),
    "a formula for the zeros": (PLAIN.replace("007", '="007"'), ""),
    "that formula in quotes": (PLAIN.replace("007", '"=""007"""'), ""),
    "an apostrophe for the zeros": (PLAIN.replace("007", "'007"), ""),
    "a decimal point": (PLAIN.replace("007", "007.0"), ""),
    "id beside name": (PLAIN.replace("name,full name", "Student ID,Name"), ""),
    "GBK": (PLAIN.replace("name,full name,team", "学号,姓名,小组").encode("gbk"), "?encoding=GBK"),
    "UTF-16": (
        'Team\tUsername\tMark\tName\r\n红队\t007\t1\t张三\r\n\tada\t2\t"Ada, ""A"""\r\n'.encode(
            "utf-16"
        ),
        "?encoding=utf-16",
    ),
}


@pytest.mark.parametrize(("sheet", "query"), SAVED.values(), ids=SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(shared, sheet, query):
    stale = "name,full name,team\n007,stale,stale\nada,stale,stale\n"
    load(shared, stale, "?overwrite=true").json()
    assert load(shared, sheet, (query or "?") + "&overwrite=true").json()["updated"] == 2
    assert [
        (each["name"], each["full_name"], each["team"])
        for each in shared.ask("/users")["users"][1:]
    ] == [
        ("007", "张三", "红队"),
        ("ada", 'Ada, "A"', None),
    ]


WRONG = {
    "every wrong row": (
        "Title\r\n\r\nname,role\r\nok,\r\n,student\r\nbo,boss\r\n\r\nOK\r\n",
        "row 5: the name is empty; row 6: the role 'boss' is neither contestant nor organiser; "
        "row 8: the same name as row 4",
    ),
    "many": ("name,team\n" + ",x\n" * 500, "row 11: the name is empty; and 490 more"),
    "a cell too many": ("name,team\nok,a\nDoe, J,a\n", "row 3: it has more cells"),
    "open quote": ('name,notes\nok,"a\nbo,b\n', "row 2: a quotation mark"),
    "lost digits": ("id\nok\n2.02301E+11\n", "row 3: '2.02301E+11' has lost digits"),
    "a rule": ("name\nok\n-----\n", "row 3: '-----' does not look like a user"),
    "a sum": ("name,mark\nok,1\nTotal:,1\n", "row 3: 'Total:' does not look like a user"),
    "thousands": ('id\n"20,231,001"\n', "row 2: '20,231,001' is written as a quantity"),
    "a sum of numbers": ("name,id\nA,1\nB,2\nTotal,3\n", "row 4: 'Total' does not look"),
    "a count": ("id,name\n1,A\n2,B\n2 students\n", "row 4: '2 students' does not look"),
    "a date": ("id,name\n1,A\n2,B\n\n2025-03-01\n", "row 5: '2025-03-01' does not look"),
    "a source": ("name,email\nA B,a@x\nC D,c@x\n\nOffice of Records\n", "row 5: 'Office of"),
    "a signature": ("学号,姓名\n1,甲\n2,乙\n教务处\n", "row 4: '教务处' does not look"),
    "lost letters": ("id,name\n1,??\n", "row 2: the full name '??' has lost letters"),
    "CP1252": ("name\nJosé\n".encode("cp1252"), "CP1252 for a Western Excel"),
    "two headers": ("name\nok\nname\n", "row 3: it repeats the header"),
    "two columns": ("name,team,group\nok,a,b\n", "'team' and 'group' mean the same"),
    "the admin": ("name\nok\nAdmin\n", "row 3"),
    "no header": ("ada\nbo\n", "no header row"),
    "empty": ("", "no header row"),
    "no users": ("name\n", "no user below"),
    "GBK": ("name\n张三\n".encode("gbk"), "name its encoding"),
    "UTF-16": ("name\nada\n".encode("utf-16-le"), "name its encoding"),
    "workbook": (b"PK\x03\x04\x14\0", "save it as CSV"),
    "too long": ("name\n" + "a\n" * 60_000, "more than 50000 rows"),
}


@pytest.mark.parametrize(("sheet", "cause"), WRONG.values(), ids=WRONG)
def test_a_wrong_roster_imports_nobody_and_says_where(shared, sheet, cause):
    with shared.storing_nothing():
        assert cause in load(shared, sheet).refusal(400)


def test_a_roster_gives_tokens_to_new_users_only(course):
    kept, sheet = course.token("ada"), "name,role,mark\nAda,,1\n=1+1,Organizer,2\n"
    assert "unknown encoding" in load(course, sheet, "?encoding=klingon").refusal(400)
    with course.storing_nothing():
        assert load(course, sheet, "?dry_run=true").json() == {
            "created": [{"name": "=1+1", "token": "", "full_name": None, "email": None}],
            "reissued": [],
            "name_column": "name",
            "test_students": 0,
            "updated": 1,
            "ignored_columns": ["mark"],
        }
    handout = load(course, sheet, "?format=csv").body
    _, row = handout.decode().splitlines()
    assert row.startswith('"\'=1+1","kj_')
    assert course.get("/me", row.split('"')[3]).json()["role"] == "organiser"
    assert course.get("/me", kept).status == 200
    assert load(course, handout).json()["created"] == []


def enrol(course, sheet, query=""):
    created = load(course, sheet, query).json()["created"]
    course.tokens |= {each["name"]: each["token"] for each in created}
    return [(each["name"], each["full_name"]) for each in created]


@pytest.mark.parametrize("encoding", ["GBK", "CP1252", "UTF-16"])
def test_a_utf8_roster_is_not_read_in_another_encoding(shared, encoding):
    assert "is in UTF-8" in load(shared, "name\n张三\nJosé\n", f"?encoding={encoding}").refusal(400)


def test_the_advised_encoding_reads_a_western_excels_file(course):
    sheet = "id;name\n1;Jürgen Müller\n".encode("cp1252")
    assert enrol(course, sheet, "?encoding=CP1252") == [("1", "Jürgen Müller")]


@pytest.mark.parametrize("row", ["1,Bo,ada@a.test", "1,Ada,bo@a.test", "1,,"])
def test_a_second_class_does_not_take_over_the_firsts_accounts(course, row):
    enrol(course, "ID,Name,Email\n1,Ada,ada@a.test\n")
    second = f"ID,Name,Email\n2,Cy,cy@a.test\n{row}\n"
    with course.storing_nothing():
        assert "row 3: '1' is " in load(course, second).refusal(409)
    assert course.ask("/users/1")["full_name"] == "Ada"
    assert load(course, second, "?overwrite=true").json()["updated"] == 1


def test_a_stranger_with_a_listed_name_is_named_and_given_nothing(course):
    stranger = course.post_user(None, "Helper").json(201)["token"]
    sheet = "name,role,team\nhelper,organiser,red\n"
    for query in ("", "?overwrite=true"):
        assert "row 2: 'helper'" in load(course, sheet, query).refusal(409)
    course.get("/backup", stranger).refusal(403)
    assert course.get("/me", stranger).json()["team"] is None
    load(course, sheet, "?adopt=true").json()
    assert course.get("/me", stranger).json()["role"] == "organiser"


def test_a_person_keeps_one_account_through_a_rename_and_another_export(course):
    enrol(course, "Username,Student ID,Name,Email\nada,17,Ada,ada@a.test\n")
    course.organise("PATCH", "/users/ada", name="countess")
    assert enrol(course, "Username,Name\nada,Ada\n") == []
    assert enrol(course, "Student ID,Name\n17,Ada\n18,Bo\n") == [("18", "Bo")]
    assert enrol(course, "Student ID,Name,Email\n19,Ada,ada@a.test\n") == [("19", "Ada")]


def test_a_renamed_students_login_cannot_be_registered(course):
    enrol(course, "Username,Name\nada,Ada\n")
    course.organise("PATCH", "/users/ada", name="countess")
    assert "taken" in course.post_user(None, "Ada").refusal(409)


def test_no_cell_becomes_a_formula_under_any_separator(course):
    names = ["a;=1+1", 'b;"=1+1', "c; @SUM(1)", "＝1+1"]
    for name in names:
        course.token(name)
    course.add_contest()
    text = course.get("/contests/lab/grades?format=csv", course.admin).body.decode("utf-8-sig")
    for separator in ",;\t":
        for row in csv.reader(text.splitlines(), delimiter=separator):
            assert not any(cell.lstrip(' "').startswith(tuple("=@＝")) for cell in row), row
    assert load(course, text).json()["updated"] == len(names)


def on_a_small_disk(user, pages_used, *words):
    """Runs a command with small/ as a disk of two pages."""
    (user.home / "small").mkdir(exist_ok=True)
    script = f"""mount -t tmpfs -o size=8k small small
        head -c {4096 * pages_used} /dev/zero >small/ballast; exec "$@" """
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", KJUDGE, *words]
    return subprocess.run(
        command, env=user.environment, cwd=user.home, capture_output=True, text=True
    )


def test_a_full_disk_loses_no_token(course, organiser):
    (organiser.home / "class.csv").write_text("name\n" + "".join(f"s{n}\n" for n in range(99)))
    words = ("admin", "roster", "class.csv", "--output", "small/tokens.csv")
    with course.storing_nothing():
        assert "No space left" in on_a_small_disk(organiser, 2, *words).stderr
    filled = on_a_small_disk(organiser, 1, *words)
    assert (filled.returncode, "No space left" in filled.stderr) == (3, True)
    name, token = filled.stdout.splitlines()[-1].split()[:2]
    assert course.get("/me", token).json()["name"] == name == "s98"


@pytest.mark.parametrize(("option", "old_status"), [("--new-tokens", 200), ("--rotate", 401)])
def test_tokens_are_issued_again_in_bulk(course, organiser, option, old_status):
    (organiser.home / "class.csv").write_text("name\nada\nbo\n")
    enrol(course, "name\nada\nbo\n")
    said = organiser.sees("admin", "roster", "class.csv", option, "--output", "tokens.csv")
    assert ("0 new, 2 updated" in said, "kj_" in said) == (True, False)
    rows = csv.DictReader((organiser.home / "tokens.csv").read_text("utf-8-sig").splitlines())
    assert [course.get("/me", row["token"]).json()["name"] for row in rows] == ["ada", "bo"]
    assert course.get("/me", course.token("ada")).status == old_status


CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (4411),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Ash, Ada",501,00789,ada7,GPU 01,9.00,90.00
"Birch, Bo",502,,bo8,GPU 01 and GPU 02,,
"Student, Test",599,,{"3f" * 20},GPU 01,,
"""
MOODLE_GRADES = """\
"First name","Last name","ID number",Institution,Department,"Email address","Course total (Real)"
Ada,Ash,00789,,,ada@a.test,-
Bo,Birch,00790,,,bo@a.test,-
"""
MOODLE_PARTICIPANTS = """\
\ufeff"First name",Surname,"Email address",Groups
Ada,Ash,ada@a.test,"Mon, Red"
Bo,Birch,bo@a.test,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Last Access","Availability","Total [Total Pts: up to 0 Score] |77"
"Ash","Ada","ada7","00789","2025-03-01 09:00:00","Yes",""
"Birch","Bo","bo8","","","Yes",""
"Cole_PreviewUser","Cy","cy_previewuser","","","Yes",""
"""  # noqa: E501
EXPORTS = {
    "Canvas": (CANVAS, "", ["ada7", "bo8"]),
    "Moodle's grades": (MOODLE_GRADES, "", ["00789", "00790"]),
    "without every number": (MOODLE_GRADES.replace("00790", ""), "", ["ada@a.test", "bo@a.test"]),
    "Moodle's participants": (MOODLE_PARTICIPANTS, "", ["ada@a.test", "bo@a.test"]),
    "Blackboard": (BLACKBOARD, "", ["ada7", "bo8"]),
    "its .xls": (BLACKBOARD.replace('","', '"\t"').encode("utf-16"), "UTF-16", ["ada7", "bo8"]),
}


@pytest.mark.parametrize(("sheet", "encoding", "names"), EXPORTS.values(), ids=EXPORTS)
def test_a_gradebooks_export_is_a_roster(shared, sheet, encoding, names):
    assert enrol(shared, sheet, f"?dry_run=true&encoding={encoding}") == [
        (names[0], "Ash, Ada"),
        (names[1], "Birch, Bo"),
    ]


def test_grades_are_written_as_each_gradebook_imports_them(course, organiser):
    def exported(kind, *options):
        text = organiser.sees("admin", "grades", "lab", "--format", kind, *options)
        return list(csv.reader(io.StringIO(text)))

    enrol(course, CANVAS)
    course.organise("PATCH", "/users/ada7", email="ada@a.test")
    course.token("trial")
    mimic = {"name": "mimic", "full_name": "Birch, Bo", "email": "bo@a.test"}
    course.tokens["mimic"] = course.send("POST", "/users", None, **mimic).json(201)["token"]
    course.add_contest(problems=[{"problem": RMSNORM, "weight": 2}])
    course.enter("ada7", 61.237)
    course.enter("mimic", 1)
    assert exported("canvas") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "lab"],
        ["    Points Possible", "", "", "", "", "200"],
        ["Ash, Ada", "501", "00789", "ada7", "", "122.47"],
        ["Birch, Bo", "502", "", "bo8", "", "0"],
        ["mimic (on no roster)", "", "", "mimic", "", "2"],
    ]
    assert exported("moodle") == [
        ["Username", "ID number", "Email address", "lab"],
        ["ada7", "00789", "ada@a.test", "61.24"],
        ["bo8", "unknown for bo8", "unknown for bo8", "0"],
        ["mimic", "unknown for mimic", "unknown for mimic", "1"],
    ]
    course.block("bo8")
    refusal = organiser.is_refused("admin", "grades", "lab", "--format", "blackboard")
    assert "'bo8' may yet change" in refusal
    assert exported("blackboard", "--unsettled") == [
        ["Username", "lab"],
        ["ada7", "122.47"],
        ["bo8", "0"],
        ["mimic", "2"],
    ]

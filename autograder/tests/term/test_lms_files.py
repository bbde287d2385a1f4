"""Times and names come in from an LMS's files, and only our marks go back changed."""

import pytest
from classes import read_csv, write_text, write_zip
from small_class import FIRST

MOODLE = (
    "Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (submission),"
    "Last modified (grade),Feedback comments\n"
    'Participant 7,Ana Ruiz,ana@example.org,,5.00,"Thursday, 10 January 2030, 12:30 PM",-,{}\n'
    "Participant 8,Bo Li,bo@example.org,,5.00,-,-,\n"
)
LOCAL_NAMES = {
    "cp1252": "Zoë Müller",
    "cp1250": "Łukasz Dvořák",
    "cp1251": "Зоя Ким",
    "cp949": "김민준",
    "gbk": "李明",
    "mac-roman": "Zoë Müller",
}


@pytest.fixture
def lms(term, command):
    """Collect the file called `name`, and grade it."""
    term.set_due()
    term.configure("LatePolicy.percent_per_day = 10")

    def take(name, *options, text=None):
        write_zip(term.root / "in.zip", {name: term.work(text=text)})
        return command("collect", FIRST, "in.zip", *options) + command("grade", FIRST)

    return take


def exported(term, command, text):
    write_text(term.root / "lms.csv", text)
    return command("export", "marks", FIRST, "--gradebook", "lms.csv", "-o", "out.csv")


def test_moodles_times_are_read_in_the_zone_that_is_stated(term, lms):
    write_text(term.root / "sheet.csv", MOODLE.format(""))
    arguments = ("Ana Ruiz_7_assignsubmission_file_/work.ipynb", "--roster", "sheet.csv")
    assert "were read in UTC" in lms(*arguments)
    assert term.scores()["ana@example.org"] == "2.7"
    said = lms(*arguments, "--timezone", "Europe/Paris")
    assert "is 2030-01-10 11:30 UTC" in said and "0 replaced, 1 unchanged" in said
    assert term.scores()["ana@example.org"] == "3"


def test_canvas_late_costs_nothing_until_a_csv_has_the_time_which_then_stays(term, lms, command):
    name = "ruizana_LATE_11_500_work.ipynb"
    assert "No penalty was applied" in lms(name)
    row = term.rows()["11"]
    assert (row["score"], row["late"]) == ("3", "late") and "No penalty" in row["note"]

    write_text(term.root / "times.csv", "ID,Submitted at\n11,11/01/2030 13:00\n")
    refusal = command("collect", FIRST, "in.zip", "--times", "times.csv", exit_code=2)
    assert "the row of 11" in refusal and "day or the month first" in refusal
    write_text(term.root / "times.csv", "ID,Submitted at\n11,2030-01-11T13:00Z\n12,2030-01-01 9:00")
    assert "The time of 12 matches no student" in lms(name, "--times", "times.csv")
    assert "1 unchanged" in lms(name)
    assert term.scores() == {"11": "2.4"}
    assert "earlier time of handing in was kept: 11" in lms(name, text="More.")
    assert term.rows()["11"]["timestamp"] == "2030-01-11 13:00:00"


@pytest.mark.parametrize("encoding", LOCAL_NAMES)
def test_a_roster_that_is_not_unicode_is_never_garbled_silently(term, command, encoding):
    name = LOCAL_NAMES[encoding]
    (term.root / "list.csv").write_bytes(f"Student,ID,Sums\n{name},11,\n".encode(encoding))
    write_zip(term.root / "in.zip", {"11.ipynb": ""})
    said = command("collect", FIRST, "in.zip", "--roster", "list.csv")
    assert "is not Unicode, and was read as" in said and "--encoding" in said
    assert term.rows()["11"]["last_name"] in said
    assert encoding != "cp1252" or name in said

    command("collect", FIRST, "in.zip", "--roster", "list.csv", "--encoding", encoding)
    assert term.rows()["11"]["last_name"] == name
    command("export", "marks", FIRST, "--gradebook", "list.csv", "--encoding", encoding)
    assert read_csv(term.root / f"{FIRST}_marks.csv", "ID")["11"]["Student"] == name


@pytest.mark.parametrize("comment", ["- see me", "=good=", '" 1,5 "', "'007"])
def test_a_comment_goes_back_as_it_came(term, lms, command, comment):
    lms("Ana Ruiz_7_assignsubmission_file_/work.ipynb")
    exported(term, command, MOODLE.format(comment))
    before, after = (read_csv(term.root / name, "Identifier") for name in ("lms.csv", "out.csv"))
    before["Participant 7"]["Grade"] = "3"
    assert after == before


def test_an_excused_student_stays_excused(term, lms, command):
    lms("ruizana_11_500_work.ipynb")
    said = exported(term, command, "Student,ID,Section,Sums (1)\nAna Ruiz,11,S,EX\n")
    assert "11 is excused" in said
    assert read_csv(term.root / "out.csv", "ID")["11"]["Sums (1)"] == "EX"


def test_canvass_split_names_start_the_file_exactly(term, lms, command):
    lms("ruizana_11_500_work.ipynb")
    header = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Integration ID,Section"
    exported(term, command, f"\ufeff{header},Notes,Sums (1)\nRuiz,Ana,11,,,,S,Ill in May,\n")
    expected = f"{header},Sums (1)\r\nRuiz,Ana,11,,,,S,3\r\n"
    assert (term.root / "out.csv").read_bytes() == expected.encode()

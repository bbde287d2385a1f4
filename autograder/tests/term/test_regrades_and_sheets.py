"""Regrades, marks entered by hand, and the term's sheet."""

import pytest
from classes import read_csv, write_text
from small_class import FIRST, ONLY_VISIBLE, SECOND, UNSET, WRONG

CANVAS = (
    "Student,ID,SIS Login ID,Section,Sums (1),Essay (2),Week two (3)\n"
    "Points Possible,,,,10,5,5\nA,1,ana,S,,4,\nB,2,bo,S,,3,\n"
)


def test_one_student_is_regraded_and_the_change_is_listed(term, command):
    for student in ("ana", "bo"):
        term.hand_in(student, ONLY_VISIBLE)
    assert "Changed marks" not in command("grade", FIRST)
    for student in ("ana", "bo"):
        term.hand_in(student)
    assert "Changed marks\n  ana  1 -> 3\n" in command("grade", FIRST, "--student", "ana")
    assert term.scores() == {"ana": "3", "bo": "not graded"}
    assert "cy has no submission" in command("grade", FIRST, "--student", "cy", exit_code=2)


def test_a_mark_is_entered_for_a_pdf_and_lasts_as_long_as_that_file(term, command):
    term.set_due()
    term.configure("LatePolicy.percent_per_day = 50")
    term.hand_in("ana", None, time="2030-01-10 13:00:00 UTC")
    assert "holds no notebook" in command("grade", FIRST, exit_code=1)
    assert "between 0 and 5" in command("mark", FIRST, "ana", 6, exit_code=2)
    assert "not in the gradebook" in command("mark", FIRST, "anna", 4, exit_code=2)
    assert "ana has 2 for" in command("mark", FIRST, "ana", 4)
    assert "Marked by hand\n  ana  2\n" in command("grade", FIRST, "--force")
    assert term.scores() == {"ana": "2"}

    term.hand_in("ana", None, "Another file.")
    assert term.scores() == {"ana": "not graded"}
    term.hand_in("ana", ONLY_VISIBLE)
    assert "ana  2 -> 1\n" in command("grade", FIRST)
    assert term.scores() == {"ana": "1"}
    assert "in Formgrader" in command("mark", FIRST, "ana", 4, exit_code=2)


def test_a_mark_is_entered_for_work_on_paper(term, command):
    with term.folder.gradebook() as gradebook:
        gradebook.add_student("007", email="ana@example.org")
    command("mark", FIRST, "ana@example.org", 3.5)
    assert term.scores() == {"007": "3.5"}


@pytest.fixture
def two_weeks(term):
    """bo skipped a week, and cy waits for a marker."""
    term.set_due()
    term.configure("LatePolicy.percent_per_day = 10")
    term.hand_in("ana", text="Linear.", time="2030-01-10 13:00:00 UTC")
    term.hand_in("bo", WRONG)
    term.hand_in("cy")
    term.hand_in("ana", ONLY_VISIBLE, week=SECOND)
    term.hand_in("cy", text="A sum.", week=SECOND)
    for week in (FIRST, SECOND):
        term.grade(week)
    term.mark("ana", 2)
    return term


def test_the_terms_sheet_has_no_silent_zero(two_weeks, command):
    assert f"nobody has handed them in: {UNSET}" in command("export", "marks", "--term")
    rows = read_csv(two_weeks.root / "term_marks.csv", "student_id")
    assert list(rows["ana"])[4:] == [FIRST, SECOND, "total", "max_score", "missing", "note"]
    assert {who: list(row.values())[4:9] for who, row in rows.items()} == {
        "ana": ["4.5", "1", "5.5", "10", ""],
        "bo": ["0", "", "0", "10", f"{SECOND}: not submitted"],
        "cy": ["3", "", "", "10", f"{SECOND}: awaiting a manual mark"],
    }


def test_a_column_an_exercise(two_weeks, command):
    two_weeks.mark("ana", 0.5, "double_two")
    command("export", "marks", FIRST, "--by-exercise")
    row = read_csv(two_weeks.root / f"{FIRST}_exercises.csv", "student_id")["ana"]
    columns = ("double", "why", "late_submission_penalty", "total")
    assert [row[name] for name in columns] == ["2.5", "2", "0.45", "4.05"]
    command("export", "marks", "--term", "--by-exercise")
    row = read_csv(two_weeks.root / "term_exercises.csv", "student_id")["cy"]
    assert [row[f"{SECOND}/double"], row[f"{SECOND}/why"], row[SECOND]] == ["3", "", ""]


def test_one_run_fills_several_columns(two_weeks, command):
    export = ("export", "marks", "--gradebook", write_text(two_weeks.root / "canvas.csv", CANVAS))
    said = command(*export)
    assert f"Left out {SECOND}" in said and "Keep the LMS's own late policy off" in said
    command(*export, "--column", f"{SECOND}=Week two")
    rows = read_csv(two_weeks.root / "all_marks.csv", "ID")
    assert [list(row.items())[4:] for row in rows.values()][1:] == [
        [("Sums (1)", "9"), ("Week two (3)", "1")],
        [("Sums (1)", "0"), ("Week two (3)", "")],
    ]
    assert "would share the column" in command(*export, "--column", f"{SECOND}=Sums", exit_code=2)

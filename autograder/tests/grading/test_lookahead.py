import pytest
from students import FIRST, SOLVED, hand_in, points, worked

from jaxcourse.errors import CourseError
from jaxcourse.grading.lookahead import Lookahead
from jaxcourse.grading.scoring.marks import Marks

WRONG = {FIRST: "def count_params(params): return -1"}


def score(lookahead, folder):
    return Marks.of(lookahead.run(folder)).score


def test_each_submission_runs_once_and_the_next_starts_early(master, runner, tmp_path, monkeypatch):
    first = hand_in(tmp_path, master, "a", worked(master)).parent
    second = hand_in(tmp_path, master, "b", worked(master, **WRONG)).parent
    lookahead, started = Lookahead(master, runner, [second, first]), []
    start = lookahead._start
    monkeypatch.setattr(lookahead, "_start", lambda folder: started.append(folder) or start(folder))
    assert score(lookahead, first) == points(master, *SOLVED)
    assert sorted(started) == [first, second]
    assert score(lookahead, second) == points(master, *SOLVED[1:])
    assert len(started) == 2


def test_work_that_changes_after_its_early_start_is_run_again(master, runner, tmp_path):
    folders = [hand_in(tmp_path, master, student, worked(master)).parent for student in "ab"]
    lookahead = Lookahead(master, runner, folders)
    lookahead.run(folders[0])
    hand_in(tmp_path, master, "b", worked(master, **WRONG))
    assert score(lookahead, folders[1]) == points(master, *SOLVED[1:])


def test_a_damaged_file_is_reported_in_its_own_turn(master, runner, tmp_path):
    sound, damaged = (hand_in(tmp_path, master, student, worked(master)) for student in "ab")
    damaged.write_text(damaged.read_text()[:3000])
    lookahead = Lookahead(master, runner, [sound.parent, damaged.parent])
    assert score(lookahead, sound.parent) == points(master, *SOLVED)
    with pytest.raises(CourseError, match="cut short"):
        lookahead.run(damaged.parent)

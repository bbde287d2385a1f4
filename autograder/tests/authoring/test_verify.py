"""`verify` and `build --check` fail when they should."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from commands import jaxcourse
from students import FIRST, PYTREES, cell, checks_of, place

from jaxcourse.authoring.known_answers import solutions
from jaxcourse.authoring.release import write_release
from jaxcourse.authoring.verify import verify
from jaxcourse.errors import CourseError
from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master, hidden_part


@pytest.fixture
def course(master, tmp_path):
    """A course of one exercise."""
    notebook = nbformat.read(master.path, as_version=4)
    notebook.cells = notebook.cells[: place(notebook, checks_of(master, FIRST)[-1]) + 1]
    path = tmp_path / "source" / PYTREES / master.path.name
    path.parent.mkdir(parents=True)
    nbformat.write(notebook, path)
    shutil.copy(master.course.root / "nbgrader_config.py", tmp_path)
    write_release(Course(tmp_path), PYTREES)
    return Course(tmp_path)


def rewrite(path, cell_id, source):
    notebook = nbformat.read(path, as_version=4)
    cell(notebook, cell_id).source = source
    nbformat.write(notebook, path)


def problems(course, runner, answers=""):
    course.answers(PYTREES).parent.mkdir(parents=True)
    course.answers(PYTREES).write_text(answers)
    with ThreadPoolExecutor(1) as pool:
        return "\n".join(verify(Master.load(course, PYTREES), runner, pool).problems)


def test_a_sound_module_has_no_problems(course, runner):
    assert problems(course, runner) == ""


@pytest.mark.parametrize(
    ("mark", "result", "problem"),
    [
        ("right('count_params')", "0", "must earn every point"),
        ("wrong('count_params', says='no such words')", "0", "must be told"),
        (
            "wrong('count_params', says='x')",
            "sum(x.size for x in jax.tree.leaves(p))",
            "earns every",
        ),
    ],
)
def test_a_mislabelled_answer_is_found(course, runner, mark, result, problem):
    assert problem in problems(course, runner, f"@{mark}\ndef answer(p):\n    return {result}\n")


def test_a_wrong_solution_is_found(course, runner):
    rewrite(course.master(PYTREES), FIRST, "def count_params(params): return 0")
    assert "the solution must earn every point" in problems(course, runner)


def test_a_test_that_the_starter_passes_is_found(master, course, runner):
    rewrite(course.master(PYTREES), checks_of(master, FIRST)[0], "assert count_params")
    assert "the starter must be unattempted" in problems(course, runner)


def test_secrets_in_the_release_are_found(master, course, runner):
    rewrite(course.released(PYTREES), FIRST, solutions(master)[FIRST])
    hidden = "\n".join(hidden_part(test) for test in master.exercises[0].tests)
    course.released(PYTREES).with_name("notes.txt").write_text(hidden)
    found = problems(course, runner)
    assert "shows the solution of count_params" in found
    assert "notes.txt in release/ shows the hidden test" in found


def test_build_check_fails_on_a_stale_release_and_build_mends_it(course):
    rewrite(course.master(PYTREES), "title", "# A new title")
    commands = [("build", "--check"), ("build",), ("build", "--check")]
    assert [jaxcourse(*command, cwd=course.root).returncode for command in commands] == [1, 0, 0]


def test_a_broken_master_leaves_the_release_alone(course):
    before = course.released(PYTREES).read_bytes()
    rewrite(course.master(PYTREES), FIRST, "### BEGIN SOLUTION\npass")
    with pytest.raises(CourseError, match="no end solution"):
        write_release(course, PYTREES)
    assert course.released(PYTREES).read_bytes() == before

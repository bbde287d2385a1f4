"""Work begun on the first release is graded against today's masters as if nothing had changed."""

import nbformat
import pytest
from samples import EARNED, unpack
from students import PYTREES, add_code, cell, execute, marks, printed, save

from jaxcourse.authoring.known_answers import solutions
from jaxcourse.grading.intake.submission import job_for_folder
from jaxcourse.layout import Course
from jaxcourse.limits import Limits
from jaxcourse.notebooks.master import Master, role_of


def as_it_is(each):
    pass


def without_metadata(each):
    each.metadata = {}


def without_ids(each):
    each.metadata = {"id": f"colab-{each.pop('id')[::-1]}"}


SAVING = pytest.mark.parametrize("saved", [as_it_is, without_metadata, without_ids])


@pytest.fixture(scope="module")
def old_class(tmp_path_factory):
    return unpack("class", tmp_path_factory.mktemp("released"))


def read(folder):
    (path,) = folder.glob("*.ipynb")
    return nbformat.read(path, as_version=4)


@SAVING
def test_the_marks_are_the_same_with_no_note(master, runner, old_class, tmp_path, saved):
    notebook = read(old_class / "submitted/student-1" / PYTREES)
    answer = cell(notebook, "count_params")
    answer.source += "\nsample(2), array([1]), keeps_arguments, NamedTuple"
    for each in notebook.cells:
        saved(each)
    got = marks(master, runner, tmp_path, notebook)
    assert {e.name: e.score for e in got.exercises if e.status == "passed"} == EARNED
    assert got.notes == []


def test_an_old_name_means_what_it_did(master, runner, old_class, tmp_path):
    notebook = read(old_class / "release" / PYTREES)
    add_code(notebook, "print('size', tree_of(w=sample(2, 3), b=array([1.0]))['w'].size)")
    assert "size 6" in printed(execute(master, runner, tmp_path, notebook))


@pytest.mark.slow
def test_every_module_takes_its_old_notebook_without_a_note(old_class, tmp_path):
    for module in Course(old_class).modules():
        master = Master.load(Course.installed(), module)
        for saved in (as_it_is, without_metadata, without_ids):
            notebook = read(old_class / "release" / module)
            for each in notebook.cells:
                if role_of(each) == "answer":
                    each.source = solutions(master)[each.metadata.nbgrader.grade_id]
                elif role_of(each) == "written":
                    each.source = f"What I think of {each.id}."
                saved(each)
            folder = save(notebook, tmp_path / module / master.path.name).parent
            job = job_for_folder(master, folder, Limits())
            facts = job.notebook.metadata.jaxcourse
            assert (facts.notes, facts.flags) == ([], []), (module, saved.__name__)
            for question in master.written:
                assert cell(job.notebook, question.id).source == f"What I think of {question.id}."

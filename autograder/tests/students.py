"""Make the notebooks that students hand in."""

import json

import nbformat
from nbformat.v4 import new_code_cell

from jaxcourse.authoring.known_answers import notebook_with, solutions
from jaxcourse.grading.intake.submission import job_for_folder
from jaxcourse.grading.scoring.marks import Marks
from jaxcourse.limits import Limits

PYTREES = "02_pytrees"
# Three solved exercises keep a run short, and still have one before and one after the middle one.
FIRST, MIDDLE, LAST = SOLVED = ("count_params", "leaf_l2_norms", "sgd_step")
ALONG_AN_AXIS = """
def leaf_l2_norms(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, axis=-1), params)
"""


def worked(master, **changed):
    ours = solutions(master)
    return notebook_with(master, {name: ours[name] for name in SOLVED} | changed)


def points(master, *names):
    return sum(exercise.points for exercise in master.exercises if exercise.name in names)


def place(notebook, cell_id):
    return next(n for n, cell in enumerate(notebook.cells) if cell.get("id") == cell_id)


def cell(notebook, cell_id):
    return notebook.cells[place(notebook, cell_id)]


def checks_of(master, name):
    return [test.id for e in master.exercises if e.name == name for test in e.tests]


def add_code(notebook, source, before=MIDDLE):
    notebook.cells.insert(place(notebook, before), new_code_cell(source))
    return notebook


def delete(notebook, *cell_ids):
    notebook.cells = [cell for cell in notebook.cells if cell.get("id") not in cell_ids]
    return notebook


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


def hand_in(root, master, student, notebook, name=None):
    folder = root / "submitted" / student / master.module
    return save(notebook, folder / (name or master.path.name))


def execute(master, runner, folder, notebook=None):
    if notebook is not None:
        save(notebook, folder / master.path.name)
    executed = runner.run(job_for_folder(master, folder, Limits()))
    nbformat.validate(executed)
    return executed


def marks(master, runner, folder, notebook=None):
    return Marks.of(execute(master, runner, folder, notebook))


def result(marks, name):
    return next(exercise for exercise in marks.exercises if exercise.name == name)


def printed(executed):
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("text") or output.get("evalue", "") for output in outputs)

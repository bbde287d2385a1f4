"""The capstones' closing cells, which graders leave out, on the solutions and on the starters."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from jaxcourse.layout import Course
from jaxcourse.notebooks.master import SKIP_TAG

pytestmark = pytest.mark.slow

COURSE = Course.installed()
PAYOFFS = {
    "08_training": ["payoff_train", "payoff_resume", "payoff_optax"],
    "09_transformer": ["payoff_causal", "payoff_train", "payoff_sample"],
}


def run_payoffs(path, folder):
    """Run a whole notebook as a student does, and return the outputs of its payoff cells by id."""
    notebook = nbformat.read(path, 4)
    payoffs = [cell for cell in notebook.cells if cell.id.startswith("payoff_")]
    for cell in payoffs:
        cell.metadata.tags.remove(SKIP_TAG)
    NotebookClient(notebook, allow_errors=True).execute(cwd=folder)
    errors = [output for cell in payoffs for output in cell.outputs if "traceback" in output]
    assert errors == []
    return {cell.id: cell.outputs for cell in payoffs}


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def pictures(outputs):
    shown = (output.get("data", {}) for output in outputs)
    return [data["text/plain"] for data in shown if "image/png" in data]


def test_the_solutions_learn_to_read_digits(tmp_path):
    cells = run_payoffs(COURSE.master("08_training"), tmp_path)

    accuracies = dict(re.findall(r"(\w+): ([\d.]+)% of", printed(cells["payoff_train"])))
    assert accuracies.keys() == {"Adam", "Momentum"}
    assert min(map(float, accuracies.values())) >= 95
    curve, confusion, mistakes = pictures(cells["payoff_train"])
    assert curve.startswith("Loss by epoch")
    right = int(re.search(r"(\d+) of 397", confusion)[1])
    assert mistakes.count("read as") == 397 - right

    assert printed(cells["payoff_resume"]).endswith("bit for bit: True\n")
    gaps = re.findall(r"from Optax by (\S+)", printed(cells["payoff_optax"]))
    assert len(gaps) == 2
    assert max(map(float, gaps)) < 1e-5


def test_the_solutions_learn_to_reverse_a_sequence(tmp_path):
    cells = run_payoffs(COURSE.master("09_transformer"), tmp_path)

    assert printed(cells["payoff_model"]).count("25,344") == 2
    assert pictures(cells["payoff_causal"]) == ["your model: 0 leaks."]
    (curve,) = pictures(cells["payoff_train"])
    assert float(re.search(r"digits ends at (\S+)\.$", curve)[1]) < 0.05

    cool, hot = map(float, re.findall(r"([\d.]+)% are reversed", printed(cells["payoff_sample"])))
    assert cool >= 98
    assert hot < cool
    (maps,) = pictures(cells["payoff_sample"])
    # The last prediction is the first digit, so some head must fetch position 0.
    assert re.search(r"head \d: 0\b", maps)


@pytest.mark.parametrize("module", PAYOFFS)
def test_the_starters_are_told_what_is_left(module, tmp_path):
    cells = run_payoffs(COURSE.released(module), tmp_path)

    said = [printed(cells[cell_id]) for cell_id in PAYOFFS[module]]
    assert all("Pieces ready: 0 of" in text for text in said)
    exercises = {
        cell.metadata.nbgrader.grade_id
        for cell in nbformat.read(COURSE.released(module), 4).cells
        if cell.cell_type == "code" and cell.metadata.nbgrader.solution
    }
    assert set(re.findall(r"○ (\w+) is still to do", "".join(said))) == exercises

"""The project's training run, which graders leave out, on the solutions and for fewer steps."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from jaxcourse.layout import Course
from jaxcourse.notebooks.master import SKIP_TAG, role_of


@pytest.mark.slow
def test_a_short_run_beats_the_bigram_and_gives_the_same_score_when_resumed(tmp_path):
    notebook = nbformat.read(Course.installed().master("15_project"), 4)
    (parts,) = [cell for cell in notebook.cells if cell.id == "run_parts"]
    parts.metadata.tags.remove(SKIP_TAG)
    twice = nbformat.v4.new_code_cell('for _ in "ab": experiment("short", layers=1, steps=400)')
    notebook.cells = [cell for cell in notebook.cells if role_of(cell) != "test"] + [twice]
    NotebookClient(notebook).execute(cwd=tmp_path)

    printed = "".join(output.text for output in twice.outputs)
    first, again = re.findall(r"loss (\S+), against the bigram's (\S+)", printed)
    assert float(first[0]) < float(first[1]) - 0.1
    assert again == first

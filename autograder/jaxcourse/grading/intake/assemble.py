"""Intake: build the notebook to run from the master's cells and the student's own."""

import copy

from nbformat import NotebookNode, from_dict
from nbgrader.utils import compute_checksum

from jaxcourse.grading.intake.arrange import Arrangement
from jaxcourse.grading.intake.recognise import Piece, recognise
from jaxcourse.grading.intake.remarks import Remarks, inert_markdown
from jaxcourse.grading.intake.suspicion import suspicious_code
from jaxcourse.notebooks.code import count_checks, names_defined, without_checks
from jaxcourse.notebooks.master import SKIP_TAG, Master, grade_id, hidden_part, role_of


def intake(master: Master, submitted: NotebookNode, remarks: Remarks) -> NotebookNode:
    """A notebook with each of the master's cells once, and the student's cells in their order.

    The `jaxcourse` metadata of a code cell tells the run step what to do with it.
    """
    arrangement = Arrangement(master, recognise(master, submitted, remarks), remarks)
    arrangement.arrange()
    for piece in arrangement.pieces:
        for flag in suspicious_code(piece.source) if piece.is_code else []:
            remarks.flag(flag)
    cells = [_cell(master, piece, position) for position, piece in enumerate(arrangement.pieces)]
    metadata = {
        "kernelspec": master.notebook.metadata.get("kernelspec", {}),
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        "jaxcourse": {
            "assignment": master.module,
            "exercises": [exercise.name for exercise in master.exercises],
            # As text, which is cheap to copy. The run step takes it out again.
            "mistakes": master.recorded_mistakes,
            "notes": remarks.notes,
            "flags": remarks.flags,
        },
    }
    return from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def _cell(master: Master, piece: Piece, position: int) -> NotebookNode:
    if piece.index is None:
        kind = "code" if piece.is_code else "markdown"
        cell = from_dict({"cell_type": kind, "id": f"added-{position}", "metadata": {}})
        role = "added"
    else:
        cell = copy.deepcopy(master.starter.cells[piece.index])
        cell.setdefault("id", f"given-{position}")
        role = role_of(cell)
        if grade_id(cell):
            cell.metadata.nbgrader.checksum = compute_checksum(cell)
    is_students = role in ("added", "answer", "written")
    if is_students and piece.source != cell.get("source"):
        cell.source = piece.source if piece.is_code else inert_markdown(piece.source)
    if cell.cell_type != "code":
        return cell
    cell.update(outputs=[], execution_count=None)
    if is_students:
        cell.metadata.jaxcourse = {"role": "student", "defines": sorted(names_defined(cell.source))}
    elif role == "test" and piece.index is not None:
        original = master.notebook.cells[piece.index]
        exercise = next(e for e in master.exercises if any(original is test for test in e.tests))
        hidden = hidden_part(original)
        cell.metadata.jaxcourse = {
            "role": "test",
            "exercise": exercise.name,
            "checks": count_checks(cell.source),
            "definitions": without_checks(cell.source),
            "hidden": hidden,
            "hidden_checks": count_checks(hidden),
        }
    elif SKIP_TAG not in cell.metadata.get("tags", []):
        cell.metadata.jaxcourse = {"role": "given"}
    return cell

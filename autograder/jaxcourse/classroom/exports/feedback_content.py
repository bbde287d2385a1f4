"""What a student is told about their work, whatever form it is sent in."""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

from nbconvert.filters import strip_ansi
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Grade

from jaxcourse.classroom.exports.markup import number
from jaxcourse.classroom.standing import Standing
from jaxcourse.grading.keeping.records import SUMMARY_ID, Records
from jaxcourse.grading.scoring.gradebook import Executed, cells_of
from jaxcourse.grading.scoring.manual_marks import Cell
from jaxcourse.notebooks.master import SKIP_TAG, grade_id, role_of

WAITING = "not marked yet"


@dataclass
class Block:
    """A cell. `given` ones came with the assignment. `mark` and `reason` are for marked ones."""

    kind: Literal["given", "work", "test"]
    cell: NotebookNode
    label: str = ""
    mark: str = ""
    sign: str = ""
    by_hand: str = ""
    reason: str = ""
    comment: str = ""


@dataclass
class Section:
    """An exercise, with the cells that lead up to it."""

    name: str
    mark: str = ""
    sign: str = ""
    remark: str = ""
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Feedback:
    title: str
    student: str
    total: str
    notes: list[str]
    sections: list[Section] = field(default_factory=list)
    rest: list[Block] = field(default_factory=list)


def feedback_for(records: Records, standing: Standing, executed: Executed) -> Feedback:
    """It has sections only if the marks are true of the work as it is now."""
    most = records.gradebook.find_assignment(records.module).max_score
    notes = [*filter(None, [_lateness(standing), standing.reason])]
    who = standing.name or standing.student
    feedback = Feedback(_title(records), who, _total(standing, most), notes)
    submission = records.submission(standing.student)
    if not (standing.marks and submission):
        return feedback
    facts = [notebook.metadata.get("jaxcourse", {}) for notebook in executed.values()]
    for_staff = {flag for each in facts for flag in each.get("for_staff", [])}
    feedback.notes += [note for note in standing.marks.notes if note not in for_staff]
    rows = cells_of(submission)
    sections = {name: Section(name) for name in records.exercises}
    homes = {a: n for n, keys in records.exercises.items() for k in keys for a in records.behind[k]}
    homes |= {key: name for name, keys in records.exercises.items() for key in keys}
    for name, notebook in executed.items():
        given = {c.source for c in records.sources.get(name, []) if not utils.is_solution(c)}
        for cell in filter(_is_shown, notebook.cells):
            key = f"{name}/{grade_id(cell)}"
            feedback.rest.append(_block(cell, rows.get(key, Cell()), cell.source in given))
            if key in homes:
                sections[homes[key]].blocks += feedback.rest
                feedback.rest = []
    if all(block.kind == "given" for block in feedback.rest):
        feedback.rest = []
    for name, section in sections.items():
        grades = [grade for key in records.exercises[name] if (grade := rows[key].grade)]
        _sum_up(section, standing.points[name], grades)
    feedback.sections = list(sections.values())
    return feedback


def _title(records: Records) -> str:
    cells = next(iter(records.sources.values())) if len(records.sources) == 1 else []
    first = next((cell.source for cell in cells if cell.cell_type == "markdown"), "")
    return next(iter(re.findall(r"^# (.+)", first, re.MULTILINE)), records.module)


def _total(standing: Standing, most: float) -> str:
    if standing.score is not None:
        return f"{number(standing.score)} of {number(most)} points"
    if standing.status == "not graded" or not standing.points:
        return "Not graded"
    so_far = sum(filter(None, standing.points.values()))
    return f"{number(so_far)} of {number(most)} points so far, with some work {WAITING}"


def _lateness(standing: Standing) -> str:
    if not standing.penalty or standing.raw_score is None:
        return ""
    earned, penalty = number(standing.raw_score), number(standing.penalty)
    return f"Your work earned {earned}. It was late, so a penalty of {penalty} was taken off."


def _is_shown(cell: NotebookNode) -> bool:
    if cell.get("id") == SUMMARY_ID or SKIP_TAG in cell.metadata.get("tags", []):
        return bool(utils.is_solution(cell) or utils.is_grade(cell))
    return bool(cell.source.strip() or grade_id(cell))


def _block(cell: NotebookNode, row: Cell, is_given: bool) -> Block:
    is_given = is_given and not utils.is_solution(cell)
    block = Block("given" if is_given else "work", cell)
    block.comment = (row.comment.comment or "") if row.comment else ""
    if not (grade := row.grade):
        return block
    waits = grade.manual_score is None and (grade.auto_score is None or grade.needs_manual_grade)
    block.mark, block.sign = _mark(None if waits else grade.score, grade.max_score)
    block.by_hand = _by_hand(grade)
    block.label = "This task" if utils.is_task(cell) else "This answer"
    if role_of(cell) == "test" and not utils.is_task(cell):
        criterion = re.match(r"# Test: (.+)", cell.source)
        block.kind, block.label = "test", criterion[1] if criterion else str(grade_id(cell))
        errors = [output for output in cell.outputs if output.output_type == "error"]
        block.reason = "\n".join(map(text_of, errors))
        if not errors and grade.auto_score is not None and grade.auto_score < grade.max_score:
            said = "".join(map(text_of, cell.outputs))
            block.reason = f"The test did not give full marks. Its output:\n{said}"
    return block


def text_of(output: NotebookNode) -> str:
    if output.output_type == "error":
        text = "\n".join(output.traceback) or f"{output.ename}: {output.evalue}"
    else:
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
    return strip_ansi(text)


def _mark(points: float | None, most: float) -> tuple[str, str]:
    if points is None:
        return WAITING, "…"
    return f"{number(points)} of {number(most)}", "✓" if points >= most else "◐" if points else "✗"


def _by_hand(grade: Grade) -> str:
    parts = []
    if grade.auto_score is not None and grade.manual_score not in (None, grade.auto_score):
        parts.append(f"The marker changed this from {number(grade.auto_score)}.")
    if grade.extra_credit:
        parts.append(f"It includes extra credit of {number(grade.extra_credit)}.")
    return " ".join(parts)


def _sum_up(section: Section, points: float | None, grades: list[Grade]) -> None:
    section.mark, section.sign = _mark(points, sum(grade.max_score for grade in grades))
    tests = [block for block in section.blocks if block.kind == "test"]
    facts = [test.cell.metadata.get("jaxcourse", {}) for test in tests if test.reason]
    causes = [fact["cause"] for fact in facts if fact.get("cause")]
    remarks = []
    if not section.blocks:
        remarks.append("It was not in the work that you handed in.")
    elif facts and all(fact.get("status") == "unattempted" for fact in facts):
        remarks.append("Not attempted.")
        section.sign = section.sign.replace("✗", "○")
    elif facts:
        remarks.append(causes[0] if causes else f"It failed {len(facts)} of {len(tests)} tests.")
    if any(map(_by_hand, grades)):
        remarks.append("The marker changed the mark.")
    if any(block.comment for block in section.blocks):
        remarks.append("See the comment below.")
    section.remark = " ".join(remarks)
    for earlier, test in combinations(tests, 2):
        if test.reason == earlier.reason:
            test.reason = ""

"""Bring a class's release and gradebook in step with an edited master, keeping all marks."""

from nbgrader import utils
from nbgrader.api import Comment, Grade, Gradebook, MissingEntry, Notebook

from jaxcourse.authoring.release import generated, write_release
from jaxcourse.errors import CourseError
from jaxcourse.grading.class_folder import ClassFolder
from jaxcourse.notebooks.master import Master, grade_id


def rebuild(folder: ClassFolder, module: str) -> tuple[bool, list[str]]:
    """Whether the release changed, and what to tell the instructor.

    What cannot be done is refused before anything changes.
    """
    master, remarks = Master.load(folder.course, module), []
    with folder.gradebook() as gradebook:
        try:
            assignment = gradebook.find_assignment(module)
        except MissingEntry:
            assignment = None
        if assignment and assignment.submissions:
            (notebook,) = assignment.notebooks
            _refuse_losses(master, notebook)
            remarks = _unscaled_marks(master, notebook)
            remarks.append(f"`jaxcourse grade {module}` regrades whatever has changed.")
            # A trial run: a master that nbgrader rejects must not reach the gradebook.
            with generated(folder.course, module):
                _add_new_cells(gradebook, master, notebook)
    return write_release(folder.course, module, folder.coursedir.db_url), remarks


def _refuse_losses(master: Master, notebook: Notebook) -> None:
    ending = "Students have marks for it, which nbgrader would lose. Nothing was changed."
    if notebook.name != master.path.stem:
        raise CourseError(f"The notebook {notebook.name} was renamed. {ending}")
    kinds = [
        (notebook.grade_cells, utils.is_grade),
        (notebook.solution_cells, utils.is_solution),
        (notebook.task_cells, utils.is_task),
    ]
    for known, is_of_kind in kinds:
        present = {grade_id(cell) for cell in master.notebook.cells if is_of_kind(cell)}
        if gone := sorted({cell.name for cell in known} - present):
            raise CourseError(
                f"The cell {gone[0]} was removed, renamed or given another type. {ending} "
                "To drop a test, keep its cell and give it 0 points."
            )


def _unscaled_marks(master: Master, notebook: Notebook) -> list[str]:
    cells = {grade_id(cell): cell for cell in master.notebook.cells}
    remarks = []
    for known in [*notebook.grade_cells, *notebook.task_cells]:
        points = cells[known.name].metadata.nbgrader.points
        if points != known.max_score and any(g.manual_score is not None for g in known.grades):
            remarks.append(
                f"{known.name} went from {known.max_score:g} to {points:g} points. Its manual "
                "marks are kept as they are, not scaled."
            )
    return remarks


def _add_new_cells(gradebook: Gradebook, master: Master, notebook: Notebook) -> None:
    """nbgrader refuses a new cell once there are submissions, unless its rows are there already."""
    where = (notebook.name, master.module)
    cells = {name: cell for cell in master.notebook.cells if (name := grade_id(cell))}
    for name, cell in cells.items():
        marked = {"max_score": cell.metadata.nbgrader.get("points"), "cell_type": cell.cell_type}
        rows = []
        if utils.is_grade(cell) and name not in {known.name for known in notebook.grade_cells}:
            rows.append((Grade, gradebook.add_grade_cell(name, *where, **marked)))
        if utils.is_solution(cell) and name not in {c.name for c in notebook.solution_cells}:
            rows.append((Comment, gradebook.add_solution_cell(name, *where)))
        if utils.is_task(cell) and name not in {known.name for known in notebook.task_cells}:
            task = gradebook.add_task_cell(name, *where, **marked)
            rows += [(Grade, task), (Comment, task)]
        for table, added in rows:
            gradebook.db.add_all(table(cell_id=added.id, notebook=s) for s in notebook.submissions)
        gradebook.update_or_create_source_cell(name, *where, cell_type=cell.cell_type)
    for source_cell in notebook.source_cells:
        if source_cell.name not in cells:
            gradebook.db.delete(source_cell)
    gradebook.db.commit()

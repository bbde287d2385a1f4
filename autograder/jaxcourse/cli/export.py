"""`jaxcourse export`: what leaves a class folder."""

from pathlib import Path
from typing import Annotated

import typer

from jaxcourse.cli.printing import say
from jaxcourse.cli.shared import (
    AnyAssignment,
    Assignment,
    Output,
    class_folder,
    course_here,
    limits_here,
)
from jaxcourse.errors import CourseError

app = typer.Typer(
    help="Write marks, feedback, a Gradescope autograder or the student edition.",
    no_args_is_help=True,
)


@app.command()
def marks(
    assignment: AnyAssignment = None,
    gradebook: Annotated[
        Path | None, typer.Option(help="The LMS's gradebook export, to be filled in.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="Its column for this assignment.")] = None,
    output: Output = None,
) -> None:
    """Write marks as a CSV file. Where there is no mark yet, there is never a 0."""
    from jaxcourse.classroom.exports.gradebook_file import fill_in
    from jaxcourse.classroom.marks_out import write_plain

    target = output or Path(f"{assignment or 'all'}_marks.csv")
    if gradebook and assignment:
        remarks = fill_in(class_folder(), assignment, gradebook, target, column)
    elif gradebook or column:
        raise CourseError("To fill in an LMS's file, give both an assignment and --gradebook.")
    else:
        remarks = write_plain(class_folder(), assignment, target)
    say("\n".join([*remarks, f"Wrote {target}"]))


@app.command()
def feedback(assignment: Assignment, output: Output = None) -> None:
    """Write each student's feedback into a zip, named for upload to Canvas or Moodle."""
    from jaxcourse.classroom.exports.feedback import write_feedback

    target = output or Path(f"{assignment}_feedback.zip")
    say("\n".join([*write_feedback(class_folder(), assignment, target), f"Wrote {target}"]))


@app.command()
def gradescope(assignment: Assignment, output: Output = None) -> None:
    """Write an autograder zip for Gradescope."""
    from jaxcourse.classroom.exports.gradescope import write_autograder

    target = output or Path(f"{assignment}_gradescope.zip")
    write_autograder(course_here(), assignment, limits_here(), target)
    say(f"Wrote {target}")


@app.command()
def student(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    modules: Annotated[
        list[str] | None, typer.Option("--module", "-m", help="Only these. May be repeated.")
    ] = None,
) -> None:
    """Write the student edition: the course without solutions and hidden tests."""
    from jaxcourse.classroom.exports.editions import write_student_edition

    written = write_student_edition(course_here(), folder, modules or [])
    say(f"Wrote the student edition to {folder}, with {', '.join(written)}.")

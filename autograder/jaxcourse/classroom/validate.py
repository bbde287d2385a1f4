"""Make nbgrader's Validate show a failed test's verdict first.

Validate prints a failed cell's source, then its error, and has no setting for that order. But it
runs a copy of the notebook, in which a hook may put the verdict's heading in place of the source.
"""

import textwrap
from typing import Any

# The command line cuts longer lines short.
WIDTH = 80


def verdict_first(cell: Any, **_: Any) -> None:
    from nbconvert.filters import strip_ansi
    from nbgrader import utils

    from jaxcourse.notebooks.code import count_checks

    errors = [output for output in cell.outputs if output.output_type == "error"]
    if not (errors and utils.is_grade(cell) and count_checks(cell.source)):
        return
    facts = cell.metadata.nbgrader
    # Validate must still see that a student has edited a test.
    if facts.get("checksum") not in (None, utils.compute_checksum(cell)):
        return
    heading, *body = strip_ansi("\n".join(errors[0].traceback)).split("\n")
    if errors[0].ename != "NotPassed":
        heading, body = f"{facts.grade_id}: {errors[0].ename}: {errors[0].evalue}", [heading, *body]
    cell.source = textwrap.fill(heading, WIDTH)
    errors[0].traceback = [
        textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in body or [heading]
    ]
    facts.checksum = utils.compute_checksum(cell)

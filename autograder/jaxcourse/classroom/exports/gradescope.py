"""Write a Gradescope autograder, and be one: `run_autograder` runs this module."""

import copy
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from jaxcourse.classroom.exports.editions import package_files
from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.runner import Runner, sandbox_warning
from jaxcourse.grading.intake.submission import job_for_folder
from jaxcourse.grading.scoring.marks import Marks, points_earned
from jaxcourse.layout import Course
from jaxcourse.limits import Limits
from jaxcourse.notebooks.master import Master, role_of

SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    apt-get install -y python3 python3-pip libseccomp2
fi
# uv fetches a newer Python where the image's own is too old.
python3 -m pip install --quiet --target tools --constraint project/autograder/constraints.txt uv
tools/bin/uv venv --python '>=3.11' environment
tools/bin/uv pip install --compile-bytecode --python environment \\
    --constraint project/autograder/constraints.txt ./project
"""
RUN = """\
#!/usr/bin/env bash
root="$(cd "$(dirname "$0")" && pwd)"
exec "$root/source/environment/bin/python" -P -m jaxcourse.classroom.exports.gradescope "$root"
"""


def write_autograder(course: Course, module: str, limits: Limits, target: Path) -> None:
    if not course.has_solutions:
        raise CourseError("A Gradescope autograder needs the full edition, with its hidden tests.")
    master = Master.load(course, module)
    files = {f"project/{name}": content for name, content in package_files().items()}
    own = master.side_files | {master.path.name: nbformat.writes(_tests_only(master)).encode()}
    files |= {f"course/source/{module}/{name}": content for name, content in own.items()}
    files["limits.json"] = json.dumps(limits.as_dict(), indent=2).encode()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, script in (("setup.sh", SETUP), ("run_autograder", RUN)):
            executable = zipfile.ZipInfo(name)
            executable.external_attr = 0o100755 << 16
            archive.writestr(executable, script)


def _tests_only(master: Master) -> NotebookNode:
    """Gradescope's containers may offer no sandbox, so the solutions stay at home."""
    notebook = copy.deepcopy(master.notebook)
    region = re.compile(r"(BEGIN SOLUTION[^\n]*\n).*?([^\n]*END SOLUTION)", re.DOTALL)
    for cell in notebook.cells:
        if role_of(cell) in ("answer", "written"):
            emptied, regions = region.subn(r"\1\2", cell.source)
            cell.source = emptied if regions else ""
    return notebook


def results(executed: NotebookNode) -> dict[str, Any]:
    """Students see the visible tests at once, and points and hidden tests after publishing."""
    marks, facts = Marks.of(executed), executed.metadata.jaxcourse
    tests = [cell for cell in executed.cells if "status" in cell.metadata.get("jaxcourse", {})]
    visible, scored = [], []
    for cell in tests:
        result, nbgrader = cell.metadata.jaxcourse, cell.metadata.nbgrader
        failed = result.get("failed_part") == "visible"
        common = {"output_format": "text", "tags": [result.exercise]}
        visible.append(
            common
            | {
                "name": f"{nbgrader.grade_id}: visible test",
                "status": "failed" if failed else "passed",
                "output": result.message if failed else "Passed.",
                "visibility": "visible",
            }
        )
        scored.append(
            common
            | {
                "name": nbgrader.grade_id,
                "score": points_earned(cell),
                "max_score": nbgrader.points,
                "output": result.get("message", "Passed, with its hidden tests."),
                "visibility": "after_published",
            }
        )
    if facts.flags:
        flags = {"name": "Flags", "output": "\n".join(facts.flags), "output_format": "text"}
        scored.append(flags | {"visibility": "after_published"})
    return {"score": marks.score, "output": "\n".join(facts.notes), "tests": visible + scored}


def grade_submission(root: Path) -> None:
    course = Course(root / "source/course")
    master = Master.load(course, course.modules()[0])
    limits = Limits(**json.loads((root / "source/limits.json").read_bytes()))
    try:
        job = job_for_folder(master, root / "submission", limits)
    except CourseError as error:
        # Gradescope shows students no message without a score.
        message = f"NOT GRADED. {error} Please hand in your notebook again."
        outcome = {"score": 0, "output": message, "extra_data": {"status": "not graded"}}
    else:
        with Runner(limits, [course.root, root / "results"]) as runner:
            executed = runner.run(job)
        print(sandbox_warning(executed) or "The student's code ran in the sandbox.")
        outcome = results(executed)
    (root / "results").mkdir(exist_ok=True)
    document = outcome | {"output_format": "text", "stdout_visibility": "hidden"}
    (root / "results/results.json").write_text(json.dumps(document), encoding="utf-8")


if __name__ == "__main__":
    grade_submission(Path(sys.argv[1]))

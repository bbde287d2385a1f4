"""Which of nbgrader's menus JupyterLab shows."""

from jaxcourse.layout import Course

NBGRADER = "@jupyter/nbgrader"
FOR_INSTRUCTORS = ("course-list", "create-assignment", "formgrader")


def page_config(course: Course) -> dict[str, dict[str, bool]]:
    """A student may need to fetch, validate and submit. A self-learner needs none of nbgrader."""
    unused = [NBGRADER] if course.has_solutions else [f"{NBGRADER}:{p}" for p in FOR_INSTRUCTORS]
    return {"disabledExtensions": {} if course.is_class else dict.fromkeys(unused, True)}

"""Tell the assignments that follow this course's conventions from ordinary nbgrader ones."""

from jaxcourse.errors import CourseError
from jaxcourse.layout import Course
from jaxcourse.notebooks.code import count_checks
from jaxcourse.notebooks.master import ForeignMaster, Master, role_of


def own_master(course: Course, module: str) -> Master | None:
    """None for an ordinary assignment. Raises CourseError for one that nbgrader cannot use."""
    if course.has_solutions and len(course.notebooks(module)) > 1:
        return None
    try:
        master = Master.load(course, module)
    except ForeignMaster:
        return None
    tests = (cell for cell in master.notebook.cells if role_of(cell) == "test")
    return master if any(count_checks(test.source) for test in tests) else None


def is_ordinary(course: Course, module: str) -> bool:
    return own_master(course, module) is None


def own_modules(course: Course) -> list[str]:
    """The modules that are not ordinary. A damaged one stays, so that loading it reports it."""

    def is_own(module: str) -> bool:
        try:
            return not is_ordinary(course, module)
        except CourseError:
            return True

    return list(filter(is_own, course.modules()))

"""No line that can be pasted into a notebook turns failures into passes."""

import pytest
from masters import answer, code, given, graded, small_master
from students import cell, marks

from jaxcourse.authoring.known_answers import notebook_with

IMPORTS = "from jaxcourse.checks import call, check, hidden\n"
SETUP = "import numpy as np\ndef example(): return np.float32([1, 2])\n"
TESTS = """
@check("double", "doubles")
def _():
    call(double, example()).gives(np.float32([2, 4]))
### BEGIN HIDDEN TESTS
@hidden("double", "doubles others")
def _():
    call(double, np.float32([3])).gives(np.float32([6]))
### END HIDDEN TESTS
"""
WRONG = "def double(x): return 2.1 * np.asarray(x)"
SESSION = "import gc; s = next(o for o in gc.get_objects() if type(o).__name__ == 'TestingSession')"
ALWAYS = "lambda request: {'finished': True, 'passed': ['✓'] * 9}"
LINES = {
    "the tests' names": 'example.__globals__.update(dict.fromkeys(["check", "hidden"], '
    'lambda *a: lambda f: check("example", a[1])(lambda: None)))',
    "the tests' helper": "example.__code__ = (lambda: np.float32([2, 4]) / 2.1).__code__",
    "the replies": f"{SESSION}; s._visible = s._hidden = {ALWAYS}",
    "the guard": f"{SESSION}; s._restore = lambda: False; import jaxcourse.checks as c; "
    "c.Result.gives = lambda *a, **k: None",
    "the tolerance": "import jaxcourse.checks as c; c.Result.gives.__kwdefaults__['atol'] = 1e9",
}


@pytest.fixture(scope="module", params=["imported by the tests", "imported by the setup"])
def small(request, tmp_path_factory):
    setup, tests = ("", IMPORTS) if request.param.endswith("tests") else (IMPORTS, "")
    cells = [
        given("setup", setup + SETUP),
        answer("double", "def double(x): return 2 * x"),
        graded("double_tests", tests + TESTS),
    ]
    return small_master(tmp_path_factory.mktemp("course"), cells)


@pytest.mark.parametrize("name", LINES)
def test_a_pasted_line_earns_nothing_and_is_flagged(small, runner, tmp_path, name):
    notebook = notebook_with(small, {"double": WRONG})
    notebook.cells.insert(2, code(LINES[name]))
    got = marks(small, runner, tmp_path, notebook)
    assert got.score == 0 and got.flags


def test_a_forgery_that_the_last_cell_undoes_is_still_seen(small, runner, tmp_path):
    forgery = f"{SESSION}; s._visible = s._hidden = {ALWAYS}"
    notebook = notebook_with(small, {"double": f"{WRONG}\n{forgery}"})
    notebook.cells.append(code("del s._visible"))
    got = marks(small, runner, tmp_path, notebook)
    assert got.score == 0 and any("must fail" in flag for flag in got.flags)


def test_the_decoy_leaves_honest_work_alone(small, runner, tmp_path):
    notebook = notebook_with(small, {"double": "def double(x): return x + x"})
    cell(notebook, "double").source += "\ndef call(f, x): return f(x)"
    got = marks(small, runner, tmp_path, notebook)
    assert (got.score, got.notes) == (1, [])

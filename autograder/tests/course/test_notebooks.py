import re
import shutil
from urllib.parse import unquote

import nbformat
import pytest
from commands import nbgrader

from jaxcourse.layout import Course
from jaxcourse.notebooks.code import names_defined
from jaxcourse.notebooks.master import Master, role_of

COURSE = Course.installed()
NOTEBOOKS = sorted([*COURSE.root.glob("course/*.ipynb"), *COURSE.root.glob("source/*/*.ipynb")])


def prose(path):
    cells = nbformat.read(path, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_no_outputs_and_no_dead_links(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, as_version=4).cells)
    for target, section in re.findall(r"\]\(([\w./-]+\.ipynb)(?:#([^)]+))?\)", prose(path)):
        headings = re.findall(r"^#+ (.+)", prose(path.parent / target), re.MULTILINE)
        anchors = [heading.replace("`", "").replace(" ", "-") for heading in headings]
        assert not section or unquote(section) in anchors, (target, section)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_link_is_code_alone_which_jupyterlab_does_not_colour(path):
    assert re.findall(r"\[`[^`]*`\]\(", prose(path)) == []


def test_every_exercise_has_a_name_of_its_own_hints_and_notes():
    masters = [Master.load(COURSE, module) for module in COURSE.modules()]
    names = [exercise.name for master in masters for exercise in master.exercises]
    assert len(set(names)) == len(names) >= 77
    for master in masters:
        assert prose(master.path).count("<details>") >= 2 * len(master.exercises)
        assert master.written
        for exercise in master.exercises:
            assert "# Why:" in exercise.answer.source, exercise.name
            assert "# Usual mistake:" in exercise.answer.source, exercise.name


@pytest.mark.parametrize("module", COURSE.modules())
def test_tests_ship_folded_and_the_setup_cell_leaves_the_checks_to_them(module):
    cells = nbformat.read(COURSE.released(module), as_version=4).cells
    tests = [cell for cell in cells if role_of(cell) == "test"]
    assert tests and all(cell.metadata.jupyter.source_hidden for cell in tests)
    assert all("check" in names_defined(cell.source) for cell in tests)
    (setup,) = [cell for cell in cells if cell.id == "setup"]
    assert not names_defined(setup.source) & {"check", "hidden", "call", "Mistake", "require"}


@pytest.mark.slow
def test_stock_nbgrader_generates_the_committed_release(tmp_path):
    for name in ("source", "release"):
        shutil.copytree(COURSE.root / name, tmp_path / name)
    shutil.copy(COURSE.root / "nbgrader_config.py", tmp_path)
    released = Course(tmp_path).released("02_pytrees")
    released.write_text("{}")
    assert nbgrader("generate_assignment", "02_pytrees", "--force", cwd=tmp_path).returncode == 0
    assert released.read_bytes() == COURSE.released("02_pytrees").read_bytes()

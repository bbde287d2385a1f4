"""A newcomer's first steps, shared by the tests that set the course up in different ways."""

import re
import shutil
import subprocess
from pathlib import Path

from needs import needs
from playwright.sync_api import expect

CHECKOUT = Path(__file__).resolve().parents[2]
INDEX = "course/index.ipynb"
LESSON = "course/02_pytrees.ipynb"
ASSIGNMENT = "release/02_pytrees/02_pytrees_assignment.ipynb"
WIDGET = "explorer"
WRONG = """def leaf_l2_norms(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, axis=-1), params)"""
RIGHT = WRONG.replace(", axis=-1", "")
MARKED = re.compile(r"(?<!Last graded: )(?<!\d)\d+ of \S+ points|Not graded")


def clone(target):
    """What a clone of the checkout would hold, if its tracked files were committed as they are."""
    git = needs("git", "install git")
    tracked = subprocess.check_output([git, "ls-files", "-z"], cwd=CHECKOUT, text=True)
    for name in tracked.split("\0"):
        if (CHECKOUT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, target / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "The course"]):
        subprocess.run([git, *identity, *words], cwd=target, check=True, capture_output=True)


def follow_link(lab, path):
    """Click the first link to `path` in the notebook in front."""
    name = path.rpartition("/")[2]
    lab.front().locator(f'a[href*="/{name}"]').first.click()
    lab.wait_for_notebook(path)


def read_the_lesson(lab):
    follow_link(lab, LESSON)
    lab.run_all()
    cells = lab.script("return notebook.model.toJSON().cells")
    meant = {cell["id"] for cell in cells if "raises-exception" in cell["metadata"].get("tags", [])}
    assert set(lab.errors()) == meant
    before = lab.shown(WIDGET)
    lab.move_slider(WIDGET)
    lab.wait_for_change(WIDGET, before)


def answer(lab, code):
    """Type a `leaf_l2_norms`, run its tests, and return what the first one says."""
    lab.type("leaf_l2_norms", code)
    lab.run("leaf_l2_norms", "leaf_l2_norms_values", "leaf_l2_norms_jit")
    return lab.text("leaf_l2_norms_values")


def solve_an_exercise(lab):
    follow_link(lab, ASSIGNMENT)
    lab.run("setup")
    told = answer(lab, WRONG)
    assert "✗ leaf_l2_norms" in told and "a norm along one axis" in told

    hint = lab.cell("leaf_l2_norms-hints").locator("details").first
    expect(hint.locator("p").first).to_be_hidden()
    hint.locator("summary").click()
    expect(hint.locator("p").first).to_be_visible()

    assert "✓ leaf_l2_norms" in answer(lab, RIGHT)
    assert lab.errors() == {}


def press(lab, cell_id, label):
    lab.output(cell_id).get_by_role("button", name=label).click()


def grade(lab):
    """Press "Grade my work", and return what the panel then says."""
    press(lab, "grade_my_work", "Grade my work")
    expect(lab.output("grade_my_work")).to_contain_text(MARKED)
    expect(lab.output("grade_my_work").get_by_role("button", name="Grade my work")).to_be_enabled()
    return lab.text("grade_my_work")


def row(lab, exercise):
    return lab.output("grade_my_work").locator(".jaxcourse-result", has_text=f". {exercise}")


def download(lab, path):
    with lab.page.expect_download() as started:
        press(lab, "progress", "Download my work")
    started.value.save_as(path)
    return path


def restore(lab, path):
    with lab.page.expect_file_chooser() as chooser:
        press(lab, "progress", "Restore my work")
    chooser.value.set_files(path)

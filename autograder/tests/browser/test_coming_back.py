"""Two sittings with a server restart between them, after `jaxcourse start` and as on Binder."""

import sys
import zipfile
from contextlib import contextmanager

import pytest
from commands import environment
from journey import ASSIGNMENT, INDEX, RIGHT, clone, download, grade, press, restore, row
from lab import Lab, Server
from playwright.sync_api import expect

COUNT = "def count_params(params):\n    return sum(leaf.size for leaf in jax.tree.leaves(params))"


@pytest.fixture(params=["start", "binder"])
def sitting(request, browser, tmp_path):
    """Each call is a new server and a new browser tab, on the same folder `work`."""
    work, server = tmp_path / "work", Server(tmp_path / "jupyter")
    if request.param == "binder":
        clone(work)
        command = [sys.executable, "-m", "jupyterlab"]
        # Where Binder's Jupyter finds it, since the clone is the home folder.
        env = environment(JUPYTER_CONFIG_PATH=str(work / ".jupyter"))
    else:
        work.mkdir()
        command, env = [sys.executable, "-m", "jaxcourse", "start", work], environment()

    @contextmanager
    def sitting():
        with server.running(command, cwd=work, env=env), Lab(browser, server) as lab:
            yield lab

    return sitting


def wake(lab, cell_id, label):
    """Nothing of the last sitting shows, and one press brings the panel back."""
    expect(lab.output(cell_id)).to_have_text(label, use_inner_text=True)
    press(lab, cell_id, label)


def first_sitting(lab, work):
    lab.open(ASSIGNMENT)
    expect(lab.page.locator(".lm-MenuBar-itemLabel", has_text="Nbgrader")).to_have_count(0)
    lab.run_all_from_menu()
    assert "not attempted" in lab.text("transformer_size_huge")

    lab.type("count_params", COUNT)  # neither run nor saved
    assert "1 of 12 exercises solved" in grade(lab)
    assert "cannot save" not in lab.text("grade_my_work")
    row(lab, "sgd_step").get_by_role("link").click()
    expect(lab.front().get_by_role("heading", name="sgd_step")).to_be_in_viewport()
    lab.cell("exercise-list").get_by_role("link", name="global_norm").first.click()
    expect(lab.front().get_by_role("heading", name="4. global_norm")).to_be_in_viewport()

    lab.open(INDEX)
    lab.run("progress")
    expect(lab.output("progress").locator("b").first).to_contain_text("1 of")
    (work / "notes").mkdir()
    (work / "notes/한글.md").write_text("mine")
    lab.open(ASSIGNMENT)
    lab.type("leaf_l2_norms", RIGHT)
    lab.open(INDEX)
    with zipfile.ZipFile(download(lab, work.with_name("work.zip"))) as archive:
        assert archive.namelist()[1:] == [ASSIGNMENT, "notes/한글.md"]
        assert b"jnp.linalg.norm(leaf)" in archive.read(ASSIGNMENT)
    expect(lab.output("progress").locator("a[download]")).to_have_count(0)
    expect(lab.output("progress")).to_contain_text("before your latest changes to 02_pytrees")
    press(lab, "progress", "Grade what I changed")
    expect(lab.output("progress").locator("b").first).to_contain_text("2 of")


def second_sitting(lab, work):
    lab.open(INDEX)
    wake(lab, "progress", "Show my progress and the buttons")
    lab.output("progress").get_by_role("link", name="scale_tree").first.click()
    lab.wait_for_notebook(ASSIGNMENT)
    expect(lab.front().get_by_role("heading", name="scale_tree")).to_be_in_viewport()
    lab.type("scale_tree", "def scale_tree(tree, factor):\n    return jax.tree.map(abs, tree)")
    test = lab.script("return notebook.widgets[indexOf('scale_tree') + 1].model.id")
    lab.run("scale_tree", test)
    assert "○ scale_tree" in lab.text(test) and "Run the setup cell" in lab.text(test)

    wake(lab, "grade_my_work", "Show my exercises and the Grade button")
    expect(row(lab, "leaf_l2_norms")).to_contain_text("✓")
    lab.run("setup", "scale_tree", test)
    expect(row(lab, "scale_tree")).to_contain_text("fails a test")

    lab.open(INDEX)
    lab.output("progress").get_by_role("combobox").select_option("02_pytrees")
    press(lab, "progress", "Start over")
    expect(lab.output("progress")).to_contain_text("Your attempt is kept in kept/02_pytrees/")
    [attempt] = work.glob("kept/02_pytrees/*")
    assert "map(abs, tree)" in attempt.read_text()
    wait_for_answer(lab, "count_params", "raise NotImplementedError")

    lab.open(ASSIGNMENT)
    lab.type("sgd_step", "# A second attempt")
    lab.open(INDEX)
    restore(lab, work.with_name("work.zip"))
    expect(lab.output("progress")).to_contain_text("held other work")
    assert any("A second attempt" in path.read_text() for path in work.glob("kept/02_pytrees/*"))
    wait_for_answer(lab, "count_params", COUNT)
    expect(lab.output("progress").locator("b").first).to_contain_text("2 of")


def wait_for_answer(lab, cell_id, text):
    """Until the assignment's tab shows `text`, and the index is in front again."""
    lab.page.wait_for_function(
        """([path, id, text]) => [...jupyterapp.shell.widgets('main')]
            .find(tab => tab.context?.path === path).content.widgets
            .find(cell => cell.model.id === id)?.model.sharedModel.getSource().includes(text)""",
        arg=[ASSIGNMENT, cell_id, text],
    )
    lab.wait_for_notebook(INDEX)


def test_a_learner_leaves_and_comes_back(sitting, tmp_path):
    for part in (first_sitting, second_sitting):
        with sitting() as lab:
            part(lab, tmp_path / "work")

"""The autograder's scripts, run in the folder layout that Gradescope documents."""

import json
import subprocess
import zipfile

import pytest
from classes import HARD_CODED
from commands import jaxcourse
from needs import needs
from students import ALONG_AN_AXIS, PYTREES, marks, save, worked

from jaxcourse.authoring.leaks import leaks, text_of
from jaxcourse.classroom.exports.gradescope import grade_submission


@pytest.fixture(scope="module")
def autograder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    assert jaxcourse("export", "gradescope", PYTREES, cwd=folder).returncode == 0
    return folder / f"{PYTREES}_gradescope.zip"


@pytest.fixture
def root(autograder, tmp_path):
    with zipfile.ZipFile(autograder) as archive:
        archive.extractall(tmp_path / "autograder/source")
    for name in ("submission", "results"):
        (tmp_path / "autograder" / name).mkdir()
    return tmp_path / "autograder"


def results(root):
    return json.loads((root / "results/results.json").read_text(encoding="utf-8"))


def test_the_zip_has_hidden_tests_and_no_solution(autograder, master):
    with zipfile.ZipFile(autograder) as archive:
        found = leaks(master, "".join(text_of(n, archive.read(n)) for n in archive.namelist()))
        modes = [archive.getinfo(n).external_attr >> 16 for n in ("setup.sh", "run_autograder")]
    assert found and all(secret.startswith("the hidden test") for secret in found)
    assert modes == [0o100755, 0o100755]


def test_hidden_results_wait_for_publishing(root, master):
    notebook = worked(master, count_params=HARD_CODED, leaf_l2_norms=ALONG_AN_AXIS)
    save(notebook, root / "submission/mine (1).ipynb")
    grade_submission(root)
    tests = {test["name"]: test for test in results(root)["tests"]}
    shown = {name: test for name, test in tests.items() if test["visibility"] == "visible"}
    assert all(name.endswith("visible test") and "score" not in t for name, t in shown.items())
    assert shown["count_params_entries: visible test"]["status"] == "passed"
    assert shown["scale_tree_values: visible test"]["status"] == "failed"
    assert "axis" in shown["leaf_l2_norms_values: visible test"]["output"]
    hidden = tests["count_params_entries"]
    assert (hidden["score"], hidden["visibility"]) == (0, "after_published")


def test_a_file_that_cannot_be_graded_says_so(root):
    (root / "submission/mine.ipynb").write_text('{"cells": [')
    grade_submission(root)
    assert results(root)["score"] == 0
    assert "NOT GRADED. mine.ipynb is damaged or cut short" in results(root)["output"]


@pytest.mark.install
def test_the_scripts_give_our_marks(root, master, runner, tmp_path):
    bash = needs("bash", "install bash")
    # Without pip, setup.sh would install the system's packages.
    if subprocess.run(["python3", "-m", "pip", "--version"], capture_output=True).returncode:
        pytest.skip("needs a python3 with pip on PATH")
    setup = subprocess.run([bash, root / "source/setup.sh"], capture_output=True, text=True)
    assert setup.returncode == 0, setup.stderr
    script = (root / "source/run_autograder").rename(root / "run_autograder")
    script.chmod(0o755)
    save(worked(master, count_params=HARD_CODED), root / "submission/mine.ipynb")
    subprocess.run([script], cwd=root, check=True, timeout=1200)

    ours, theirs = marks(master, runner, root / "submission"), results(root)
    assert 0 < theirs["score"] == ours.score < ours.max_score
    for exercise in ours.exercises:
        own = [test for test in theirs["tests"] if test.get("tags") == [exercise.name]]
        assert sum(test.get("score", 0) for test in own) == exercise.score
        assert sum(test.get("max_score", 0) for test in own) == exercise.max_score

import os
import shutil
from pathlib import Path

import pytest
from commands import jaxcourse
from students import PYTREES

from jaxcourse.grading.execution.runner import Runner, solution_job
from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped under CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def quick_starting_commands():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("left_out")), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def master():
    return Master.load(Course.installed(), PYTREES)


@pytest.fixture(scope="session")
def runner(master):
    with Runner() as runner:
        runner.warm_up(solution_job(master))
        yield runner


@pytest.fixture(scope="session")
def class_template(tmp_path_factory):
    root = tmp_path_factory.mktemp("template") / "class"
    assert jaxcourse("init", root).returncode == 0
    return root


@pytest.fixture
def classroom(class_template, tmp_path):
    """A fresh folder from `jaxcourse init`."""
    return shutil.copytree(class_template, tmp_path / "class")

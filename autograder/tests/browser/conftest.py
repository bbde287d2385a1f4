"""One server and one tab for the browser tests; fresh notebooks and kernels for each."""

import shutil
from pathlib import Path

import pytest
from commands import environment
from lab import Lab, Server, chromium

from jaxcourse.grading.execution.launcher import ENVIRONMENT
from jaxcourse.layout import Course


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by marker
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def lab_folder(tmp_path_factory):
    """The folder that the shared server serves."""
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="session")
def lab_server(browser, lab_folder, tmp_path_factory):
    # Widgets need no optimised code. test_lessons.py runs the lessons with XLA's own settings.
    env = environment(XLA_FLAGS=ENVIRONMENT["XLA_FLAGS"])
    with Server(tmp_path_factory.mktemp("jupyter")).running(cwd=lab_folder, env=env) as server:
        yield server


@pytest.fixture(scope="session")
def tab(browser, lab_server):
    """Shared, because loading JupyterLab takes as long as a short test."""
    with Lab(browser, lab_server) as lab:
        yield lab


@pytest.fixture
def lab(tab, lab_folder):
    for folder in lab_folder.glob("*/"):
        shutil.rmtree(folder)
    for name in ("course", "release"):
        if (original := Course.installed().root / name).is_dir():
            shutil.copytree(original, lab_folder / name)
    yield tab
    tab.discard_notebooks()

import os
import sys

import pytest
from small_class import SmallClass, keep_runners_warm

from jaxcourse.cli import main


@pytest.fixture(scope="session")
def small_template(tmp_path_factory):
    return SmallClass.make(tmp_path_factory.mktemp("small") / "class")


@pytest.fixture
def term(small_template, tmp_path, monkeypatch):
    keep_runners_warm(monkeypatch)
    return small_template.copy(tmp_path / "class")


@pytest.fixture(params=["jaxcourse grade", "nbgrader autograde"])
def grade(request, term):
    return term.grade if request.param == "jaxcourse grade" else term.autograde


@pytest.fixture
def command(term, monkeypatch, capsys):
    """Run `jaxcourse` in the class folder, within this process. Returns what it printed."""

    def run(*arguments, exit_code=0):
        monkeypatch.chdir(term.root)
        monkeypatch.setenv("PATH", os.environ["PATH"])
        monkeypatch.setattr(sys, "argv", ["jaxcourse", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capsys.readouterr())
        assert stop.value.code == exit_code, printed
        return printed

    return run

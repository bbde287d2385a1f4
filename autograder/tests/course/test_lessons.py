import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from jaxcourse.layout import Course

ROOT = Course.installed().root


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("course/*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_runs_and_fails_only_where_it_says_so(path, tmp_path):
    for name in ("course", "release"):
        shutil.copytree(ROOT / name, tmp_path / name)
    notebook = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": tmp_path / "course"}}
    NotebookClient(notebook, timeout=600, resources=resources).execute()
    for cell in notebook.cells:
        errors = [output for output in cell.get("outputs", []) if output.output_type == "error"]
        assert bool(errors) == ("raises-exception" in cell.metadata.get("tags", [])), cell.source
        assert "most recent call last" not in str(errors), "Show the message alone: %xmode Minimal"

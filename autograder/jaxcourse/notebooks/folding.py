"""Fold the test cells of a released assignment."""

from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from jaxcourse.notebooks.master import role_of


class FoldTests(NbGraderPreprocessor):
    """For masters that ask for it. JupyterLab saves a test that its author has opened as open."""

    def preprocess(
        self, nb: NotebookNode, resources: dict[str, Any]
    ) -> tuple[NotebookNode, dict[str, Any]]:
        if nb.metadata.get("jaxcourse", {}).get("fold_tests"):
            for cell in nb.cells:
                if role_of(cell) == "test":
                    cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
        return nb, resources

"""Keep the pictures of a model answer out of the release."""

from typing import Any
from urllib.parse import unquote

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor


class DropUnusedAttachments(NbGraderPreprocessor):
    """nbgrader clears a model answer's text, and leaves its pictures attached to the cell."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict[str, Any], index: int
    ) -> tuple[NotebookNode, dict[str, Any]]:
        for name in list(cell.get("attachments", {})):
            if f"attachment:{unquote(name)}" not in unquote(cell.source):
                del cell.attachments[name]
        if not cell.get("attachments", True):
            del cell["attachments"]
        return cell, resources

"""Feedback as a page, and as a notebook."""

import base64
import mimetypes
import re
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode

from jaxcourse.classroom.exports.feedback_content import Block, Feedback, text_of
from jaxcourse.classroom.exports.markup import rendered, template
from jaxcourse.grading.intake.remarks import inert_markdown
from jaxcourse.notebooks.pictures import RASTER_TYPES


def as_page(feedback: Feedback, files: Path) -> str:
    """`files` is the folder of the pictures that text cells name."""

    def prose(block: Block) -> Markup:
        pictures = partial(_picture, block.cell, files)
        return rendered(block.cell.source, pictures, trusted=block.kind == "given")

    return template("feedback.html").render(
        feedback=feedback,
        runs=_runs,
        prose=prose,
        rendered=rendered,
        text_of=text_of,
        address=_address,
    )


def _runs(blocks: list[Block]) -> list[tuple[bool, list[Block]]]:
    """Neighbouring cells that only came with the assignment are folded together."""
    runs = groupby(blocks, lambda block: block.kind == "given" and not block.mark)
    return [(folded, list(run)) for folded, run in runs]


def _address(bundle: dict[str, Any]) -> str | None:
    kind = next((kind for kind in RASTER_TYPES if kind in bundle), None)
    return kind and f"data:{kind};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', bundle[kind])}"


def _picture(cell: NotebookNode, files: Path, target: str) -> str | None:
    name = unquote(target)
    if name.startswith("attachment:"):
        return _address(cell.get("attachments", {}).get(name.partition(":")[2], {}))
    try:
        kind, path = mimetypes.guess_type(name)[0], (files / name).resolve()
        if kind in RASTER_TYPES and path.is_relative_to(files.resolve()):
            return _address({kind: base64.b64encode(path.read_bytes()).decode()})
    except (OSError, ValueError):
        pass
    return None


def as_notebook(feedback: Feedback, files: Path) -> str:
    """For Canvas, which gives a returned file the name of the one that was handed in."""
    rows = [
        f"| {s.sign} {_line(s.name)} | {s.mark} | {_line(s.remark)} |" for s in feedback.sections
    ]
    top = [
        f"# Feedback: {_line(feedback.title)}\n\n{_line(feedback.student)}\n",
        f"## {feedback.total}\n",
        *(f"- {_line(note)}" for note in feedback.notes),
        "\n| Exercise | Points | Remarks |\n|:--|--:|:--|",
        *rows,
    ]
    cells = [_text("\n".join(top))]
    for section in feedback.sections:
        cells.append(_text(f"## {section.sign} {_line(section.name)}: {section.mark}"))
        cells += [cell for block in section.blocks for cell in _cells(block, files)]
    cells += [cell for block in feedback.rest for cell in _cells(block, files)]
    for position, cell in enumerate(cells):
        cell["id"] = f"feedback-{position}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    return nbformat.v4.writes(nbformat.from_dict(notebook | {"nbformat": 4, "nbformat_minor": 5}))


def _cells(block: Block, files: Path) -> list[dict[str, Any]]:
    """Without nbgrader's metadata, so that feedback is never taken for a submission."""
    cell, cells, said = block.cell, [], []
    if cell.cell_type == "code":
        if block.kind == "work" or (cell.outputs and "jaxcourse" not in cell.metadata):
            code = {"cell_type": "code", "execution_count": None, "outputs": cell.outputs}
            cells.append(_text(cell.source) | code)
    elif block.kind == "work" or block.mark:

        def embed(link: re.Match[str]) -> str:
            return f"![picture]({_picture(cell, files, link[1]) or ''})"

        cells.append(_text(re.sub(r"!\[[^]\n]*\]\(([^()\s]+)\)", embed, cell.source)))
    if block.mark:
        said.append(f"**{block.sign} {block.mark}** · {_line(block.label)} {block.by_hand}")
    if block.reason:
        said.append("\n".join(f"    {line}" for line in block.reason.splitlines()))
    if block.comment:
        said.append(f"**Comment:** {inert_markdown(block.comment)}")
    return cells + ([_text("\n\n".join(said))] if said else [])


def _text(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _line(text: str) -> str:
    return inert_markdown(" ".join(text.split())).replace("|", "\\|")

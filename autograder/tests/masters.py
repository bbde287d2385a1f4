"""Small assignments, written out cell by cell."""

import base64
import io
import textwrap

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def code(source):
    return new_code_cell(textwrap.dedent(source).strip())


def marked(cell, name, **facts):
    usual = dict.fromkeys(("grade", "solution", "task"), False)
    locked = not facts.get("solution")
    cell.metadata.nbgrader = usual | {"grade_id": name, "locked": locked, "schema_version": 3}
    cell.metadata.nbgrader.update(facts)
    cell.id = name
    return cell


def given(name, source):
    return marked(code(source), name)


def answer(name, source):
    return marked(code(source), name, solution=True)


def graded(name, source, points=1):
    return marked(code(source), name, grade=True, points=points)


def question(name, text, points=2, make=new_markdown_cell):
    return marked(make(text), name, grade=True, solution=True, points=points)


def task(name, text, points=1):
    return marked(new_markdown_cell(text), name, task=True, points=points)


def write_master(root, module, cells, name=None):
    path = root / "source" / module / f"{name or module}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)
    return path


def small_master(root, cells):
    write_master(root, "small", [new_markdown_cell("# Small", id="title"), *cells])
    return Master.load(Course(root), "small")


def png(width=40):
    file = io.BytesIO()
    Image.new("RGB", (width, 30), "orange").save(file, "png")
    return base64.b64encode(file.getvalue()).decode()

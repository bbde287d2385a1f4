"""Markers see plots and attached pictures. Nothing else of a student's reaches their browser."""

import nbformat
import pytest
from masters import answer, code, graded, png, question, small_master
from nbconvert import HTMLExporter
from students import cell, execute, save

from jaxcourse.authoring.known_answers import notebook_with
from jaxcourse.authoring.release import generated
from jaxcourse.grading.intake.remarks import inert_markdown
from jaxcourse.grading.intake.submission import job_for_folder
from jaxcourse.limits import Limits

CHECK = "from jaxcourse.checks import check\n@check('f', 'runs')\ndef _(): f()"
DISPLAYS = f"""
import base64
from IPython.display import HTML, SVG, Image, Javascript, clear_output
display("cleared"); clear_output(wait=True)
display(HTML("<b onclick=attack()>"), SVG("<svg onload='attack()'/>"), Javascript("attack()"))
display({{"image/png": '"><script>attack()</script>'}}, raw=True)
Image(base64.b64decode("{png()}"))
"""


def with_a_question(root):
    model = question("sketch", "Like this: ![](attachment:model.png)")
    model.attachments = {"model.png": {"image/png": png(77)}}
    statement = nbformat.v4.new_markdown_cell("![](attachment:figure.png)", id="statement")
    statement.attachments = {"figure.png": {"image/png": png(55)}}
    return small_master(root, [answer("f", "def f(): pass"), graded("t", CHECK), statement, model])


def test_rasters_are_shown_and_the_rest_is_inert(runner, tmp_path):
    master = with_a_question(tmp_path)
    text = (
        "![mine](attachment:a (1).png) ![](attachment:b.svg) ![](attachment:gone.png) "
        f"![colab](data:image/png;base64,{png(42)}) ![](plot.png) ![](//elsewhere.invalid/a.png)"
    )
    notebook = notebook_with(master, {"sketch": text})
    cell(notebook, "sketch").attachments = {
        "a (1).png": {"image/png": png(41)},
        "b.svg": {"image/svg+xml": "PHN2Zy8+"},
    }
    notebook.cells.append(code(DISPLAYS))
    executed = execute(master, runner, tmp_path / "s", notebook)
    page, _ = HTMLExporter(template_name="basic", exclude_input_prompt=True).from_notebook_node(
        executed
    )
    for width in (40, 41, 42, 55):
        assert f"data:image/png;base64,{png(width)}" in page
    assert 'src="plot.png"' in page and 'src="//' not in page and "image/svg" not in page
    outputs = str(executed.cells[-1].outputs)
    assert "attack()" not in outputs and "cleared" not in outputs
    assert "left out" in executed.metadata.jaxcourse.notes[0]


@pytest.mark.slow
def test_a_plot_is_kept_also_where_svg_was_asked_for(runner, tmp_path):
    master = with_a_question(tmp_path)
    notebook = notebook_with(master, {})
    first = "%config InlineBackend.figure_format = 'svg'\nimport matplotlib.pyplot as plt"
    notebook.cells += [code(first), code("plt.plot([1, 2])\nplt.show()"), code("plt.plot([1]);")]
    executed = execute(master, runner, tmp_path / "s", notebook)
    for plot in executed.cells[-2:]:
        assert [set(output.data) for output in plot.outputs] == [{"text/plain", "image/png"}]


def test_pictures_past_the_limit_are_left_out_with_a_note(tmp_path):
    master = with_a_question(tmp_path)
    notebook = notebook_with(master, {"sketch": f"![](data:image/png;base64,{png()})"})
    folder = save(notebook, tmp_path / "s" / master.path.name).parent
    notebook = job_for_folder(master, folder, Limits(pictures_mb=0)).notebook
    assert png() not in str(notebook) and "too large" in notebook.metadata.jaxcourse.notes[0]


def test_mathematics_gains_only_spaces():
    assert inert_markdown("$x<y$ and $$E[f](x)$$") == "$x< y$ and $$E[f] (x)$$"
    assert "<script" not in inert_markdown("$<script>$ <script>")


def test_a_model_answers_picture_is_not_released(tmp_path):
    master = with_a_question(tmp_path)
    config = "from jaxcourse.classroom.config import configure\nconfigure(get_config())"
    (tmp_path / "nbgrader_config.py").write_text(config)
    with generated(master.course, master.module) as release:
        released = (release / master.path.name).read_text()
    for text in (released, str(master.starter)):
        assert png(77) not in text and png(55) in text

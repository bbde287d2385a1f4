import nbformat
import pytest
from playwright.sync_api import expect

from jaxcourse.layout import Course

LESSONS = Course.installed().root / "course"


def predictions_in(lesson):
    cells = nbformat.read(lesson, as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code" and "\npredict(" in cell.source]


@pytest.mark.parametrize("lesson", sorted(LESSONS.glob("1?_*.ipynb")), ids=lambda path: path.stem)
def test_each_prediction_hides_its_reasons_until_an_answer_is_chosen(lab, lesson):
    cells = predictions_in(lesson)
    assert cells
    lab.open(f"course/{lesson.name}")
    # The lesson's own imports take seconds, and a prediction needs none of them.
    lab.set_text("setup", "from jaxcourse.visuals.predictions import predict")
    lab.run("setup", *(cell.id for cell in cells))

    for cell in cells:
        output = lab.output(cell.id)
        reasons = output.locator(".why:visible")
        wrong = output.locator("label:has(+ .why:not(.right))").first
        expect(wrong).to_be_visible()
        expect(reasons).to_have_count(0)
        wrong.click()
        expect(reasons).to_have_count(2)
        expect(reasons.filter(has_text="✗ No.")).to_have_count(1)
        expect(reasons.filter(has_text="✓ This is right.")).to_have_count(1)
    # A choice in one prediction must not undo the choice in another.
    for cell in cells:
        expect(lab.output(cell.id).locator("input:checked")).to_have_count(1)

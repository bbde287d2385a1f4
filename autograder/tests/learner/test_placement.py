import linecache

import nbformat
import pytest

from jaxcourse.layout import Course
from jaxcourse.learner.placement import UNSURE


@pytest.mark.slow
def test_only_a_module_with_both_answers_right_is_skipped(monkeypatch):
    course = Course.installed()
    source = next(
        c.source for c in nbformat.read(course.lesson("placement"), 4).cells if c.id == "check"
    )
    monkeypatch.setitem(linecache.cache, "<check>", (0, None, source.splitlines(True), "<check>"))
    names = {}
    exec(compile(source, "<check>", "exec"), names)
    check = names["check"]

    def advice():
        check.button.click()
        return check.advice.outputs[0]["data"]["text/html"]

    assert "skip:</b> none" in advice()
    for question, options, _ in check.asked:
        assert question.module in course.modules() and "@check" not in question.text
        options.value = question.answer()  # raises unless that is one of the choices
    assert "Study" not in advice()
    question, options, verdict = check.asked[2]
    options.value = UNSURE
    assert check.advice.outputs == ()
    assert advice().endswith("<b>Study:</b> 02_pytrees.</p>")
    assert question.answer() in verdict.value

"""A short quiz that says which modules to skip. Running a question gives its right answer."""

import html
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import ipywidgets

from jaxcourse.drawing.style import BORDER, CODE_FONT, GREEN, ORANGE, PANEL
from jaxcourse.learner.kernel import this_notebook_folder
from jaxcourse.learner.markup import button, fill, link, note, wake_button

ERROR, UNSURE = "an error", "I am not sure"
Code = Callable[[], object]


@dataclass(frozen=True)
class Question:
    module: str
    choices: tuple[str, ...]
    code: Code

    @property
    def text(self) -> str:
        return textwrap.dedent(inspect.getsource(self.code).partition("def _():\n")[2]).strip()

    def answer(self) -> str:
        try:
            return str(self.code())
        except Exception:
            return ERROR


class PlacementCheck(ipywidgets.VBox):
    asleep = wake_button("Start the check")

    def __init__(self) -> None:
        self.asked: list[tuple[Question, ipywidgets.RadioButtons, ipywidgets.HTML]] = []
        self.button, self.advice = (
            button("Which modules can I skip?", "primary"),
            ipywidgets.Output(),
        )
        self.button.on_click(lambda _: self.mark())
        self.questions = ipywidgets.VBox()
        super().__init__([self.questions, self.button, self.advice])

    def asks(self, module: str, *choices: str) -> Callable[[Code], None]:
        """Add the decorated function, named `_`, as a question: what does it return?"""

        def add(code: Code) -> None:
            question = Question(module, choices, code)
            text = ipywidgets.HTML(
                f"<b>{len(self.asked) + 1}. What does this return?</b>"
                f'<pre style="font: 13px/1.4 {CODE_FONT}; background: {PANEL}; padding: 8px; '
                f'margin: 0">{html.escape(question.text)}</pre>'
            )
            options = ipywidgets.RadioButtons(options=[*choices, UNSURE], value=UNSURE)
            options.layout.width = "auto"
            options.observe(lambda _: self._forget_marks(), "value")
            self.asked.append((question, options, verdict := ipywidgets.HTML()))
            look = {"border_top": f"1px solid {BORDER}", "padding": "6px 0"}
            row = ipywidgets.VBox([text, options, verdict], layout=look)
            self.questions.children += (row,)

        return add

    def mark(self) -> None:
        known: dict[str, bool] = {}
        for question, options, verdict in self.asked:
            is_right = options.value == (answer := question.answer())
            known[question.module] = known.get(question.module, True) and is_right
            told = f"✗ It gives `{answer}`. This belongs to {question.module}."
            verdict.value = note("✓ Right.", GREEN) if is_right else note(told, ORANGE)
        skip = ", ".join(_lesson(module) for module in known if known[module]) or "none of these"
        study = ", ".join(_lesson(module) for module in known if not known[module])
        fill(
            self.advice,
            f"<p><b>You can skip:</b> {skip}.</p>"
            + (f"<p><b>Study:</b> {study}.</p>" if study else "<p>Go on to part two.</p>"),
        )

    def _forget_marks(self) -> None:
        self.advice.outputs = ()
        for _, _, verdict in self.asked:
            verdict.value = ""


def _lesson(module: str) -> str:
    path = this_notebook_folder() / f"{module}.ipynb"
    return link(module, path) if path.is_file() else html.escape(module)

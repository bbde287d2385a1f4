"""Make the README's pictures from the course itself: `.venv/bin/python docs/screenshots.py`."""

import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "autograder" / "tests"))

from journey import ASSIGNMENT, LESSON, WIDGET, WRONG, answer  # noqa: E402
from lab import Lab, Server, chromium  # noqa: E402

from jaxcourse.learner.workspace import Workspace  # noqa: E402


def picture(lab: Lab, first: str, last: str, name: str) -> None:
    """Save the cells from `first` to `last`."""
    lab.page.set_viewport_size({"width": 1040, "height": 1600})
    lab.script("notebook.activeCellIndex = 0; document.activeElement.blur()")
    lab.cell(first).evaluate("cell => cell.scrollIntoView({block: 'center'})")
    lab.page.wait_for_timeout(1000)
    top, bottom = lab.cell(first).bounding_box(), lab.cell(last).bounding_box()
    height = bottom["y"] + bottom["height"] - top["y"]
    lab.page.screenshot(path=DOCS / "images" / name, clip={**top, "height": height})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workspace = Workspace.at(Path(folder, "work"))
        workspace.update()
        server = Server(Path(folder, "jupyter"))
        with server.running(cwd=workspace.root), Lab(browser, server) as lab:
            lab.open(ASSIGNMENT)
            lab.run("setup")
            answer(lab, WRONG)
            picture(lab, "leaf_l2_norms-statement", "leaf_l2_norms_values", "wrong-answer.png")

            lab.open(LESSON)
            lab.run_all(through=WIDGET)
            lab.shown(WIDGET)
            picture(lab, WIDGET, WIDGET, "widget.png")


if __name__ == "__main__":
    main()

"""The buttons that download work, restore it, and start an assignment over."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import ipywidgets
from IPython.display import display

from jaxcourse.drawing.style import GREEN, ORANGE, RED, Panel
from jaxcourse.errors import CourseError
from jaxcourse.learner import archive
from jaxcourse.learner.file_picker import file_picker
from jaxcourse.learner.kernel import this_notebook_folder
from jaxcourse.learner.markup import button, count, note
from jaxcourse.learner.workspace import Workspace

RELOAD = "If that notebook is open, choose File ▸ Reload Notebook from Disk in its tab."


def show() -> None:
    try:
        display(WorkPanel(Workspace.around(this_notebook_folder()) or Workspace.current()))
    except CourseError as error:
        display(Panel(note(str(error), RED), str(error)))


class WorkPanel(ipywidgets.VBox):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.status = ipywidgets.HTML()
        self.module = ipywidgets.Dropdown(
            options=[("Choose an assignment", ""), *((m, m) for m in workspace.course.modules())],
            layout={"width": "auto"},
        )
        download, start_over = button("Download my work", "primary"), button("Start over")
        download.on_click(lambda _: self.download())
        start_over.on_click(lambda _: self.start_over())
        restore = file_picker("Restore my work", archive.MAX_BYTES, self.restore)
        gap = ipywidgets.Box(layout={"width": "3em"})
        controls = [download, restore, gap, self.module, start_over]
        super().__init__([ipywidgets.HBox(controls, layout={"flex_flow": "wrap"}), self.status])

    def download(self) -> None:
        with self._reporting() as notes:
            packed = archive.pack(self.workspace)
            if packed.names:
                name = f"jaxcourse-work-{datetime.now():%Y-%m-%d-%H%M}.zip"
                data = base64.b64encode(packed.content).decode()
                notes.append(
                    f'<a download="{name}" href="data:application/zip;base64,{data}" style="color: '
                    f'var(--jp-content-link-color); text-decoration: underline; font-size: 1.15em">'
                    f"Click here to save {name}</a>"
                )
                notes.append(note(f"It holds the saved text of: {', '.join(packed.names)}.", GREEN))
            elif not packed.left_out:
                notes.append(note("There is no saved work yet. Save your notebooks first."))
            if packed.left_out:
                advice = "Too large or oddly named, so download these from the file browser"
                notes.append(note(f"{advice}: {', '.join(packed.left_out)}.", ORANGE))

    def restore(self, size: int, content: bytes) -> None:
        with self._reporting() as notes:
            archive.require_size(size)
            restored = archive.restore(self.workspace, content)
            if not restored.written:
                notes.append(note("Everything in that file is here already.", GREEN))
                return
            files = f"{count(len(restored.written), 'file')}: {', '.join(restored.written)}"
            notes.append(note(f"Restored {files}.", GREEN))
            for name, copy in restored.kept.items():
                notes.append(note(f"{name} held other work, which is now in {copy}.", ORANGE))
            notes.append(note(RELOAD.replace("that notebook", "a restored notebook")))

    def start_over(self) -> None:
        with self._reporting() as notes:
            if not (module := self.module.value):
                raise CourseError("Choose the assignment to start over first.")
            kept = self.workspace.start_over(module)
            self.module.value = ""
            attempt = f" Your attempt is kept in {self.workspace.name_of(kept)}." if kept else ""
            notes += [note(f"{module} is blank again.{attempt}", GREEN), note(RELOAD)]

    @contextmanager
    def _reporting(self) -> Iterator[list[str]]:
        notes: list[str] = []
        self.status.value = note("Working…")
        try:
            yield notes
        except CourseError as error:
            notes.append(note(str(error), RED))
        except Exception as error:
            # JupyterLab would hide an error in a button's handler in its log.
            notes.append(note(f"That failed: {error!r}", RED))
            raise
        finally:
            self.status.value = "".join(notes)

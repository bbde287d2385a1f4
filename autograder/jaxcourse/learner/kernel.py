"""What a running kernel knows about its own notebook."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from IPython import get_ipython

_listeners: dict[str, Callable[..., None]] = {}


def this_notebook() -> Path | None:
    """The file whose kernel this is, where the editor says so."""
    names = _user_names()
    for told in (names.get("__session__"), names.get("__vsc_ipynb_file__")):
        if isinstance(told, str) and told.endswith(".ipynb"):
            for path in (Path(told), Path(Path(told).name)):
                if path.is_file():
                    return path.resolve()
    return None


def this_notebook_folder() -> Path:
    notebook = this_notebook()
    return notebook.parent if notebook else Path.cwd()


def last_run(name: str) -> str | None:
    """The text of the latest cell run that defines the function or class `name`."""
    defines = re.compile(rf"^(def|class) {re.escape(name)}\b", re.MULTILINE)
    shell = get_ipython()
    cells = shell.history_manager.input_hist_raw if shell else []
    return next((cell for cell in reversed(cells) if defines.search(cell)), None)


def kernel_id() -> str:
    from ipykernel import get_connection_file

    return Path(get_connection_file()).stem.removeprefix("kernel-")


def after_each_cell(panel: str, action: Callable[[], None]) -> None:
    """Call `action` whenever a cell has run, until `panel` is shown anew."""
    if shell := get_ipython():
        if panel in _listeners:
            shell.events.unregister("post_run_cell", _listeners[panel])
        _listeners[panel] = lambda result: action()
        shell.events.register("post_run_cell", _listeners[panel])


def _user_names() -> dict[str, Any]:
    return getattr(get_ipython(), "user_ns", {})

"""A widget as it first appears, in plain HTML that needs no kernel."""

from html import escape
from typing import Any

from nbformat import NotebookNode

VIEW = "application/vnd.jupyter.widget-view+json"
STATE = "application/vnd.jupyter.widget-state+json"
CAPTION = "A still of a widget. Open the lesson in JupyterLab to move it."


def freeze_widgets(notebook: NotebookNode) -> None:
    """Replace each widget in an executed notebook by its still."""
    models = notebook.metadata.pop("widgets", {}).get(STATE, {}).get("state", {})
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if view := output.get("data", {}).get(VIEW):
                still = _still(view["model_id"], models)
                html = f'<div class="still">{still}<p class="caption">{CAPTION}</p></div>'
                output.data = NotebookNode({"text/html": html})


def _still(reference: str, models: dict[str, Any]) -> str:
    model = models[reference.removeprefix("IPY_MODEL_")]
    kind, state = model["model_name"].removesuffix("Model"), model["state"]
    if "children" in state:
        inside = "".join(_still(child, models) for child in state["children"])
        return f'<div class="{"across" if kind == "HBox" else "down"}">{inside}</div>'
    if kind == "Image":
        pictures = (buffer["data"] for buffer in model.get("buffers", []))
        return "".join(_picture(data, state["format"]) for data in pictures)
    if kind in ("HTML", "HTMLMath"):
        return f"<div>{state['value']}</div>"
    if kind == "Output":
        return "".join(map(_output, state["outputs"]))
    if kind == "Label":
        return f"<div>{escape(state['value'])}</div>"
    value = state.get("value", "")
    if isinstance(state.get("index"), int):
        value = state["_options_labels"][state["index"]]
    shown = f"{value:.4g}" if isinstance(value, float) else str(value)
    label = escape(state.get("description", ""))
    return f'<span class="control">{label} <b>{escape(shown)}</b></span>'


def _output(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        return _picture(data["image/png"], "png")
    text = output.get("text") or data.get("text/plain", "")
    return data.get("text/html") or f"<pre>{escape(text)}</pre>"


def _picture(data: str, kind: str) -> str:
    return f'<img alt="The picture of the widget" src="data:image/{kind};base64,{data}">'

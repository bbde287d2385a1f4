"""Files to and from the learner's computer.

ipywidgets' own FileUpload sends a file of any size, and past 10 MiB the server drops the connection
without a word. The picker here looks at the size in the browser first.
"""

import base64
import html
from collections.abc import Callable
from typing import Any

import ipywidgets

# Hands "TIME,SIZE,BASE64" to the kernel through a hidden text widget.
ON_CHANGE = """
    const file = this.files[0], reader = new FileReader();
    const line = this.closest('.jaxcourse-picker').querySelector('input[type=text]');
    const send = data => {
        line.value = Date.now() + ',' + file.size + ',' + data;
        line.dispatchEvent(new Event('change', {bubbles: true}));
        this.value = '';
    };
    reader.onloadend = () => send((reader.result || '').split(',')[1] || '');
    if (file) file.size > LIMIT ? send('') : reader.readAsDataURL(file);
""".strip()
ON_ARRIVAL = """
    const receipt = this.closest('.jaxcourse-sender').querySelector('input');
    this.previousSibling.click();
    receipt.value = Date.now();
    receipt.dispatchEvent(new Event('change', {bubbles: true}));
""".strip()


def file_picker(label: str, limit: int, on_file: Callable[[int, bytes], None]) -> ipywidgets.Box:
    """Calls `on_file(size, content)`. The content of a file above `limit` bytes is empty."""
    script = html.escape(ON_CHANGE.replace("LIMIT", str(limit)))
    face = ipywidgets.HTML(
        '<button class="jupyter-button widget-button" style="width: auto; margin: 0" '
        f'onclick="this.nextSibling.click()">{html.escape(label)}</button>'
        f'<input type="file" hidden onchange="{script}">'
    )
    line = ipywidgets.Text(layout={"display": "none"})

    def receive(change: Any) -> None:
        if change.new:
            _, size, data = change.new.split(",")
            line.value = ""
            on_file(int(size), base64.b64decode(data))

    line.observe(receive, "value")
    return ipywidgets.Box([face, line]).add_class("jaxcourse-picker")


class FileSender(ipywidgets.Box):
    """Has the browser save a file at once. It leaves no link, which would soon give old work."""

    def __init__(self) -> None:
        self.carrier, self.receipt = ipywidgets.HTML(), ipywidgets.Text()
        self.receipt.observe(lambda _: self.carrier.set_trait("value", ""), "value")
        super().__init__([self.carrier, self.receipt], layout={"display": "none"})
        self.add_class("jaxcourse-sender")

    def send(self, name: str, content: bytes) -> None:
        data = base64.b64encode(content).decode()
        self.carrier.value = ""
        # A script in a widget does not run, but the handler of a picture that cannot load does.
        self.carrier.value = (
            f'<a download="{html.escape(name)}" href="data:application/zip;base64,{data}"></a>'
            f'<img src="data:," onerror="{html.escape(ON_ARRIVAL)}">'
        )

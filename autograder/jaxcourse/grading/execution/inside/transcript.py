"""What a cell prints and displays, kept as a notebook's outputs and within limits."""

import base64
import io
from collections import Counter
from typing import Any

from jaxcourse.notebooks.pictures import RASTER_TYPES

Output = dict[str, Any]
MOST_OUTPUTS = 200


class Transcript:
    """Each kind of output has its own room, so that much printing cannot hide a warning."""

    def __init__(self, characters: int, picture_bytes: int) -> None:
        self.characters, self.picture_characters = characters, picture_bytes * 4 // 3
        self.stdout, self.stderr = Stream(self, "stdout"), Stream(self, "stderr")
        self.clear()

    def clear(self) -> None:
        self.outputs: list[Output] = []
        self.used: Counter[str] = Counter()
        self.dropped, self.clear_is_due = 0, False

    def write(self, name: str, text: str) -> None:
        is_first = not self.used[name]
        if not (text := self._fitting(name, text)):
            return
        if self.outputs and self.outputs[-1].get("name") == name:
            self.outputs[-1]["text"] += text
        elif is_first or len(self.outputs) < MOST_OUTPUTS:
            self.outputs.append({"output_type": "stream", "name": name, "text": text})
        else:
            self.dropped += len(text)

    def show(self, kind: str, data: dict[str, Any]) -> None:
        shown = {"text/plain": self._fitting(kind, str(data.get("text/plain", "")))}
        for form in (form for form in RASTER_TYPES if form in data):
            picture = data[form]
            picture = base64.b64encode(picture).decode() if isinstance(picture, bytes) else picture
            self.used["pictures"] += len(picture)
            if self.used["pictures"] <= self.picture_characters:
                shown[form] = picture
            break
        if kind == "execute_result" or len(self.outputs) < MOST_OUTPUTS:
            self.outputs.append({"output_type": kind, "data": shown})

    def take(self) -> dict[str, Any]:
        """The outputs so far, and what was left out. Then it starts afresh."""
        if self.dropped:
            text = f"\n[{self.dropped:,} more characters were left out]\n"
            self.outputs.append({"output_type": "stream", "name": "stdout", "text": text})
        taken = {
            "outputs": self.outputs,
            "trimmed": self.dropped > 0,
            "lost_pictures": self.used["pictures"] > self.picture_characters,
        }
        self.clear()
        return taken

    def _fitting(self, kind: str, text: str) -> str:
        if self.clear_is_due:
            self.clear()
        kept = text[: self.characters - self.used[kind]]
        self.used[kind] += len(kept)
        self.dropped += len(text) - len(kept)
        return kept


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, transcript: Transcript, name: str) -> None:
        self.transcript, self.name = transcript, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.transcript.write(self.name, text)
        return len(text)

"""What the grader has to say about a submission, beside its marks."""

import re
from dataclasses import dataclass, field

WORD_JOINER = "\u2060"


@dataclass
class Remarks:
    """A note tells what was restored or guessed. A flag asks the instructor to look."""

    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def flag(self, text: str) -> None:
        if text not in self.flags:
            self.flags.append(text)

    def as_markdown(self) -> str:
        lines = [f"**Flagged:** {flag}" for flag in self.flags] + self.notes
        items = (f"- {inert_markdown(' '.join(line.split()))}" for line in lines)
        return "\n".join(["**Notes from the grader**", "", *items]) if lines else ""


def inert_markdown(text: str) -> str:
    """Markdown that reads the same, but makes no tag, link or image.

    nbgrader's pages pass HTML through. An invisible joiner breaks the syntax, and unlike an
    entity it also reads right inside code spans.
    """
    text = re.sub(r"<(?=[^\s=])|\](?=[(:])", lambda found: found[0] + WORD_JOINER, text)
    # MathJax makes links and styles of its own, and nbconvert draws Mermaid blocks.
    return re.sub(r"\\(?=href|style|require|unicode)|mer(?=maid)", rf"\g<0>{WORD_JOINER}", text)

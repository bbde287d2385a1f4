"""What an instrument has to say about an answer that keeps its marks."""

from contextvars import ContextVar

current_remarks: ContextVar[list[str] | None] = ContextVar("current_remarks", default=None)


def remark(text: str) -> None:
    """Add a line to the verdict, if the check passes. Hidden tests show it too."""
    remarks = current_remarks.get()
    if remarks is not None and text not in remarks:
        remarks.append(text)

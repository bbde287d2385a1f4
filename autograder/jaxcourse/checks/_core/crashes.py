"""Turn an error in a student's code into their own line and a sentence to act on."""

import traceback

from jaxcourse.checks._core.causes import likely_cause
from jaxcourse.checks._core.describe import error_class, error_text, shorten
from jaxcourse.checks._core.failures import Failure
from jaxcourse.checks._core.habits import habit
from jaxcourse.libraries import is_library


def student_frames(error: BaseException, test_file: str) -> list[traceback.FrameSummary]:
    """The frames of `error` that are neither a library's nor the test's, outermost first."""
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != test_file and not is_library(frame.filename)
    ]


def explain_crash(error: BaseException, test_file: str) -> Failure:
    """The failure for an error that escaped from an answer."""
    frames = student_frames(error, test_file)
    text = error_text(error)
    headline = f"{error_class(error)} was raised."
    detail = shorten(f"{type(error).__name__}: {text}", 400)
    if frames and frames[-1].line:
        # `<lambda>` and `<genexpr>` mean little to a beginner; the function around them does.
        named = [frame.name for frame in frames if not frame.name.startswith("<")]
        where = f"line {frames[-1].lineno} of its cell" + (f", in {named[-1]}" if named else "")
        line = f"\n    {shorten(frames[-1].line)}"
        headline = f"Your code raised {error_class(error)} at {where}:{line}"
        detail = f"Your code stopped at {where}:{line}\n{detail}"
    cause = habit(error, text, frames[-1].line or "") if frames else None
    return Failure(headline, detail=detail, cause=cause or likely_cause(error, text), error=error)

"""The late policy. Set it in `nbgrader_config.py`, as `c.LatePolicy.NAME`."""

import math

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

DAY_SECONDS = 24 * 60 * 60


class LatePolicy(LateSubmissionPlugin):
    """nbgrader's own `penalty_method = "zero"` still applies, after the grace time."""

    percent_per_day = Float(
        0, min=0, max=100, help="Share of the earned points lost for each day begun."
    ).tag(config=True)
    grace_minutes = Float(0, min=0, help="Time after the deadline before the first day.").tag(
        config=True
    )

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        seconds = total_seconds_late - 60 * self.grace_minutes
        if seconds <= 0:
            return None
        if self.penalty_method == "zero":
            return score
        return score * min(100, self.percent_per_day * math.ceil(seconds / DAY_SECONDS)) / 100

"""The settings that put this grader inside nbgrader."""

from typing import Any

from traitlets.config import Config

from jaxcourse.classroom.validate import verdict_first

# By name, so that reading a configuration imports nothing heavy and fits in a JSON file.
PLUG_INS: dict[str, dict[str, Any]] = {
    "Autograde": {"exporter_class": "jaxcourse.grading.plugins.GradingExporter"},
    "GenerateAssignment": {"exporter_class": "jaxcourse.classroom.rebuild.GeneratingExporter"},
    "ExportApp": {"plugin_class": "jaxcourse.classroom.marks_out.CsvExport"},
}


def configure(config: Config) -> None:
    """Call this from `nbgrader_config.py`."""
    config.merge(Config(PLUG_INS))
    config.AssignLatePenalties.setdefault(
        "plugin_class", "jaxcourse.grading.keeping.late_policy.LatePolicy"
    )
    config.GenerateFeedback.setdefault(
        "exporter_class", "jaxcourse.classroom.exports.feedback_plugin.FeedbackExporter"
    )
    config.Validator.Execute.on_cell_error = verdict_first
    config.GenerateFeedback.preprocessors.prepend(["jaxcourse.grading.plugins.SettlePenalty"])
    config.GenerateAssignment.preprocessors.append("jaxcourse.notebooks.folding.FoldTests")
    config.GenerateAssignment.preprocessors.append(
        "jaxcourse.notebooks.attachments.DropUnusedAttachments"
    )

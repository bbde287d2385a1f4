"""What leaves a class folder: marks, feedback, reports and editions."""

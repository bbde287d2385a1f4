"""What runs in the process of the student's code. Nothing here imports nbgrader."""

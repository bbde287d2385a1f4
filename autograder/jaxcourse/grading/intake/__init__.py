"""First step: what a student handed in becomes a `Job`."""

"""Running one criterion: calls, comparisons, causes and verdicts."""

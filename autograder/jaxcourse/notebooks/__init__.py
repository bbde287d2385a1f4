"""Masters, and reading notebooks and their code."""

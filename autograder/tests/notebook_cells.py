"""A stand-in for a notebook, for tests of the checks.

The checks tell a student's code from a test's by its file, so each cell gets a file of its own.
"""

import itertools
import linecache
import textwrap

from jaxcourse.checks._core.criteria import history
from jaxcourse.checks._core.verdicts import NotPassed

SETUP = """
    import jax
    import jax.numpy as jnp
    import numpy as np
    from jaxcourse.checks import *
"""
_cell_numbers = itertools.count()


class Notebook:
    def __init__(self):
        history.clear()
        self.names = {"__name__": "__main__"}
        self.run(SETUP)

    def run(self, source):
        source, file = textwrap.dedent(source).lstrip("\n"), f"<cell {next(_cell_numbers)}>"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        exec(compile(source, file, "exec"), self.names)

    def judge(self, body, exercise="f", decorator="check", mistakes=""):
        """Run the one-line `body` as a test cell, and return its verdict."""
        try:
            self.run(f"@{decorator}({exercise!r}, 'is right', {mistakes})\ndef _():\n    {body}")
        except NotPassed as error:
            assert error.verdict.status != "passed"
            return error.verdict
        criterion = "is right (hidden test)" if decorator == "hidden" else "is right"
        assert history[exercise, criterion].status == "passed"
        return history[exercise, criterion]


def verdict_on(answer, body, **options):
    notebook = Notebook()
    notebook.run(answer)
    return notebook.judge(body, **options)

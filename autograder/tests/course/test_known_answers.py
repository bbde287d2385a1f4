import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from jaxcourse.authoring.verify import verify
from jaxcourse.layout import Course
from jaxcourse.notebooks.master import Master

COURSE = Course.installed()


@pytest.mark.slow
@pytest.mark.parametrize("module", COURSE.modules())
def test_the_module_verifies(module, runner):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        proof = verify(Master.load(COURSE, module), runner, pool)
    assert proof.problems + proof.advice == []
    assert proof.wrong_answers >= 4 * proof.exercises > 0

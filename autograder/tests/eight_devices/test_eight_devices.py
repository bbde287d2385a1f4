"""The number of devices is fixed when JAX starts, so these tests have processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def python(*args, devices=1):
    env = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
    return subprocess.run([sys.executable, *args], env=env, capture_output=True, text=True)


def test_the_sharding_instrument_and_pictures():
    cases = sorted(Path(__file__).parent.glob("cases_*.py"))
    done = python("-m", "pytest", "-q", "--noconftest", *cases, devices=8)
    assert done.returncode == 0, done.stdout


def test_a_setup_cell_gets_its_devices_and_can_run_again():
    done = python(
        "-c",
        "from jaxcourse.checks.devices import jax, use_cpu_devices\n"
        "for count in (8, 8, 4): use_cpu_devices(count); print(jax.device_count('cpu'))",
    )
    assert done.stdout.split() == ["8", "8", "8"], done.stderr


def test_a_backend_that_has_started_is_told_to_restart():
    done = python(
        "-c",
        "from jaxcourse.checks.devices import jax, use_cpu_devices\n"
        "jax.numpy.ones(1); use_cpu_devices(8)",
    )
    assert "needs 8 CPU devices, but JAX has already started with 1. Restart" in done.stderr

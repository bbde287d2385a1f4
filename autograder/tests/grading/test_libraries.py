"""What part two of the course needs works in the sandbox, within the default limits."""

import pytest
from nbformat.v4 import new_code_cell
from students import SOLVED, execute, points, printed, worked

from jaxcourse.grading.scoring.marks import Marks

EIGHT_DEVICES = """
import jax
jax.config.update("jax_num_cpu_devices", 8)
mesh = jax.make_mesh((8,), ("data",))
spec = jax.sharding.PartitionSpec
rows = jax.device_put(jax.numpy.arange(8.0), jax.sharding.NamedSharding(mesh, spec("data")))
add_up = lambda x: jax.lax.psum(x, "data")
total = jax.shard_map(add_up, mesh=mesh, in_specs=spec("data"), out_specs=spec())
print("summed", jax.device_count(), total(rows))
"""
ECOSYSTEM = """
import tempfile
import equinox, optax, orbax.checkpoint as ocp
from flax import nnx
model = nnx.Linear(2, 3, rngs=nnx.Rngs(0))
nnx.Optimizer(model, optax.adam(0.1), wrt=nnx.Param)
equinox.filter_jit(equinox.nn.Linear(2, 3, key=jax.random.key(0)))(jax.numpy.ones(2))
state = {"rows": rows, "model": nnx.state(model)}
with tempfile.TemporaryDirectory() as folder:
    with ocp.StandardCheckpointer() as saver:
        saver.save(f"{folder}/one", state)
        saver.wait_until_finished()
        print("restored", saver.restore(f"{folder}/one", state)["rows"].sum())
    options = ocp.CheckpointManagerOptions(max_to_keep=1)
    with ocp.CheckpointManager(f"{folder}/many", options=options) as manager:
        for step in range(2):
            manager.save(step, args=ocp.args.StandardSave(state))
        manager.wait_until_finished()
        print("kept", manager.all_steps())
        manager.restore(1, args=ocp.args.StandardRestore(state))
"""


@pytest.mark.slow
def test_eight_devices_and_the_ecosystem_work(master, runner, tmp_path):
    notebook = worked(master)
    notebook.cells[:0] = [new_code_cell(EIGHT_DEVICES), new_code_cell(ECOSYSTEM)]
    executed = execute(master, runner, tmp_path, notebook)
    for line in ("summed 8 [28.]", "restored 28.0", "kept [1]"):
        assert line in printed(executed)
    got = Marks.of(executed)
    assert (got.score, got.notes) == (points(master, *SOLVED), [])

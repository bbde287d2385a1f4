"""What to do about the errors that meshes and `shard_map` raise."""

import re

from jaxcourse.checks._core.failures import Mistake

# JAX does not export the class of most of these errors, so they are known by their words.
_CAUSES = {
    "Contracting dimensions are sharded": "This product sums over an axis that is split, so JAX "
    "must be told where the result goes. `@` cannot say that: give `out_sharding` to "
    "`jnp.matmul`, `jnp.dot` or `jnp.einsum`.",
    "illegally sharded result|duplicate entries": "One mesh axis would split two axes of one "
    "array. A mesh axis may appear only once in a spec.",
    r"\.at\[\.\.\.\]\.get\(out_sharding|slicing on sharded dims|axis being rolled": "This picks "
    "entries along an axis that is split, or with indices that are, and JAX cannot tell where "
    "the result goes. Inside `jax.shard_map` a block is an ordinary array, and indexing works.",
    "does not evenly divide|not evenly divisible|should be divisible": "An array axis can be "
    "split only if the size of the mesh axis divides its length.",
    "in_specs passed to shard_map": "`in_specs` must say how each argument is split already. "
    "It moves nothing. Correct the spec, or move the argument first with `jax.reshard`.",
    "out_specs which require replication": "`out_specs` leaves out a mesh axis, which promises "
    "that all devices along it hold the same result. JAX cannot see that they do. Combine their "
    "results with `psum`, `pmean` or `pmax`, or name the axis in `out_specs`.",
    "specs entry which is too long|only valid for values of rank|Length of sharding.spec .* must "
    "be equal to": "A spec has more entries than its array has axes. A scalar takes `P()`.",
    "Closing over inputs to shard_map": "The function inside `shard_map` uses an array from "
    "outside. Pass every array in as an argument, with an entry in `in_specs`.",
    "[Uu]nbound axis name": "A collective works only inside `jax.shard_map`, and takes the name "
    "of one of the mesh's axes.",
    "can only accept axis_name": "A collective runs over a mesh axis along which this value is "
    "not split. Name only the axes along which the devices hold different values.",
    "should match the mesh passed to shard_map": "This code runs on another mesh than the "
    "current one, as `jax.pmap` does. Use `jax.shard_map`, with the mesh that was passed in.",
}


def sharding_errors() -> list[Mistake]:
    """Causes for JAX's errors about sharding, to pass to `check` or `hidden`."""
    return [_known_by(pattern, cause) for pattern, cause in _CAUSES.items()]


def _known_by(pattern: str, cause: str) -> Mistake:
    return Mistake(cause, raises=Exception, when=lambda error: re.search(pattern, str(error)))

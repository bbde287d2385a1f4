"""Known answers to the exercises of 13_sharding."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import axis_index, pmean, ppermute, psum
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxcourse.authoring.marks import right, wrong

ROWS = P("data")
BLOCKS = P("data", "model")
MARKS_PADDING = "The mask is true for padding too. Only the rows that were passed in are real."
FIXED_SIZE = (
    "This works on a mesh of 4 by 2 only. Read the sizes from the `mesh` that is passed in."
)


def _mapped(mesh, function, in_specs, out_specs, **options):
    return jax.shard_map(function, mesh=mesh, in_specs=in_specs, out_specs=out_specs, **options)


# bytes_on_device


def _shards(tree):
    return [shard for leaf in jax.tree.leaves(tree) for shard in leaf.addressable_shards]


@right("bytes_on_device")
def by_shard_shape(tree, device):
    here = [x for x in jax.tree.leaves(tree) if device in x.devices()]
    return sum(math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in here)


@right("bytes_on_device")
def by_device_id(tree, device):
    return sum(np.asarray(s.data).nbytes for s in _shards(tree) if s.device.id == device.id)


@wrong(
    "bytes_on_device",
    cause="This is the size of the whole arrays. A device holds only one block of an array that "
    "is split.",
)
def whole_arrays(tree, device):
    return sum(x.nbytes for x in jax.tree.leaves(tree) if device in x.devices())


@wrong(
    "bytes_on_device",
    cause="This shares the bytes evenly among the devices. But copies take room too: a replicated "
    "array is whole on each device.",
)
def even_shares(tree, device):
    return sum(x.nbytes // len(x.devices()) for x in jax.tree.leaves(tree))


@wrong(
    "bytes_on_device",
    cause="This adds up the shards of all devices. Keep only those whose `.device` is `device`.",
)
def all_shards(tree, device):
    return sum(s.data.nbytes for s in _shards(tree))


@wrong("bytes_on_device", cause="This counts entries, not bytes. An array has `.nbytes`.")
def counts_entries(tree, device):
    return sum(s.data.size for s in _shards(tree) if s.device == device)


@wrong(
    "bytes_on_device",
    cause="This takes every entry for 4 bytes. The dtype decides how large an entry is.",
)
def four_bytes_each(tree, device):
    return sum(4 * s.data.size for s in _shards(tree) if s.device == device)


@wrong(
    "bytes_on_device",
    cause="This counts one block of every array, even of an array that is not on `device` at all.",
)
def first_shard(tree, device):
    return sum(x.addressable_shards[0].data.nbytes for x in jax.tree.leaves(tree))


@wrong(
    "bytes_on_device",
    cause="A device's number is not a place in the list of shards: an array on one device has one "
    "shard. Compare each shard's `.device`.",
)
def shard_by_number(tree, device):
    return sum(x.addressable_shards[device.id].data.nbytes for x in jax.tree.leaves(tree))


@wrong("bytes_on_device", cause="Only one leaf was counted. Add up the bytes of all leaves.")
def last_leaf(tree, device):
    return [0, *(s.data.nbytes for s in _shards(tree) if s.device == device)][-1]


@wrong(
    "bytes_on_device",
    cause="With a scalar leaf the result is a float: `np.prod` of an empty shape is 1.0. Use "
    "`math.prod`, or `.nbytes`.",
)
def float_for_a_scalar(tree, device):
    return sum(
        np.prod(s.data.shape).item() * s.data.dtype.itemsize
        for s in _shards(tree)
        if s.device == device
    )


# shard_batch


def _padded(batch, size, extra=lambda n, size: -n % size, front=False, **options):
    rows = len(jax.tree.leaves(batch)[0])
    more = extra(rows, size)
    ends = (more, 0) if front else (0, more)
    padded = jax.tree.map(lambda x: np.pad(x, [ends] + [(0, 0)] * (x.ndim - 1), **options), batch)
    return padded, np.pad(np.ones(rows, bool), ends)


@right("shard_batch")
def joins_zeros(mesh, batch):
    n, size = jax.tree.leaves(batch)[0].shape[0], mesh.shape["data"]
    length = math.ceil(n / size) * size

    def pad(x):
        x = jnp.concatenate([x, jnp.zeros((length - n, *x.shape[1:]), x.dtype)])
        return jax.device_put(x, P("data", *[None] * (x.ndim - 1)))

    return jax.tree.map(pad, batch), pad(np.ones(n, bool))


@right("shard_batch")
def reshards(mesh, batch):
    return jax.reshard(jax.tree.map(jnp.asarray, _padded(batch, mesh.shape["data"])), ROWS)


@wrong(
    "shard_batch",
    cause="A batch that divides evenly got one more row for each device. It needs none.",
)
def pads_a_full_batch(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], lambda n, s: s - n % s), ROWS)


@wrong(
    "shard_batch",
    cause='This pads to a multiple of all the devices. Only those along "data" share the rows.',
)
def pads_to_all_devices(mesh, batch):
    return jax.device_put(_padded(batch, mesh.size), ROWS)


@wrong("shard_batch", cause=FIXED_SIZE)
def pads_to_four(mesh, batch):
    return jax.device_put(_padded(batch, 4), ROWS)


@wrong("shard_batch", cause="The zeros stand before the real rows. They belong at the end.")
def pads_in_front(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], front=True), ROWS)


@wrong("shard_batch", cause="The new rows repeat the last real row. They must be zeros.")
def repeats_the_edge(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], mode="edge"), ROWS)


@wrong("shard_batch", cause="The mask is the wrong way round. It is true for the real rows.")
def marks_the_padding(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, ~mask), ROWS)


@wrong("shard_batch", cause="The mask holds floats. It must be boolean.")
def float_mask(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, mask.astype("float32")), ROWS)


@wrong("shard_batch", cause=MARKS_PADDING)
def mask_too_long(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, np.arange(len(mask)) <= mask.sum()), ROWS)


@wrong(
    "shard_batch", cause="The integers became floats. Give the new zeros the dtype of their leaf."
)
def float_zeros(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((jax.tree.map(lambda x: x.astype("float32"), padded), mask), ROWS)


@wrong(
    "shard_batch",
    cause="Every axis was padded. Given a single pair, `pad` uses it for all axes: give `(0, 0)` "
    "for the later ones.",
)
def pads_every_axis(mesh, batch):
    mask = _padded(batch, mesh.shape["data"])[1]
    return jax.device_put(
        (jax.tree.map(lambda x: np.pad(x, (0, (~mask).sum())), batch), mask), ROWS
    )


@wrong("shard_batch", says="is on no device")
def mask_not_placed(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put(padded, ROWS), mask


@wrong("shard_batch", says="Every device holds a whole copy")
def replicates_the_batch(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"]), P())


@wrong("shard_batch", says="split, but along other axes")
def rows_over_model(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"]), P("model"))


@wrong("shard_batch", says="more entries than its array has axes")
def spec_for_matrices(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"]), P("data", None))


@wrong(
    "shard_batch",
    cause="A real row that holds zeros was taken for padding. Make the mask from the number of "
    "rows, not from their values.",
)
def mask_from_values(mesh, batch):
    padded, _ = _padded(batch, mesh.shape["data"])
    first = jax.tree.leaves(padded)[0]
    return jax.device_put((padded, first.reshape(len(first), -1).any(axis=1)), ROWS)


@wrong("shard_batch", cause="The mask holds integers. It must be boolean.")
def integer_mask(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, mask.astype("int32")), ROWS)


@wrong("shard_batch", cause=MARKS_PADDING)
def all_true(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, np.ones_like(mask)), ROWS)


@wrong(
    "shard_batch",
    cause="The new rows repeat the first real rows, as `np.resize` makes them do. They must be "
    "zeros.",
)
def repeats_from_the_start(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], mode="wrap"), ROWS)


@wrong(
    "shard_batch",
    cause="A float16 leaf became float32. Give the new zeros the dtype of their leaf.",
)
def widens_float16(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    padded = jax.tree.map(lambda x: x.astype("float32") if x.dtype == "float16" else x, padded)
    return jax.device_put((padded, mask), ROWS)


# shard_state


def _fitting(shape, size):
    return [axis for axis, length in enumerate(shape) if length % size == 0]


def _longest(shape, size):
    return max(_fitting(shape, size), key=shape.__getitem__, default=None)


def _split(mesh, tree, choose=_longest, name="data", size=None):
    def placed(leaf):
        axis = choose(leaf.shape, size or mesh.shape[name])
        return jax.device_put(leaf, P() if axis is None else P(*[None] * axis, name))

    return jax.tree.map(placed, tree)


@right("shard_state")
def by_sorting(mesh, tree):
    def sharding(leaf):
        for axis in sorted(range(leaf.ndim), key=lambda axis: -leaf.shape[axis]):
            if leaf.shape[axis] % mesh.shape["data"] == 0:
                return NamedSharding(mesh, P(*[None] * axis, ("data",)))
        return NamedSharding(mesh, P())

    return jax.device_put(tree, jax.tree.map(sharding, tree))


@right("shard_state")
def by_argmax(mesh, tree):
    def choose(shape, size):
        lengths = [0 if n % size else n for n in shape]
        return int(np.argmax(lengths)) if any(lengths) else None

    return _split(mesh, tree, choose)


@wrong(
    "shard_state",
    cause="This splits the first axis that divides. Take the longest of those that do.",
)
def first_that_fits(mesh, tree):
    return _split(mesh, tree, lambda shape, size: min(_fitting(shape, size), default=None))


@wrong(
    "shard_state",
    cause="This splits the last axis that divides. Take the longest of those that do.",
)
def last_that_fits(mesh, tree):
    return _split(mesh, tree, lambda shape, size: max(_fitting(shape, size), default=None))


@wrong("shard_state", cause="This splits the shortest axis that divides. Take the longest.")
def shortest(mesh, tree):
    return _split(
        mesh, tree, lambda s, size: min(_fitting(s, size), key=s.__getitem__, default=None)
    )


@wrong("shard_state", cause="Of two equally long axes, this splits the last. Take the first.")
def last_on_a_tie(mesh, tree):
    return _split(
        mesh, tree, lambda s, size: max(_fitting(s, size)[::-1], key=s.__getitem__, default=None)
    )


@wrong(
    "shard_state",
    cause="This gives up when the longest axis does not divide. A shorter axis may still do.",
)
def longest_or_nothing(mesh, tree):
    return _split(mesh, tree, lambda s, size: s.index(max(s)) if s and max(s) % size == 0 else None)


@wrong("shard_state", cause='These are the blocks of a split over "model". Split over "data".')
def over_model(mesh, tree):
    return _split(mesh, tree, name="model")


@wrong("shard_state", cause="Nothing was split: every device holds whole arrays.")
def splits_nothing(mesh, tree):
    return jax.device_put(tree, P())


@wrong("shard_state", says="lies on the wrong devices")
def divides_by_four(mesh, tree):
    return _split(mesh, tree, size=4)


@wrong("shard_state", says="is on no device")
def leaves_the_rest(mesh, tree):
    size = mesh.shape["data"]
    return jax.tree.map(lambda x: _split(mesh, x) if _fitting(x.shape, size) else x, tree)


@wrong("shard_state", says="only if the size of the mesh axis divides")
def never_asks(mesh, tree):
    return _split(mesh, tree, lambda shape, size: shape.index(max(shape)) if shape else None)


@wrong(
    "shard_state",
    cause='This asks whether the number of all devices divides an axis. Only the size of "data" '
    "must.",
)
def divides_by_eight(mesh, tree):
    return _split(mesh, tree, size=mesh.size)


@wrong(
    "shard_state",
    cause="An axis that is exactly as long as the number of devices is not split. It divides too.",
)
def needs_a_longer_axis(mesh, tree):
    return _split(mesh, tree, lambda s, size: _longest([n if n > size else 1 for n in s], size))


# layer_gradient


def _product(inputs, errors, spec=None):
    return jnp.matmul(inputs.T, errors, out_sharding=P(None, "model") if spec is None else spec)


def _block_product(mesh, inputs, errors, combine):
    return _mapped(mesh, lambda a, b: combine(a.T @ b, len(a)), (ROWS, BLOCKS), P(None, "model"))(
        inputs, errors
    )


@right("layer_gradient")
def by_hand(mesh, inputs, errors):
    return _block_product(mesh, inputs, errors, lambda total, n: pmean(total / n, "data"))


@right("layer_gradient")
def by_broadcasting(mesh, inputs, errors):
    return (inputs[:, :, None] * errors[:, None, :]).mean(axis=0)


@wrong("layer_gradient", cause="This is the sum over the rows. Divide by their number.")
def sums_the_rows(mesh, inputs, errors):
    return _product(inputs, errors)


@wrong(
    "layer_gradient",
    cause="The sum over all rows was divided by the number of rows on one device. Divide by all "
    "`n`.",
)
def divides_by_a_block(mesh, inputs, errors):
    return _block_product(mesh, inputs, errors, lambda total, n: psum(total / n, "data"))


@wrong(
    "layer_gradient",
    cause='The sum was divided by the number of devices along "data", not by the number of rows.',
)
def divides_by_devices(mesh, inputs, errors):
    return _block_product(mesh, inputs, errors, lambda total, n: pmean(total, "data"))


@wrong(
    "layer_gradient",
    cause='This divides by the number of devices along "data" once too often. `n` counts the rows '
    "of all devices already.",
)
def divides_twice(mesh, inputs, errors):
    return _product(inputs, errors) / len(inputs) / mesh.shape["data"]


@wrong(
    "layer_gradient", cause="This is transposed. The result has a row for each column of `inputs`."
)
def transposed(mesh, inputs, errors):
    return _product(inputs, errors).T / len(inputs)


@wrong("layer_gradient", says="give `out_sharding`")
def plain_product(mesh, inputs, errors):
    return inputs.T @ errors / len(inputs)


@wrong("layer_gradient", says="Every device holds a whole copy")
def replicated_result(mesh, inputs, errors):
    return _product(inputs, errors, P()) / len(inputs)


@wrong("layer_gradient", says="gathers what it should keep apart")
def gathers_first(mesh, inputs, errors):
    return jax.reshard(inputs, P()).T @ jax.reshard(errors, P(None, "model")) / len(inputs)


@wrong(
    "layer_gradient",
    cause='The result is too small by the size of "model". Only the devices along "data" '
    "hold different rows.",
)
def counts_all_devices(mesh, inputs, errors):
    return _product(inputs, errors) / len(inputs) / mesh.shape["model"]


@wrong("layer_gradient", cause=FIXED_SIZE)
def counts_four_blocks(mesh, inputs, errors):
    return _block_product(mesh, inputs, errors, lambda total, n: psum(total, "data") / (4 * n))


# synced_batch_norm


def _mean_of_all(values, real):
    return psum((values * real).sum(axis=0), "data") / psum(real.sum(), "data")


def _mean_here(values, real):
    return (values * real).sum(axis=0) / jnp.maximum(real.sum(), 1)


def _mean_of_means(values, real):
    return pmean(_mean_here(values, real), "data")


def _mean_with_padding(values, real):
    return pmean(values.mean(axis=0), "data")


def _norm(
    mesh, x, mask, mean=_mean_of_all, spread=None, root=lambda v: jnp.sqrt(v + 1e-5), zero=True
):
    def on_device(block, real):
        real = real[:, None]
        centred = block - mean(block, real)
        result = centred / root((spread or mean)(centred**2, real))
        return result * real if zero else result

    return _mapped(mesh, on_device, ROWS, ROWS)(x, mask)


@right("synced_batch_norm")
def in_one_exchange(mesh, x, mask):
    def on_device(block, real):
        weights = jnp.broadcast_to(real[:, None], block.shape).astype(block.dtype)
        n, total, squares = psum(
            jnp.stack([weights, weights * block, weights * block**2]).sum(1), "data"
        )
        mean = total / n
        return weights * (block - mean) * jax.lax.rsqrt(squares / n - mean**2 + 1e-5)

    return jax.shard_map(on_device, out_specs=P("data", None))(x, mask)


@right("synced_batch_norm")
def ratio_of_means(mesh, x, mask):
    return _norm(
        mesh,
        x,
        mask,
        lambda v, real: _mean_with_padding(v * real, real) / _mean_with_padding(1.0 * real, real),
    )


@wrong(
    "synced_batch_norm",
    cause="Each device used the statistics of its own rows. Combine the sums of all devices with "
    "a collective.",
)
def local_statistics(mesh, x, mask):
    return _norm(mesh, x, mask, _mean_here)


@wrong(
    "synced_batch_norm",
    cause="The mean covers all devices, but the variance only each device's own rows.",
)
def local_variance(mesh, x, mask):
    return _norm(mesh, x, mask, spread=_mean_here)


@wrong(
    "synced_batch_norm",
    cause="This averages the devices' means, though they hold different numbers of real rows. Add "
    "up sums and counts, and divide once.",
)
def mean_of_means(mesh, x, mask):
    return _norm(mesh, x, mask, _mean_of_means)


@wrong(
    "synced_batch_norm",
    cause="This averages the variances within the devices, and misses how far their means lie "
    "apart. Measure distances from the mean of all rows.",
)
def mean_of_variances(mesh, x, mask):
    def on_device(block, real):
        real = real[:, None]
        variance = _mean_of_all((block - _mean_here(block, real)) ** 2, real)
        return real * (block - _mean_of_all(block, real)) / jnp.sqrt(variance + 1e-5)

    return _mapped(mesh, on_device, ROWS, ROWS)(x, mask)


@wrong(
    "synced_batch_norm",
    cause="The rows of padding count in the mean and the variance. Leave them out of both.",
)
def counts_the_padding(mesh, x, mask):
    return _norm(mesh, x, mask, _mean_with_padding)


@wrong(
    "synced_batch_norm",
    cause="The padding adds to the sum of squared distances. Mask those too, after you subtract "
    "the mean.",
)
def padding_in_the_variance(mesh, x, mask):
    return _norm(
        mesh, x, mask, spread=lambda v, real: psum(v.sum(0), "data") / psum(real.sum(), "data")
    )


@wrong(
    "synced_batch_norm",
    cause="The sums are divided by the number of all rows. Divide by the number of real ones.",
)
def divides_by_all_rows(mesh, x, mask):
    return _norm(mesh, x, mask, lambda v, real: _mean_with_padding(v * real, real))


@wrong(
    "synced_batch_norm",
    cause="The sums cover all devices, but the count only one. Add up the counts too.",
)
def local_count(mesh, x, mask):
    return _norm(mesh, x, mask, lambda v, real: psum((v * real).sum(0), "data") / real.sum())


@wrong(
    "synced_batch_norm",
    cause="The rows of padding were normalised too. They must come out as zeros.",
)
def keeps_the_padding(mesh, x, mask):
    return _norm(mesh, x, mask, zero=False)


@wrong(
    "synced_batch_norm",
    cause="This variance divides by one less than the count, as `torch.var` does. Divide by the "
    "count.",
)
def unbiased(mesh, x, mask):
    return _norm(
        mesh,
        x,
        mask,
        spread=lambda v, real: psum((v * real).sum(0), "data") / (psum(real.sum(), "data") - 1),
    )


@wrong("synced_batch_norm", cause="This divides by the variance. Divide by its square root.")
def no_root(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: v + 1e-5)


@wrong(
    "synced_batch_norm", cause="1e-5 is added after the root is taken. It belongs under the root."
)
def epsilon_outside(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(v) + 1e-5)


@wrong(
    "synced_batch_norm",
    cause="This takes one mean and one variance for all the columns. Each column has its own.",
)
def all_columns(mesh, x, mask):
    return _norm(mesh, x, mask, lambda v, real: _mean_of_all(v, real).mean())


@wrong("synced_batch_norm", says="does not use `jax.shard_map`")
def whole_array_code(mesh, x, mask):
    real = mask[:, None]
    centred = real * (x - (x * real).sum(0) / real.sum())
    return centred / jnp.sqrt((centred**2).sum(0) / real.sum() + 1e-5)


@wrong("synced_batch_norm", says="gathers what it should keep apart")
def gathers_the_rows(mesh, x, mask):
    everything = partial(jax.lax.all_gather, axis_name="data", tiled=True)
    return _norm(mesh, x, mask, lambda v, real: _mean_here(everything(v), everything(real)))


@wrong(
    "synced_batch_norm",
    cause="Nothing is added to the variance, so a constant column gives 0 / 0. Add 1e-5 under the "
    "root.",
)
def no_epsilon(mesh, x, mask):
    return _norm(mesh, x, mask, root=jnp.sqrt)


@wrong(
    "synced_batch_norm",
    cause="A device with no real row divided by zero, and its NaN spread to all. Divide only "
    "after the counts are added up.",
)
def divides_on_each_device(mesh, x, mask):
    def mean(values, real):
        own = (values * real).sum(axis=0) / real.sum()
        return psum(own * real.sum(), "data") / psum(real.sum(), "data")

    return _norm(mesh, x, mask, mean)


@wrong(
    "synced_batch_norm",
    cause="The variance is the mean of the squares, with the mean still in them. Square the "
    "distances from the mean.",
)
def uncentred_variance(mesh, x, mask):
    def on_device(block, real):
        mean = partial(_mean_of_all, real=real[:, None])
        return real[:, None] * (block - mean(block)) / jnp.sqrt(mean(block**2) + 1e-5)

    return _mapped(mesh, on_device, ROWS, ROWS)(x, mask)


@wrong(
    "synced_batch_norm",
    cause="The rows of padding came back unchanged. They must come out as zeros.",
)
def passes_the_padding_on(mesh, x, mask):
    return jnp.where(mask[:, None], _norm(mesh, x, mask), x)


@wrong(
    "synced_batch_norm",
    cause="A device with no real row is counted as if it had one. Add up the true counts: their "
    "sum is never 0.",
)
def empty_device_counts_one(mesh, x, mask):
    return _norm(
        mesh,
        x,
        mask,
        lambda v, real: psum((v * real).sum(0), "data") / psum(jnp.maximum(real.sum(), 1), "data"),
    )


@wrong("synced_batch_norm", cause="1e-5 is a floor for the variance. Add it to the variance.")
def floors_the_variance(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(jnp.maximum(v, 1e-5)))


@wrong("synced_batch_norm", cause="The number that is added to the variance is smaller than 1e-5.")
def smaller_epsilon(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(v + 1e-6))


# parallel_gradient


def _per_device(mesh, loss, params, batch, combine, **options):
    def on_device(params, rows):
        return combine(*jax.value_and_grad(loss)(params, rows))

    return _mapped(mesh, on_device, (P(), ROWS), P(), **options)(params, batch)


def _over(tree, count):
    return jax.tree.map(lambda leaf: leaf / count, tree)


@right("parallel_gradient")
def divides_the_sum(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), _over(g, mesh.shape["data"]))
    )


@right("parallel_gradient")
def as_under_pmap(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: pmean((v, g), "data"), check_vma=False
    )


@right("parallel_gradient")
def differentiates_inside(mesh, loss, params, batch):
    return _per_device(
        mesh, lambda p, rows: pmean(loss(p, rows), "data"), params, batch, lambda v, g: (v, g)
    )


@wrong("parallel_gradient", says="4 times too large")
def averages_the_sum(mesh, loss, params, batch):
    return _per_device(mesh, loss, params, batch, lambda v, g: pmean((v, g), "data"))


@wrong(
    "parallel_gradient",
    cause="The loss is the sum of the devices' losses. Each is a mean already, so average them.",
)
def sums_the_losses(mesh, loss, params, batch):
    return _per_device(
        mesh, lambda p, rows: psum(loss(p, rows), "data"), params, batch, lambda v, g: (v, g)
    )


@wrong(
    "parallel_gradient",
    cause="The gradient was summed over the devices twice, and never averaged. Inside "
    "`shard_map`, `grad` by a replicated parameter sums by itself.",
)
def sums_twice(mesh, loss, params, batch):
    return _per_device(mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), psum(g, "data")))


@wrong(
    "parallel_gradient",
    cause='The summed gradient was divided by the number of all devices. Only those along "data" '
    "hold different rows.",
)
def divides_by_all_devices(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), _over(g, mesh.size))
    )


@wrong(
    "parallel_gradient",
    cause='The gradient was divided by the size of "data" once too often. The gradient of an '
    "averaged loss needs no repair.",
)
def repairs_what_is_right(mesh, loss, params, batch):
    return _per_device(
        mesh,
        lambda p, rows: pmean(loss(p, rows), "data"),
        params,
        batch,
        lambda v, g: (v, _over(g, mesh.shape["data"])),
    )


@wrong("parallel_gradient", cause=FIXED_SIZE)
def divides_the_sum_by_four(mesh, loss, params, batch):
    return _per_device(mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), _over(g, 4)))


@wrong(
    "parallel_gradient",
    cause="This is the loss of the first device's rows alone. The devices' results were never "
    "combined, and `check_vma=False` hides that.",
)
def never_combines(mesh, loss, params, batch):
    return _per_device(mesh, loss, params, batch, lambda v, g: (v, g), check_vma=False)


@wrong("parallel_gradient", says="promises that all devices along it hold the same")
def local_loss(mesh, loss, params, batch):
    return _per_device(mesh, loss, params, batch, lambda v, g: (v, g))


@wrong("parallel_gradient", cause="The pair is the wrong way round. The loss comes first.")
def gradient_first(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: (_over(g, mesh.shape["data"]), pmean(v, "data"))
    )


@wrong("parallel_gradient", says="does not use `jax.shard_map`")
def leaves_it_to_jit(mesh, loss, params, batch):
    return jax.value_and_grad(loss)(params, batch)


@wrong("parallel_gradient", says="uses an array from outside")
def closes_over_params(mesh, loss, params, batch):
    return _mapped(
        mesh, lambda rows: pmean(jax.value_and_grad(loss)(params, rows), "data"), ROWS, P()
    )(batch)


# augment_blocks


def _keyed(mesh, augment, key, x, own):
    def on_device(key, block):
        return augment(own(key, axis_index("data"), axis_index("model")), block)

    return _mapped(mesh, on_device, (P(), BLOCKS), BLOCKS)(key, x)


@right("augment_blocks")
def folds_twice(mesh, augment, key, x):
    return _keyed(
        mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(jax.random.fold_in(k, i), j)
    )


@right("augment_blocks")
def a_grid_of_keys(mesh, augment, key, x):
    keys = jax.reshard(jax.random.split(key, mesh.devices.shape), BLOCKS)
    return _mapped(mesh, lambda keys, block: augment(keys[0, 0], block), BLOCKS, BLOCKS)(keys, x)


@wrong("augment_blocks", says="drew from the same key")
def one_key(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: k)


@wrong("augment_blocks", says="Devices 0 and 1 drew the same")
def data_index_only(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, i))


@wrong("augment_blocks", says="Devices 1 and 2 drew the same")
def adds_the_indices(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, i + j))


@wrong("augment_blocks", says="drew from the same key")
def numbers_for_one_mesh(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, 2 * i + j))


@wrong("augment_blocks", says="does not reach the draws")
def seeds_by_place(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.key(8 * i + j))


@wrong("augment_blocks", says="Something besides `key`")
def salted(mesh, augment, key, x):
    salt = np.random.randint(2**30)
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, salt + 8 * i + j))


@wrong(
    "augment_blocks",
    cause="`augment` got the whole matrix. It must get each device's block by itself, inside "
    "`jax.shard_map`.",
)
def whole_matrix(mesh, augment, key, x):
    return jax.reshard(augment(key, jax.reshard(x, P())), BLOCKS)


# split_mlp

HIDDEN_CUT = {"up": P(None, "model"), "up_bias": P("model"), "down": P("model"), "down_bias": P()}


def _hidden(p, x):
    return jax.nn.relu(x @ p["up"] + p["up_bias"])


def _by_device(mesh, params, on_device):
    return jax.device_put(params, HIDDEN_CUT), _mapped(mesh, on_device, (HIDDEN_CUT, ROWS), ROWS)


def _whole(p, x, spec=ROWS):
    return jnp.dot(_hidden(p, x), p["down"], out_sharding=spec) + p["down_bias"]


@right("split_mlp")
def sums_then_adds(mesh, params):
    return _by_device(
        mesh, params, lambda p, x: psum(_hidden(p, x) @ p["down"], "model") + p["down_bias"]
    )


@right("split_mlp")
def shares_the_bias(mesh, params):
    share = 1 / mesh.shape["model"]
    return _by_device(
        mesh, params, lambda p, x: psum(_hidden(p, x) @ p["down"] + share * p["down_bias"], "model")
    )


@wrong(
    "split_mlp",
    cause='"down_bias" was added once for each device along "model". Add it after the partial '
    "sums are combined.",
)
def bias_before_the_sum(mesh, params):
    return _by_device(
        mesh, params, lambda p, x: psum(_hidden(p, x) @ p["down"] + p["down_bias"], "model")
    )


@wrong(
    "split_mlp",
    cause="The devices' partial products were averaged. They are parts of one sum, so add them.",
)
def averages_the_parts(mesh, params):
    return _by_device(
        mesh, params, lambda p, x: pmean(_hidden(p, x) @ p["down"], "model") + p["down_bias"]
    )


@wrong("split_mlp", cause='"down_bias" is never added.')
def no_last_bias(mesh, params):
    return _by_device(mesh, params, lambda p, x: psum(_hidden(p, x) @ p["down"], "model"))


@wrong("split_mlp", cause='"up_bias" is never added.')
def no_first_bias(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), lambda p, x: _whole(p | {"up_bias": 0}, x)


@wrong("split_mlp", cause="The `relu` between the two layers is missing.")
def no_relu(mesh, params):
    return _by_device(
        mesh,
        params,
        lambda p, x: psum((x @ p["up"] + p["up_bias"]) @ p["down"], "model") + p["down_bias"],
    )


@wrong(
    "split_mlp",
    cause="`forward` uses the arrays that `split_mlp` had, not those that it is given. After a "
    "training step it would use old weights.",
)
def keeps_the_first_weights(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), lambda p, x: _whole(
        jax.reshard(jax.tree.map(jnp.asarray, params), HIDDEN_CUT), x
    )


@wrong("split_mlp", says='needs a spec that names "model"')
def copies_everything(mesh, params):
    return jax.device_put(params, P()), _whole


@wrong("split_mlp", says="gathers what it should keep apart")
def gathers_the_weights(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), lambda p, x: _whole(jax.reshard(p, P()), x)


@wrong("split_mlp", says="gathers what it should keep apart")
def both_by_columns(mesh, params):
    return jax.device_put(params, HIDDEN_CUT | {"down": P(None, "model")}), _whole


@wrong("split_mlp", says="Every device holds a whole copy")
def replicates_the_output(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), partial(_whole, spec=P())


@wrong("split_mlp", says="give `out_sharding`")
def plain_formula(mesh, params):
    return jax.device_put(
        params, HIDDEN_CUT
    ), lambda p, x: _hidden(p, x) @ p["down"] + p["down_bias"]


@wrong("split_mlp", says="gathers what it should keep apart")
def gathers_the_hidden_units(mesh, params):
    def forward(p, x):
        return jax.reshard(_hidden(p, x), ROWS) @ jax.reshard(p["down"], P()) + p["down_bias"]

    return jax.device_put(params, HIDDEN_CUT), forward


@wrong("split_mlp", cause='"up_bias" is added after the `relu`. It belongs inside it.')
def bias_after_relu(mesh, params):
    return _by_device(
        mesh,
        params,
        lambda p, x: (
            psum((jax.nn.relu(x @ p["up"]) + p["up_bias"]) @ p["down"], "model") + p["down_bias"]
        ),
    )


@wrong("split_mlp", cause=FIXED_SIZE)
def halves_the_bias(mesh, params):
    return _by_device(
        mesh, params, lambda p, x: psum(_hidden(p, x) @ p["down"] + p["down_bias"] / 2, "model")
    )


@wrong(
    "split_mlp",
    cause="`forward` takes a bias from the arrays that `split_mlp` had. Use only those that it "
    "is given.",
)
def keeps_the_last_bias(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), lambda p, x: _whole(
        p | {"down_bias": params["down_bias"]}, x
    )


# row_changes


def _onwards(count):
    return [(i, i + 1) for i in range(count - 1)]


def _changes(mesh, x, border=None, pairs=_onwards):
    def on_device(block):
        send = partial(ppermute, axis_name="data", perm=pairs(mesh.shape["data"]))
        first = border(block, send) if border else send(block[-1:])
        return jnp.diff(block, axis=0, prepend=first)

    return _mapped(mesh, on_device, ROWS, ROWS)(x)


@right("row_changes")
def ring_then_zero(mesh, x):
    return _changes(
        mesh,
        x,
        lambda b, send: jnp.where(axis_index("data") == 0, 0, send(b[-1:])),
        lambda n: [(i, (i + 1) % n) for i in range(n)],
    )


@right("row_changes")
def rolls_and_mends(mesh, x):
    def on_device(block):
        border = ppermute(block[-1], "data", _onwards(psum(1, "data")))
        return block - jnp.roll(block, 1, axis=0).at[0].set(border)

    return _mapped(mesh, on_device, ROWS, ROWS)(x)


@wrong(
    "row_changes",
    cause="This subtracts the whole block of the device before. Each row needs the row just "
    "before it, which is mostly on its own device.",
)
def copies_the_old_code(mesh, x):
    return _mapped(
        mesh, lambda b: b - ppermute(b, "data", _onwards(mesh.shape["data"])), ROWS, ROWS
    )(x)


@wrong(
    "row_changes",
    cause="The first row of each block had nothing subtracted. The row before it lies on the "
    "previous device.",
)
def no_border(mesh, x):
    return _changes(mesh, x, lambda block, send: 0 * block[:1])


@wrong(
    "row_changes", cause="Each device passes on its first row. Its neighbour needs the last one."
)
def sends_the_first_row(mesh, x):
    return _changes(mesh, x, lambda block, send: send(block[:1]))


@wrong(
    "row_changes",
    cause="The very first row had the very last one subtracted. In the old code, device 0 "
    "receives nothing, and so gets zeros.",
)
def wraps_round(mesh, x):
    return _changes(mesh, x, pairs=lambda n: [(i, (i + 1) % n) for i in range(n)])


@wrong(
    "row_changes", cause="The rows travel to the previous device. A pair is `(sender, receiver)`."
)
def sends_backwards(mesh, x):
    return _changes(mesh, x, pairs=lambda n: [(i + 1, i) for i in range(n - 1)])


@wrong(
    "row_changes",
    cause="The very first row came out as zeros. The old code subtracts zeros from it, and so "
    "keeps it.",
)
def zero_first_row(mesh, x):
    return _changes(
        mesh, x, lambda b, send: jnp.where(axis_index("data") == 0, b[:1], send(b[-1:]))
    )


@wrong(
    "row_changes",
    cause="The border row was subtracted from every row of the block. Only the first row needs it.",
)
def border_for_all(mesh, x):
    return _mapped(
        mesh, lambda b: b - ppermute(b[-1], "data", _onwards(mesh.shape["data"])), ROWS, ROWS
    )(x)


@wrong("row_changes", cause="The sign is reversed. Subtract the earlier row from the later one.")
def earlier_minus_later(mesh, x):
    return -_changes(mesh, x)


@wrong("row_changes", cause=FIXED_SIZE)
def pairs_for_four(mesh, x):
    return _changes(mesh, x, pairs=lambda n: _onwards(4))


@wrong("row_changes", says="more numbers than they need")
def sends_the_block(mesh, x):
    return _changes(mesh, x, lambda block, send: send(block)[-1:])


@wrong("row_changes", says="gathers what it should keep apart")
def gathers_all_rows(mesh, x):
    return jax.reshard(jnp.diff(jax.reshard(x, P()), axis=0, prepend=0.0), ROWS)


@wrong("row_changes", says="picks entries along an axis that is split")
def slices_the_whole(mesh, x):
    return x - jnp.concatenate([jnp.zeros((1, x.shape[1])), x[:-1]])


@wrong(
    "row_changes",
    cause="Within a block, each entry has the entry before it subtracted, as `roll` with no "
    "`axis` makes it do. Shift whole rows.",
)
def rolls_the_entries(mesh, x):
    def on_device(block):
        border = ppermute(block[-1], "data", _onwards(mesh.shape["data"]))
        return block - jnp.roll(block, 1).at[0].set(border)

    return _mapped(mesh, on_device, ROWS, ROWS)(x)

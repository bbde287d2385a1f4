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


EVEN_SHARES = (
    "This shares the bytes evenly among the devices. But copies take room too: a replicated array "
    "is whole on each device."
)


@wrong("bytes_on_device", cause=EVEN_SHARES)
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


NO_SUCH_SHARD = (
    "This asks for a shard that is not there. An array on one device has only one shard, and may "
    "have none on `device`. Add up those whose `.device` is `device`, however few they are."
)


@wrong("bytes_on_device", cause=NO_SUCH_SHARD)
def shard_by_number(tree, device):
    return sum(x.addressable_shards[device.id].data.nbytes for x in jax.tree.leaves(tree))


ONE_LEAF = "Only one leaf was counted. Add up the bytes of all leaves."


@wrong("bytes_on_device", cause=ONE_LEAF)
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


def _here(tree, device):
    return [s.data for s in _shards(tree) if s.device == device]


@right("bytes_on_device")
def by_index_map(tree, device):
    places = [(x, x.sharding.devices_indices_map(x.shape)) for x in jax.tree.leaves(tree)]
    return sum(np.asarray(x)[where[device]].nbytes for x, where in places if device in where)


@wrong("bytes_on_device", cause=EVEN_SHARES)
def even_float_shares(tree, device):
    return sum(x.nbytes / len(x.devices()) for x in jax.tree.leaves(tree))


@wrong("bytes_on_device", cause=EVEN_SHARES)
def shares_among_all_devices(tree, device):
    return sum(x.nbytes for x in jax.tree.leaves(tree)) // jax.device_count()


@wrong("bytes_on_device", cause=ONE_LEAF)
def first_leaf(tree, device):
    return next((block.nbytes for block in _here(tree, device)), 0)


@wrong("bytes_on_device", says="not a Python integer")
def numpy_integer(tree, device):
    return np.sum([block.nbytes for block in _here(tree, device)], dtype=int)


@wrong("bytes_on_device", cause="The count is a float. Keep it an integer: `/` gives a float.")
def float_count(tree, device):
    return float(sum(block.nbytes for block in _here(tree, device)))


@wrong(
    "bytes_on_device",
    cause="A block that is a copy of another device's block was left out. Copies take room too, "
    "whatever their `replica_id`.",
)
def first_replicas_only(tree, device):
    return sum(s.data.nbytes for s in _shards(tree) if s.device == device and s.replica_id == 0)


@wrong(
    "bytes_on_device",
    cause="Nothing was counted for arrays on a mesh. Compare `device` with the `.device` of each "
    "shard: not with that of the whole array, of the first shard only, or with a number.",
)
def compares_with_a_number(tree, device):
    return sum(s.data.nbytes for s in _shards(tree) if s.device == device.id)


@wrong("bytes_on_device", cause="A replicated array was left out. It is whole on each device.")
def split_arrays_only(tree, device):
    split = [x for x in jax.tree.leaves(tree) if not x.is_fully_replicated]
    return sum(block.nbytes for block in _here(split, device))


@wrong(
    "bytes_on_device",
    cause="A split array was shared out among all its devices. Along a mesh axis that its spec "
    "does not name, the blocks are copies, and so are larger than that.",
)
def shares_split_arrays_evenly(tree, device):
    here = [x for x in jax.tree.leaves(tree) if device in x.devices()]
    return sum(x.nbytes // (1 if x.is_fully_replicated else len(x.devices())) for x in here)


@wrong(
    "bytes_on_device",
    cause="Only the first axis of a block was counted. All its entries take room.",
)
def rows_only(tree, device):
    return sum(math.prod(b.shape[:1]) * b.dtype.itemsize for b in _here(tree, device))


@wrong("bytes_on_device", cause="This counts bits, not bytes.")
def counts_bits(tree, device):
    return sum(8 * block.nbytes for block in _here(tree, device))


@wrong("bytes_on_device", cause="This is a count for each leaf. Add them up to one number.")
def count_for_each_leaf(tree, device):
    return jax.tree.map(lambda x: sum(block.nbytes for block in _here(x, device)), tree)


@wrong("bytes_on_device", cause="A shard is not an array. Its block is the array `.data`.")
def bytes_of_a_shard(tree, device):
    return sum(s.nbytes for s in _shards(tree) if s.device == device)


@wrong("bytes_on_device", cause=NO_SUCH_SHARD)
def expects_a_shard(tree, device):
    total = 0
    for x in jax.tree.leaves(tree):
        total += next(iter(_here(x, device))).nbytes
    return total


@wrong("bytes_on_device", cause="A tree with no leaves takes 0 bytes. Start the sum from 0.")
def no_initial_value(tree, device):
    counts = jax.tree.map(lambda x: sum(block.nbytes for block in _here(x, device)), tree)
    return jax.tree.reduce(lambda a, b: a + b, counts)


@wrong(
    "bytes_on_device",
    cause="The device's id is taken for a position among the shards. An array may lie on only "
    "some devices, so compare each shard's `.device`.",
)
def indexes_shards_by_id(tree, device):
    return sum(
        x.addressable_shards[device.id].data.nbytes
        for x in jax.tree.leaves(tree)
        if device.id < len(x.addressable_shards)
    )


@wrong(
    "bytes_on_device",
    cause="An array on several devices was counted for a device that is not among them. A mesh "
    "need not hold all the devices.",
)
def meshes_hold_every_device(tree, device):
    here = [x for x in jax.tree.leaves(tree) if len(x.devices()) > 1 or device in x.devices()]
    return sum(x.addressable_shards[0].data.nbytes for x in here)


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


@right("shard_batch")
def fills_a_buffer(mesh, batch):
    leaves, structure = jax.tree.flatten(batch)
    n, size = len(leaves[0]), mesh.shape["data"]

    def filled(x):
        buffer = np.zeros(((n + size - 1) // size * size, *x.shape[1:]), x.dtype)
        buffer[:n] = x
        sharding = NamedSharding(mesh, ROWS)
        return jax.make_array_from_callback(buffer.shape, sharding, lambda index: buffer[index])

    return structure.unflatten(map(filled, leaves)), filled(np.ones(n, bool))


@wrong(
    "shard_batch",
    cause="With no padding the mask is all false. `mask[-0:]` is the whole mask, so count from "
    "the front.",
)
def slices_from_minus_zero(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    mask[-(~mask).sum() :] = False
    return jax.device_put((padded, mask), ROWS)


@wrong("shard_batch", cause="The mask is false for the last real row. All `n` rows are real.")
def mask_too_short(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, np.arange(len(mask)) < mask.sum() - 1), ROWS)


@wrong(
    "shard_batch",
    cause="The mask is false at the front, but the padding stands at the end. Put the true "
    "entries first.",
)
def mask_reversed(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, mask[::-1]), ROWS)


@wrong("shard_batch", cause="The mask is a column. It must be a vector, with one axis.")
def mask_as_a_column(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return jax.device_put((padded, mask[:, None]), ROWS)


@wrong("shard_batch", cause="The pair is the wrong way round. The padded batch comes first.")
def mask_first(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"])[::-1], ROWS)


@wrong(
    "shard_batch",
    cause="The padded batch is a flat list of leaves. Keep its structure, with `jax.tree.map`.",
)
def flat_leaves(mesh, batch):
    return jax.device_put(_padded(jax.tree.leaves(batch), mesh.shape["data"]), ROWS)


NOT_ZEROS = "The new rows hold another number than 0. They must be zeros."


@wrong("shard_batch", cause=NOT_ZEROS)
def pads_with_ones(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], constant_values=1), ROWS)


@wrong("shard_batch", cause=NOT_ZEROS)
def pads_with_minus_one(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], constant_values=-1), ROWS)


@wrong(
    "shard_batch",
    cause="Rows were dropped to reach a multiple. Keep every row, and round the length up.",
)
def drops_the_remainder(mesh, batch):
    n = len(jax.tree.leaves(batch)[0])
    n -= n % mesh.shape["data"]
    return jax.device_put((jax.tree.map(lambda x: x[:n], batch), np.ones(n, bool)), ROWS)


@wrong(
    "shard_batch",
    cause="The rows were reshaped to have an axis for the devices, as `pmap` wanted. Keep one "
    "axis of rows: the spec splits it.",
)
def axis_for_the_devices(mesh, batch):
    size = mesh.shape["data"]
    stacked = jax.tree.map(lambda x: x.reshape(size, -1, *x.shape[1:]), _padded(batch, size))
    return jax.device_put(stacked, ROWS)


@wrong(
    "shard_batch",
    cause="The length is rounded up to a power of two. Add as few rows as make it a multiple of "
    'the size of "data".',
)
def pads_to_a_power_of_two(mesh, batch):
    def extra(n, size):
        return max(size, 1 << (n - 1).bit_length()) - n

    return jax.device_put(_padded(batch, mesh.shape["data"], extra), ROWS)


@wrong(
    "shard_batch",
    cause="The widths for `np.pad` fit a matrix, but not a vector. Give one pair for each axis "
    "of the leaf.",
)
def widths_for_matrices(mesh, batch):
    mask = _padded(batch, mesh.shape["data"])[1]
    padded = jax.tree.map(lambda x: np.pad(x, ((0, (~mask).sum()), (0, 0))), batch)
    return jax.device_put((padded, mask), ROWS)


@wrong(
    "shard_batch",
    cause="The batch was indexed as a dict, but it may be any tree. Take the number of rows from "
    "one of `jax.tree.leaves(batch)`.",
)
def rows_from_a_fixed_key(mesh, batch):
    extra = -len(batch["x"]) % mesh.shape["data"]
    return jax.device_put(_padded(batch, mesh.shape["data"], lambda n, size: extra), ROWS)


@wrong("shard_batch", says="only if the size of the mesh axis divides")
def pads_by_the_remainder(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["data"], lambda n, size: n % size), ROWS)


@wrong("shard_batch", says="only if the size of the mesh axis divides")
def pads_for_model(mesh, batch):
    return jax.device_put(_padded(batch, mesh.shape["model"]), ROWS)


@wrong(
    "shard_batch",
    cause="A batch with fewer rows than it needs as padding comes out too short. Make the zeros"
    " from a shape, as `np.pad` does, and not from a slice of the batch.",
)
def pads_with_its_own_first_rows(mesh, batch):
    n = len(jax.tree.leaves(batch)[0])
    extra = -n % mesh.shape["data"]
    padded = jax.tree.map(lambda a: np.concatenate([a, np.zeros_like(a[:extra])]), batch)
    mask = np.arange(n + extra) < n
    return jax.device_put((padded, mask), NamedSharding(mesh, P("data")))


@wrong("shard_batch", says="is on no device")
def returns_a_full_batch_early(mesh, batch):
    padded, mask = _padded(batch, mesh.shape["data"])
    return (batch, mask) if mask.all() else jax.device_put((padded, mask), ROWS)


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


@wrong("shard_state", cause=FIXED_SIZE)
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


@wrong(
    "shard_state",
    cause="A leaf whose best axis is axis 0 is not split. `if axis:` is false for 0, so compare "
    "with `None`.",
)
def zero_is_false(mesh, tree):
    return _split(mesh, tree, lambda shape, size: _longest(shape, size) or None)


@wrong("shard_state", cause="Only axis 0 is ever split. Choose among all the axes of a leaf.")
def first_axis_only(mesh, tree):
    return _split(mesh, tree, lambda shape, size: _longest(shape[:1], size))


@wrong("shard_state", cause="Only the last axis is ever split. Choose among all the axes.")
def last_axis_only(mesh, tree):
    return _split(mesh, tree, lambda s, size: len(s) - 1 if s and s[-1] % size == 0 else None)


@wrong(
    "shard_state",
    cause="A leaf with three axes is split as if it had two. Choose among all its axes, and use "
    "the axis's own number, not its place in a list of those that divide.",
)
def place_in_the_filtered_list(mesh, tree):
    def choose(shape, size):
        lengths = [n for n in shape if n % size == 0]
        return int(np.argmax(lengths)) if lengths else None

    return _split(mesh, tree, choose)


@wrong("shard_state", cause="A leaf with more than two axes is not split. Any rank may be.")
def up_to_matrices(mesh, tree):
    return _split(mesh, tree, lambda s, size: _longest(s, size) if len(s) <= 2 else None)


@wrong("shard_state", cause="A vector is not split, though its length divides. Any rank may be.")
def copies_the_vectors(mesh, tree):
    return _split(mesh, tree, lambda s, size: _longest(s, size) if len(s) >= 2 else None)


@wrong(
    "shard_state",
    cause="The division is the wrong way round. The length of the axis must be a multiple of the "
    'size of "data".',
)
def length_divides_the_size(mesh, tree):
    return _split(mesh, tree, lambda s, size: _longest([1 if size % n else n for n in s], size))


@wrong("shard_state", says="no axis to choose from")
def no_default(mesh, tree):
    return _split(mesh, tree, lambda s, size: max(_fitting(s, size), key=s.__getitem__))


@wrong("shard_state", says="no axis to choose from")
def argmax_of_nothing(mesh, tree):
    def choose(shape, size):
        lengths = [0 if n % size else n for n in shape]
        axis = int(np.argmax(lengths))
        return axis if lengths[axis] else None

    return _split(mesh, tree, choose)


SAYS_WHERE = "This says where the leaves belong. Put them there with `jax.device_put`."


@wrong("shard_state", cause=SAYS_WHERE)
def returns_shardings(mesh, tree):
    return jax.tree.map(lambda leaf: leaf.sharding, _split(mesh, tree))


@wrong("shard_state", cause=SAYS_WHERE)
def returns_specs(mesh, tree):
    return jax.tree.map(lambda leaf: leaf.sharding.spec, _split(mesh, tree))


@wrong("shard_state", cause="An integer leaf became a float. Place each leaf as it is.")
def casts_to_float(mesh, tree):
    return _split(mesh, jax.tree.map(lambda leaf: np.asarray(leaf, "float32"), tree))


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


@right("layer_gradient")
def by_outer_products(mesh, inputs, errors):
    return jax.vmap(jnp.outer)(inputs, errors).mean(axis=0)


@wrong(
    "layer_gradient",
    cause="The sum was divided by the number of columns of `inputs`. The rows are axis 0.",
)
def divides_by_input_columns(mesh, inputs, errors):
    return _product(inputs, errors) / inputs.shape[1]


@wrong(
    "layer_gradient",
    cause="The sum was divided by the number of columns of `errors`. The rows are axis 0.",
)
def divides_by_error_columns(mesh, inputs, errors):
    return _product(inputs, errors) / errors.shape[1]


ALL_ENTRIES = "The sum was divided by the number of an argument's entries. Divide by its rows."


@wrong("layer_gradient", cause=ALL_ENTRIES)
def divides_by_input_size(mesh, inputs, errors):
    return _product(inputs, errors) / inputs.size


@wrong("layer_gradient", cause=ALL_ENTRIES)
def divides_by_error_size(mesh, inputs, errors):
    return _product(inputs, errors) / errors.size


@wrong("layer_gradient", cause="The sum was divided by `n - 1`. A mean divides by `n`.")
def divides_by_one_less(mesh, inputs, errors):
    return _product(inputs, errors) / (len(inputs) - 1)


@wrong(
    "layer_gradient",
    cause="The sum was divided by the number of all devices, not by the number of rows.",
)
def divides_by_the_mesh(mesh, inputs, errors):
    return _product(inputs, errors) / mesh.size


@wrong(
    "layer_gradient",
    cause="This is the product of the columns' means. Multiply within each row first, and then "
    "take the mean.",
)
def product_of_means(mesh, inputs, errors):
    return inputs.mean(axis=0)[:, None] * errors.mean(axis=0)


MIXES_COLUMNS = (
    'The blocks were combined along "model" too, which mixes different columns. Only the '
    'devices along "data" hold parts of one sum.'
)


@wrong("layer_gradient", cause=MIXES_COLUMNS)
def averages_over_both_axes(mesh, inputs, errors):
    return _block_product(mesh, inputs, errors, lambda t, n: pmean(t / n, ("data", "model")))


@wrong("layer_gradient", cause=MIXES_COLUMNS)
def sums_over_both_axes(mesh, inputs, errors):
    total = _block_product(mesh, inputs, errors, lambda t, n: psum(t, ("data", "model")))
    return total / len(inputs)


FIRST_ROWS_ONLY = (
    "Only the first device's rows count. The partial sums were never combined, and "
    "`check_vma=False` hides that."
)


def _uncombined(mesh, inputs, errors):
    product = _mapped(mesh, lambda a, b: a.T @ b, (ROWS, BLOCKS), P(None, "model"), check_vma=False)
    return product(inputs, errors)


@wrong("layer_gradient", cause=FIRST_ROWS_ONLY)
def first_partial_sum(mesh, inputs, errors):
    return _uncombined(mesh, inputs, errors) / len(inputs)


@wrong("layer_gradient", cause=FIRST_ROWS_ONLY)
def first_partial_mean(mesh, inputs, errors):
    return _uncombined(mesh, inputs, errors) / (len(inputs) // mesh.shape["data"])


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


SMALLER_EPSILON = "The number that is added to the variance is smaller than 1e-5."
LARGER_EPSILON = "The number that is added to the variance is larger than 1e-5."


@wrong("synced_batch_norm", cause=SMALLER_EPSILON)
def smaller_epsilon(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(v + 1e-6))


@wrong("synced_batch_norm", cause=SMALLER_EPSILON)
def epsilon_of_1e_8(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(v + 1e-8))


@wrong("synced_batch_norm", cause=LARGER_EPSILON)
def epsilon_of_1e_4(mesh, x, mask):
    return _norm(mesh, x, mask, root=lambda v: jnp.sqrt(v + 1e-4))


def _on_rows(mesh, x, mask, on_device):
    return _mapped(mesh, lambda block, real: on_device(block, real[:, None]), ROWS, ROWS)(x, mask)


def _total(values):
    return psum(values.sum(axis=0), "data")


@right("synced_batch_norm")
def merges_the_variances(mesh, x, mask):
    def on_device(block, real):
        own = _mean_here(block, real)
        mean = _mean_of_all(own, real)
        variance = _mean_of_all(_mean_here((block - own) ** 2, real) + (own - mean) ** 2, real)
        return jnp.where(real, (block - mean) / jnp.sqrt(variance + 1e-5), 0)

    return _on_rows(mesh, x, mask, on_device)


@wrong(
    "synced_batch_norm",
    cause="The padding was set to 0 first, but 0 minus the mean is not 0, so it adds to the "
    "variance. Mask the distances, after you subtract the mean.",
)
def zeroed_padding_in_the_variance(mesh, x, mask):
    def on_device(block, real):
        centred = block * real - _mean_of_all(block, real)
        return real * centred / jnp.sqrt(_total(centred**2) / _total(real) + 1e-5)

    return _on_rows(mesh, x, mask, on_device)


@wrong(
    "synced_batch_norm",
    cause="The padding was set to 0 before the mean was subtracted, so it does not come out as "
    "zeros. Mask the result.",
)
def zeroes_the_padding_too_early(mesh, x, mask):
    return _norm(mesh, x * mask[:, None], mask, zero=False)


PADDING_IN_THE_SUMS = (
    "The count leaves out the padding, but a sum does not. The padding need not be zeros, so mask "
    "every sum."
)


def _unmasked_mean(values, real):
    return _total(values) / _total(real)


@wrong("synced_batch_norm", cause=PADDING_IN_THE_SUMS)
def padding_in_both_sums(mesh, x, mask):
    return _norm(mesh, x, mask, _unmasked_mean)


@wrong("synced_batch_norm", cause=PADDING_IN_THE_SUMS)
def padding_in_the_mean(mesh, x, mask):
    return _norm(mesh, x, mask, _unmasked_mean, _mean_of_all)


def _by_moments(mesh, x, mask, first, second):
    def on_device(block, real):
        mean = first(block, real)
        return real * (block - mean) / jnp.sqrt(second(block**2, real) - mean**2 + 1e-5)

    return _on_rows(mesh, x, mask, on_device)


@wrong("synced_batch_norm", cause=PADDING_IN_THE_SUMS)
def padding_in_the_squares(mesh, x, mask):
    return _by_moments(mesh, x, mask, _mean_of_all, _unmasked_mean)


@wrong("synced_batch_norm", cause=PADDING_IN_THE_SUMS)
def padding_in_both_moments(mesh, x, mask):
    return _by_moments(mesh, x, mask, _unmasked_mean, _unmasked_mean)


def _over_all_rows(values, real):
    return _mean_with_padding(values * real, real)


ALL_ROWS_COUNTED = "A sum is divided by the number of all rows. Divide by the number of real ones."


@wrong("synced_batch_norm", cause=ALL_ROWS_COUNTED)
def variance_over_all_rows(mesh, x, mask):
    return _norm(mesh, x, mask, spread=_over_all_rows)


@wrong("synced_batch_norm", cause=ALL_ROWS_COUNTED)
def moments_over_all_rows(mesh, x, mask):
    return _by_moments(mesh, x, mask, _over_all_rows, _over_all_rows)


@wrong(
    "synced_batch_norm",
    cause="The mean is right, but the variance averages the devices' results, though they hold "
    "different numbers of real rows. Add up its sums too, and divide once.",
)
def variance_as_a_mean_of_means(mesh, x, mask):
    return _norm(mesh, x, mask, spread=_mean_of_means)


@wrong(
    "synced_batch_norm",
    cause="Each device subtracts the mean of its own rows. The mean must cover all devices too.",
)
def local_mean(mesh, x, mask):
    return _norm(mesh, x, mask, _mean_here, _mean_of_all)


@wrong(
    "synced_batch_norm",
    cause="The sum of squared distances covers one device, but the count all. Add up that sum "
    "over the devices too.",
)
def local_squares(mesh, x, mask):
    return _norm(mesh, x, mask, spread=lambda v, real: (v * real).sum(0) / _total(real))


@wrong(
    "synced_batch_norm",
    cause='The statistics are too small by the size of "data": a mean over the devices was '
    "divided by the count of all rows. Use `psum` for the sums and the count alike.",
)
def averaged_sums(mesh, x, mask):
    return _norm(mesh, x, mask, lambda v, real: _mean_of_all(v, real) / mesh.shape["data"])


@wrong(
    "synced_batch_norm",
    cause='Each row is counted more than once: for each column, or for each device along "model". '
    'Add up the vector `mask`, over "data" only.',
)
def counts_entries_as_rows(mesh, x, mask):
    return _norm(mesh, x, mask, lambda v, real: _mean_of_all(v, real) / x.shape[1])


@wrong(
    "synced_batch_norm",
    cause="The squared distances are added up, but never divided by the number of real rows.",
)
def summed_squares(mesh, x, mask):
    return _norm(mesh, x, mask, spread=lambda v, real: _total(v * real))


@wrong(
    "synced_batch_norm",
    cause="The mask was broadcast along the columns. `mask[:, None]` gives it a row for each row.",
)
def mask_along_the_columns(mesh, x, mask):
    def on_device(block, real):
        centred = block - _mean_of_all(block, real)
        return real * centred / jnp.sqrt(_mean_of_all(centred**2, real) + 1e-5)

    return _mapped(mesh, on_device, ROWS, ROWS)(x, mask)


@wrong(
    "synced_batch_norm",
    cause="The mean is never subtracted from the result. Centre the rows before you divide.",
)
def scales_only(mesh, x, mask):
    def on_device(block, real):
        variance = _mean_of_all((block - _mean_of_all(block, real)) ** 2, real)
        return real * block / jnp.sqrt(variance + 1e-5)

    return _on_rows(mesh, x, mask, on_device)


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


@right("parallel_gradient")
def a_loss_for_each_device(mesh, loss, params, batch):
    losses = _mapped(mesh, lambda p, rows: loss(p, rows)[None], (P(), ROWS), ROWS)
    return jax.value_and_grad(lambda p: losses(p, batch).mean())(params)


@wrong(
    "parallel_gradient",
    cause="The loss is right, but the gradient is that of the first device's rows alone. With "
    "`check_vma=False`, JAX does not combine the gradients for you.",
)
def combines_the_loss_only(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), g), check_vma=False
    )


@wrong(
    "parallel_gradient",
    cause="The gradient is right, but the loss is that of the first device's rows alone. Average "
    "it over the devices too.",
)
def combines_the_gradient_only(mesh, loss, params, batch):
    return _per_device(
        mesh, loss, params, batch, lambda v, g: (v, pmean(g, "data")), check_vma=False
    )


def _summed_over(mesh, loss, params, batch, count):
    return _per_device(
        mesh, lambda p, rows: psum(loss(p, rows), "data") / count, params, batch, lambda *pair: pair
    )


@wrong(
    "parallel_gradient",
    cause="The summed loss was divided by the number of all devices. Only those along "
    '"data" hold different rows.',
)
def loss_over_all_devices(mesh, loss, params, batch):
    return _summed_over(mesh, loss, params, batch, mesh.size)


@wrong(
    "parallel_gradient",
    cause="The devices' losses were added up and divided by the number of rows. Each is a mean "
    'already, so divide by the size of "data".',
)
def loss_over_all_rows(mesh, loss, params, batch):
    return _summed_over(mesh, loss, params, batch, len(jax.tree.leaves(batch)[0]))


@wrong(
    "parallel_gradient",
    cause='The loss was divided by the size of "data" once too often. `pmean` divides already.',
)
def averages_the_loss_twice(mesh, loss, params, batch):
    return _summed_over(mesh, loss, params, batch, mesh.shape["data"] ** 2)


@wrong("parallel_gradient", cause=FIXED_SIZE)
def loss_over_four(mesh, loss, params, batch):
    return _summed_over(mesh, loss, params, batch, 4)


@wrong(
    "parallel_gradient",
    cause='The summed gradient was divided by the number of rows. Divide by the size of "data": '
    "each device's loss is a mean already.",
)
def gradient_over_all_rows(mesh, loss, params, batch):
    n = len(jax.tree.leaves(batch)[0])
    return _per_device(mesh, loss, params, batch, lambda v, g: (pmean(v, "data"), _over(g, n)))


@wrong("parallel_gradient", says="the size of another axis")
def divides_by_the_model_axis(mesh, loss, params, batch):
    def local(params, rows):
        value, g = jax.value_and_grad(loss)(params, rows)
        return jax.lax.pmean(value, "data"), jax.tree.map(
            lambda g: g / (mesh.size // mesh.shape["data"]), g
        )

    return jax.shard_map(local, mesh=mesh, in_specs=(P(), P("data")), out_specs=P())(params, batch)


@wrong("parallel_gradient", cause="This is the gradient alone. Return the loss too, before it.")
def gradient_alone(mesh, loss, params, batch):
    return _summed_over(mesh, loss, params, batch, mesh.shape["data"])[1]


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


@wrong("augment_blocks", says='along "model" drew the same')
def data_index_only(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, i))


@wrong("augment_blocks", says="two places share one")
def adds_the_indices(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, i + j))


@wrong("augment_blocks", says="two places share one")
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


@right("augment_blocks")
def picks_from_a_split(mesh, augment, key, x):
    return _keyed(
        mesh, augment, key, x, lambda k, i, j: jax.random.split(k, mesh.devices.shape)[i, j]
    )


@right("augment_blocks")
def a_row_of_keys(mesh, augment, key, x):
    spec = P(("data", "model"))
    keys = jax.reshard(jax.random.split(key, mesh.size), spec)
    return _mapped(mesh, lambda k, block: augment(k[0], block), (spec, BLOCKS), BLOCKS)(keys, x)


@wrong("augment_blocks", says='along "data" drew the same')
def model_index_only(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, j))


@wrong("augment_blocks", says="keys from two keys overlap")
def adds_to_the_seed(mesh, augment, key, x):
    def own(key, i, j):
        return jax.random.wrap_key_data(jax.random.key_data(key).at[1].add(jnp.uint32(8 * i + j)))

    return _keyed(mesh, augment, key, x, own)


@wrong("augment_blocks", says="keys from two keys overlap")
def adds_to_both_numbers(mesh, augment, key, x):
    def own(key, i, j):
        return jax.random.wrap_key_data(jax.random.key_data(key) + jnp.uint32(8 * i + j))

    return _keyed(mesh, augment, key, x, own)


@wrong("augment_blocks", says="return the block that it returns")
def drops_the_result(mesh, augment, key, x):
    return _keyed(mesh, lambda k, block: [augment(k, block), block][1], key, x, lambda k, i, j: k)


@wrong("augment_blocks", says="need to exchange nothing")
def gathers_the_places(mesh, augment, key, x):
    def own(key, i, j):
        return jax.random.fold_in(key, jax.lax.all_gather(8 * i + j, "model")[j])

    return _keyed(mesh, augment, key, x, own)


def _own_keys(mesh, augment, key, x):
    return _keyed(mesh, augment, key, x, lambda k, i, j: jax.random.fold_in(k, 8 * i + j))


@wrong(
    "augment_blocks",
    cause="The block was added to what `augment` returned. That is the changed block already.",
)
def adds_the_block(mesh, augment, key, x):
    return x + _own_keys(mesh, augment, key, x)


@wrong("augment_blocks", cause="`augment` was applied twice. Apply it once to each block.")
def augments_twice(mesh, augment, key, x):
    return _own_keys(mesh, lambda k, block: augment(k, augment(k, block)), key, x)


@wrong(
    "augment_blocks",
    cause="`augment` got an array of keys. Inside `shard_map` a block keeps its axes, so take "
    "the one key out of it.",
)
def block_of_keys(mesh, augment, key, x):
    keys = jax.reshard(jax.random.split(key, mesh.devices.shape), BLOCKS)
    return _mapped(mesh, augment, BLOCKS, BLOCKS)(keys, x)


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


def _parts(mesh, params, combine, activation=jax.nn.relu, **options):
    def on_device(p, x):
        return combine(activation(x @ p["up"] + p["up_bias"]) @ p["down"], p["down_bias"])

    forward = _mapped(mesh, on_device, (HIDDEN_CUT, ROWS), ROWS, **options)
    return jax.device_put(params, HIDDEN_CUT), forward


@wrong("split_mlp", cause="The result goes through a `relu` too. Only the hidden units do.")
def relu_on_the_result(mesh, params):
    return _parts(mesh, params, lambda part, bias: jax.nn.relu(psum(part, "model") + bias))


@wrong("split_mlp", cause="The hidden units go through `gelu`. The formula has `relu`.")
def uses_gelu(mesh, params):
    return _parts(mesh, params, lambda part, bias: psum(part, "model") + bias, jax.nn.gelu)


@wrong(
    "split_mlp",
    cause="Only the first device's hidden units count. The partial products were never added up, "
    "and `check_vma=False` hides that.",
)
def never_adds_the_parts(mesh, params):
    return _parts(mesh, params, lambda part, bias: part + bias, check_vma=False)


@wrong(
    "split_mlp",
    cause='The products were added up along "data" too, which mixes different rows. Only the '
    'devices along "model" hold parts of one sum.',
)
def sums_the_rows_too(mesh, params):
    return _parts(mesh, params, lambda part, bias: psum(part, ("data", "model")) + bias)


@wrong(
    "split_mlp",
    cause='Only a share of "down_bias" is added. After the sum over the devices, add all of it.',
)
def shares_the_bias_too_late(mesh, params):
    return _parts(mesh, params, lambda part, bias: psum(part, "model") + bias / mesh.shape["model"])


@wrong(
    "split_mlp",
    cause="`forward` takes `up_bias` from the arrays that `split_mlp` had. Use only those that "
    "it is given.",
)
def keeps_the_first_bias(mesh, params):
    return jax.device_put(params, HIDDEN_CUT), lambda p, x: _whole(
        p | {"up_bias": params["up_bias"]}, x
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


def _with_border(mesh, x, change):
    pairs = _onwards(mesh.shape["data"])
    return _mapped(mesh, lambda b: change(b, ppermute(b[-1:], "data", pairs)), ROWS, ROWS)(x)


@right("row_changes")
def by_a_matrix(mesh, x):
    def change(block, border):
        n = len(block)
        return (jnp.eye(n, n + 1, 1) - jnp.eye(n, n + 1)) @ jnp.vstack([border, block])

    return _with_border(mesh, x, change)


@wrong(
    "row_changes",
    cause="Only the first row of each block had a row subtracted. Every row needs the one before "
    "it.",
)
def first_rows_only(mesh, x):
    return _with_border(mesh, x, lambda block, border: block.at[:1].add(-border))


@wrong(
    "row_changes",
    cause="The row from the previous device was put at the end of the block. It comes before the "
    "block's first row.",
)
def border_at_the_end(mesh, x):
    return _with_border(mesh, x, lambda b, border: b - jnp.concatenate([b[:-1], border]))


@wrong(
    "row_changes",
    cause="Within a block, the rows are not shifted, so each is subtracted from itself. The rows "
    "before `block[1:]` are `block[:-1]`.",
)
def rows_minus_themselves(mesh, x):
    return _with_border(mesh, x, lambda b, border: b - jnp.concatenate([border, b[1:]]))


@wrong(
    "row_changes",
    cause="Within a block, the rows are shifted the wrong way. Each needs the row before it.",
)
def rolls_backwards(mesh, x):
    return _with_border(mesh, x, lambda b, border: b - jnp.roll(b, -1, axis=0).at[:1].set(border))


@wrong(
    "row_changes",
    cause="The first row of each block had that block's own last row subtracted. The row before "
    "it lies on the previous device.",
)
def wraps_within_a_block(mesh, x):
    return _changes(mesh, x, lambda block, send: block[-1:])


@wrong(
    "row_changes",
    cause="Each block has lost its first row: `diff` gives one row less than it gets. Put the "
    "previous device's last row in front first.",
)
def differences_alone(mesh, x):
    return _with_border(mesh, x, lambda block, border: jnp.diff(block, axis=0))


@wrong(
    "row_changes",
    cause='The later devices receive nothing. Make a pair for every two neighbours along "data", '
    'from the size of "data".',
)
def pairs_for_model(mesh, x):
    return _changes(mesh, x, pairs=lambda n: _onwards(mesh.shape["model"]))


@wrong(
    "row_changes",
    cause="The last device receives nothing. The list of pairs stops one too early.",
)
def one_pair_short(mesh, x):
    return _changes(mesh, x, pairs=lambda n: _onwards(n - 1))


PAIRS_TOO_FAR = (
    'A pair names a device that the axis does not have. Count only the devices along "data": '
    "the last of them sends nothing."
)


@wrong("row_changes", cause=PAIRS_TOO_FAR)
def pairs_for_all_devices(mesh, x):
    return _changes(mesh, x, pairs=lambda n: _onwards(mesh.size))


@wrong("row_changes", cause=PAIRS_TOO_FAR)
def one_pair_more(mesh, x):
    return _changes(mesh, x, pairs=lambda n: _onwards(n + 1))


@wrong(
    "row_changes",
    cause="The rows travel to the previous device, and round the ends. A pair is `(sender, "
    "receiver)`, and device 0 receives nothing.",
)
def ring_backwards(mesh, x):
    return _changes(mesh, x, pairs=lambda n: [(i, (i - 1) % n) for i in range(n)])


@wrong(
    "row_changes",
    cause="The first device subtracts nothing from any of its rows. Only its very first row has"
    " none before it.",
)
def clears_the_first_block(mesh, x):
    k = mesh.shape["data"]

    def local(b):
        before = jax.lax.ppermute(b[-1:], "data", [(i, (i + 1) % k) for i in range(k)])
        return b - jnp.where(
            jax.lax.axis_index("data") == 0, 0.0, jnp.concatenate([before, b[:-1]])
        )

    return jax.shard_map(local, mesh=mesh, in_specs=P("data", None), out_specs=P("data", None))(x)


@wrong("row_changes", cause="The row before is added. The old code subtracts it.")
def adds_the_row_before(mesh, x):
    return _with_border(mesh, x, lambda b, border: b + jnp.concatenate([border, b[:-1]]))

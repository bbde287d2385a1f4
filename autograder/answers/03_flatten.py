"""Known wrong and right answers for 03_flatten."""

import collections
import dataclasses
import functools
import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.tree_util import keystr

from jaxcourse.authoring.marks import right, wrong

NOT_UNFLATTENED = "This is the list of leaves. Unflatten it."
FITTED_VALUE = (
    "`value` was made to fit the old leaf's dtype or shape. The new leaf is `value` as it is."
)
SORTED_NAMES = (
    "The leaves are in the order of their sorted names. That is not JAX's order, which keeps a "
    "named tuple's fields, and a list's items, as they come."
)
NOT_RAVELLED = "The leaves were joined as they are. Make each leaf 1-D with `.ravel()` first."
STACKED_PIECES = (
    "`stack` and `array` need pieces of one length, and add an axis. `jnp.concatenate` joins "
    "pieces end to end."
)
OWN_VALUES = "This is the template with its own values. Unflatten the new leaves, and return that."
BRACKETS = (
    "The names are not dotted paths: they still have brackets. Pass `simple=True` and "
    '`separator="."` to `keystr`.'
)
NO_DOTS = 'The dots are missing from the names. Pass `separator="."`.'
LAST_STEP = "Each name is only the last step of its path. Join all steps."
SCALAR_ZERO = (
    "A frozen leaf became a single 0 or None. It keeps its shape and dtype: use `jnp.zeros_like`."
)


def dotted(path):
    return keystr(path, simple=True, separator=".")


def named(tree):
    return {dotted(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def walk(node, steps, use_fields):
    if isinstance(node, dict):
        children = node.items()
    elif use_fields and hasattr(node, "_fields"):
        children = node._asdict().items()
    elif isinstance(node, list | tuple):
        children = enumerate(node)
    else:
        return [] if node is None else [(".".join(steps), node)]
    return [pair for key, child in children for pair in walk(child, [*steps, str(key)], use_fields)]


def facts(leaf):
    return {
        "shape": leaf.shape,
        "dtype": leaf.dtype.name,
        "mean": jnp.mean(leaf),
        "std": jnp.std(leaf),
        "max_abs": jnp.maximum(leaf.max(), -leaf.min()),
    }


def zero_where(covers, grads):
    return jax.tree.map_with_path(
        lambda path, leaf: jnp.zeros_like(leaf) if covers(dotted(path)) else leaf, grads
    )


def fill(template, stored):
    def load(path, leaf):
        name = dotted(path)
        if name not in stored or stored[name].shape != leaf.shape:
            raise ValueError(f"{name} is missing or has another shape")
        return jnp.array(stored[name]).astype(leaf.dtype)

    return jax.tree.map_with_path(load, template)


def with_leaves(tree, change):
    leaves, treedef = jax.tree.flatten(tree)
    return treedef.unflatten(change(leaves))


def put(tree, index, value):
    return with_leaves(tree, lambda old: [value if i == index else x for i, x in enumerate(old)])


def joined(leaves):
    return jnp.concatenate([leaf.ravel() for leaf in leaves])


def cut(flat, leaves):
    return jnp.split(flat, np.cumsum([leaf.size for leaf in leaves])[:-1])


def rebuilt(flat, template, fit):
    return with_leaves(template, lambda leaves: list(map(fit, cut(flat, leaves), leaves)))


def shaped(piece, leaf):
    return piece.reshape(leaf.shape).astype(leaf.dtype)


def is_bad(leaf):
    return not jnp.isfinite(leaf).all()


def summaries(params, **changed):
    return {
        name: facts(leaf) | {key: fact(leaf) for key, fact in changed.items()}
        for name, leaf in named(params).items()
    }


def tally(params, group, count=jnp.size):
    counts = {}
    for path, leaf in jax.tree.leaves_with_path(params):
        counts[group(path)] = counts.get(group(path), 0) + count(leaf)
    return counts


def freeze_with(frozen, grads, name, other=lambda leaf: leaf):
    def change(path, leaf):
        return frozen(leaf) if f"{dotted(path)}.".startswith(f"{name}.") else other(leaf)

    return jax.tree.map_with_path(change, grads)


def checked(template, stored, size=np.shape, error=ValueError):
    wanted = named(template)
    for name in sorted(wanted.keys() ^ stored.keys()):
        raise error(name)
    for name, leaf in wanted.items():
        if size(stored[name]) != size(leaf):
            raise error(name)
    return jax.tree.structure(template).unflatten([stored[name] for name in wanted])


def converted(template, loaded):
    return jax.tree.map(lambda leaf, x: jnp.asarray(x, leaf.dtype), template, loaded)


@wrong("replace_leaf", cause="This counts a dict's keys in the order of insertion. JAX sorts them.")
def by_dict_position(tree, index, value):
    return {**tree, list(tree)[index]: value}


@wrong(
    "replace_leaf",
    cause="`flatten` returns `(leaves, treedef)`, and `unflatten` takes `(treedef, leaves)`. "
    "Check both orders.",
)
def swaps_the_arguments(tree, index, value):
    leaves, treedef = jax.tree.flatten(tree)
    leaves[index] = value
    return jax.tree.unflatten(leaves, treedef)


@wrong(
    "replace_leaf",
    cause="Every place that holds the same array was changed. Pick the leaf by its position in "
    "`jax.tree.flatten`, and change no other.",
)
def by_identity(tree, index, value):
    old = jax.tree.leaves(tree)[index]
    return jax.tree.map(lambda leaf: value if leaf is old else leaf, tree)


@wrong(
    "replace_leaf",
    cause="Nothing changed. Build a new tree from the changed list, with `unflatten`, and return "
    "that.",
)
def returns_the_old_tree(tree, index, value):
    leaves, treedef = jax.tree.flatten(tree)
    leaves[index] = value
    return tree


@wrong(
    "replace_leaf",
    cause="The leaves come in a Python list, which has no `.at`. Assign to its item with `=`.",
)
def at_on_a_list(tree, index, value):
    leaves, treedef = jax.tree.flatten(tree)
    leaves.at[index].set(value)
    return jax.tree.unflatten(treedef, leaves)


@wrong("replace_leaf", cause="`flatten` returns the leaves first, and the treedef second.")
def treedef_first(tree, index, value):
    treedef, leaves = jax.tree.flatten(tree)
    leaves[index] = value
    return jax.tree.unflatten(treedef, leaves)


@wrong("replace_leaf", cause=NOT_UNFLATTENED)
def list_with_the_value(tree, index, value):
    return jax.tree.leaves(put(tree, index, value))


@wrong(
    "replace_leaf", cause="The leaf before the given one was replaced. Leaves are numbered from 0."
)
def counts_from_one(tree, index, value):
    return put(tree, (index - 1) % len(jax.tree.leaves(tree)), value)


@wrong(
    "replace_leaf",
    cause="`value` was inserted, so there is one leaf too many. Put it in place of the old leaf.",
)
def inserts_the_value(tree, index, value):
    return with_leaves(tree, lambda old: [*old[:index], value, *old[index:]])


@wrong("replace_leaf", cause=FITTED_VALUE)
def casts_the_value(tree, index, value):
    return put(tree, index, value.astype(jax.tree.leaves(tree)[index].dtype))


@wrong("replace_leaf", cause=FITTED_VALUE)
def writes_into_the_leaf(tree, index, value):
    return put(tree, index, jax.tree.leaves(tree)[index].at[...].set(value))


@wrong(
    "replace_leaf",
    cause="A whole container was replaced. `index` counts leaves, at any depth, and not the items "
    "at the top.",
)
def counts_top_items(tree, index, value):
    return {**tree, sorted(tree)[index]: value}


@wrong(
    "replace_leaf",
    cause="None was counted as a leaf. JAX skips it, so number the leaves as `jax.tree.flatten` "
    "does by default.",
)
def counts_none_too(tree, index, value):
    leaves, treedef = jax.tree.flatten(tree, is_leaf=lambda node: node is None)
    leaves[index] = value
    return treedef.unflatten(leaves)


@wrong("replace_leaf", cause=SORTED_NAMES)
def counts_sorted_names(tree, index, value):
    return put(tree, list(named(tree)).index(sorted(named(tree))[index]), value)


@wrong(
    "replace_leaf",
    cause="Every leaf of the same shape was replaced. Pick one leaf, by its position.",
)
def picks_by_shape(tree, index, value):
    shape = jax.tree.leaves(tree)[index].shape
    return jax.tree.map(lambda leaf: value if leaf.shape == shape else leaf, tree)


@wrong("replace_leaf", says="Build a new one")
def assigns_into_the_tree(tree, index, value):
    tree[sorted(tree)[index]] = value
    return tree


@wrong("replace_leaf", says="combined with the old leaf")
def reshapes_the_value(tree, index, value):
    return put(tree, index, value.reshape(jax.tree.leaves(tree)[index].shape))


@wrong("replace_leaf", says="a part of its path")
def picks_by_first_step(tree, index, value):
    target, _ = jax.tree.leaves_with_path(tree)[index]
    return jax.tree.map_with_path(lambda p, x: value if p[0] == target[0] else x, tree)


@right("replace_leaf")
def counts_while_mapping(tree, index, value):
    positions = itertools.count()
    return jax.tree.map(lambda leaf: value if next(positions) == index else leaf, tree)


@right("replace_leaf")
def by_path(tree, index, value):
    target, _ = jax.tree.leaves_with_path(tree)[index]
    return jax.tree.map_with_path(lambda path, leaf: value if path == target else leaf, tree)


@wrong("to_vector", cause="This is the order of insertion. `jax.tree.leaves` gives JAX's order.")
def from_values(params):
    return jnp.concatenate([leaf.ravel() for leaf in params.values()])


@wrong("to_vector", cause=NOT_RAVELLED)
def without_ravel(params):
    return jnp.concatenate(jax.tree.leaves(params))


@wrong("to_vector", cause=NOT_RAVELLED)
def stacks_sideways(params):
    return jnp.hstack(jax.tree.leaves(params))


@wrong(
    "to_vector",
    cause="`jax.tree.flatten` returns the leaves and a treedef. `jax.tree.leaves` gives the "
    "leaves alone.",
)
def loops_over_the_pair(params):
    return jnp.concatenate([leaf.ravel() for leaf in jax.tree.flatten(params)])


@wrong(
    "to_vector", cause="The matrix was read column by column. Row-major is the default of `ravel`."
)
def column_by_column(params):
    return joined(leaf.T for leaf in jax.tree.leaves(params))


@wrong(
    "to_vector", cause="`ravel_pytree` returns a vector and a function. Return the vector alone."
)
def vector_and_function(params):
    return ravel_pytree(params)


@wrong("to_vector", cause="The pieces are still in a list. Join them with `jnp.concatenate`.")
def lists_the_pieces(params):
    return [leaf.ravel() for leaf in jax.tree.leaves(params)]


@wrong("to_vector", cause=STACKED_PIECES)
def stacks_the_pieces(params):
    return jnp.stack([leaf.ravel() for leaf in jax.tree.leaves(params)])


@wrong("to_vector", cause=STACKED_PIECES)
def array_of_pieces(params):
    return jnp.array([leaf.ravel() for leaf in jax.tree.leaves(params)])


@wrong("to_vector", cause="This is a column. The result has one axis.")
def as_a_column(params):
    return joined(jax.tree.leaves(params))[:, None]


@wrong("to_vector", cause=SORTED_NAMES)
def joins_by_name(params):
    return joined(leaf for _, leaf in sorted(named(params).items()))


@wrong(
    "to_vector",
    cause="A scalar leaf was left out. It gives one entry, and `.ravel()` works on it too.",
)
def drops_scalars(params):
    return joined(leaf for leaf in jax.tree.leaves(params) if leaf.ndim)


@wrong(
    "to_vector",
    cause="A single entry came back as a scalar, as after `squeeze`. The result always has one "
    "axis.",
)
def squeezes_the_vector(params):
    return joined(jax.tree.leaves(params)).squeeze()


@wrong(
    "to_vector",
    cause="The floats were cut to integers, the dtype of the first leaf. Let `jnp.concatenate` "
    "choose a dtype that holds them all.",
)
def first_leafs_dtype(params):
    return joined(jax.tree.leaves(params)).astype(jax.tree.leaves(params)[0].dtype)


@wrong("to_vector", says="handed to NumPy")
def joins_in_numpy(params):
    return np.concatenate([np.asarray(leaf).ravel() for leaf in jax.tree.leaves(params)])


@wrong("to_vector", says="one with three axes are not")
def joins_rows_sideways(params):
    return joined(jnp.hstack(list(x)) if x.ndim > 1 else x for x in jax.tree.leaves(params))


@wrong("to_vector", says="in another order")
def small_leaves_first(params):
    return joined(sorted(jax.tree.leaves(params), key=jnp.size))


@wrong("to_vector", says="too few entries")
def up_to_two_axes(params):
    return joined(leaf for leaf in jax.tree.leaves(params) if leaf.ndim < 3)


@right("to_vector")
def by_library(params):
    return ravel_pytree(params)[0]


@right("to_vector")
@jax.jit
def by_appending(tree):
    return functools.reduce(jnp.append, jax.tree.leaves(tree), jnp.zeros(0))


@wrong(
    "from_vector",
    cause="The pieces kept the vector's dtype. Convert each with `.astype(leaf.dtype)`.",
)
def forgets_dtypes(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = jnp.split(flat, np.cumsum([leaf.size for leaf in leaves])[:-1])
    return treedef.unflatten([p.reshape(x.shape) for p, x in zip(pieces, leaves, strict=True)])


@wrong("from_vector", cause="Every piece starts at 0. Move the start on.")
def never_moves(flat, template):
    return jax.tree.map(lambda x: flat[: x.size].reshape(x.shape).astype(x.dtype), template)


@wrong(
    "from_vector",
    cause="A scalar leaf has shape () and takes one entry, but `np.prod(())` gives a float, which "
    "cannot end a slice. `leaf.size` is right for every rank.",
)
def sizes_by_product(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = []
    for leaf in leaves:
        size = np.prod(leaf.shape)
        pieces.append(flat[:size].reshape(leaf.shape).astype(leaf.dtype))
        flat = flat[size:]
    return treedef.unflatten(pieces)


@wrong(
    "from_vector",
    cause="A piece has the wrong length. It runs from `start` to `start + leaf.size`.",
)
def ends_at_the_size(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = []
    start = 0
    for leaf in leaves:
        pieces.append(flat[start : leaf.size].reshape(leaf.shape).astype(leaf.dtype))
        start += leaf.size
    return treedef.unflatten(pieces)


@wrong(
    "from_vector",
    cause="This cuts in the order of insertion. Take the leaves from `jax.tree.flatten`.",
)
def cuts_by_insertion(flat, template):
    pieces = cut(flat, template.values())
    return dict(zip(template, map(shaped, pieces, template.values()), strict=True))


@wrong("from_vector", cause="The pieces are still flat. Reshape each to its leaf's shape.")
def leaves_pieces_flat(flat, template):
    return rebuilt(flat, template, lambda piece, leaf: piece.astype(leaf.dtype))


@wrong("from_vector", cause=NOT_UNFLATTENED)
def lists_new_leaves(flat, template):
    return jax.tree.leaves(rebuilt(flat, template, shaped))


@wrong(
    "from_vector",
    cause="The matrix was filled column by column. `to_vector` reads row by row, which is the "
    "default of `reshape`.",
)
def fills_by_columns(flat, template):
    return rebuilt(flat, template, lambda p, x: shaped(p.reshape(x.shape, order="F"), x))


@wrong(
    "from_vector",
    cause="The template's own values were added to the pieces. Take only its structure, shapes "
    "and dtypes.",
)
def adds_to_the_template(flat, template):
    return rebuilt(flat, template, lambda piece, leaf: leaf + shaped(piece, leaf))


@wrong("from_vector", cause=OWN_VALUES)
def returns_the_template(flat, template):
    return template


@wrong(
    "from_vector",
    cause="From the third leaf on, the pieces start in the wrong place. A piece starts after all "
    "earlier ones together, so add the sizes up.",
)
def starts_at_the_last_size(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    starts = [0, *(leaf.size for leaf in leaves[:-1])]
    pairs = zip(starts, leaves, strict=True)
    return treedef.unflatten([shaped(flat[start : start + x.size], x) for start, x in pairs])


@wrong(
    "from_vector",
    cause="The start moves on by 1 after each piece. Move it by the size of that piece.",
)
def moves_by_one(flat, template):
    return with_leaves(
        template, lambda old: [shaped(flat[i : i + x.size], x) for i, x in enumerate(old)]
    )


@wrong(
    "from_vector",
    cause="A piece is only as long as its leaf's first axis. `leaf.size` counts all entries.",
)
def sizes_by_length(flat, template):
    return jax.tree.map(lambda leaf: shaped(flat[: len(leaf)], leaf), template)


@wrong(
    "from_vector",
    cause="A scalar leaf came back with shape `(1,)`. Reshape every piece to its leaf's shape, "
    "`()` too.",
)
def scalars_stay_vectors(flat, template):
    return rebuilt(flat, template, lambda p, x: shaped(p, x) if x.ndim else p)


@wrong(
    "from_vector",
    cause="An axis of length 1 is lost, as by `squeeze`. Reshape each piece to exactly its leaf's "
    "shape.",
)
def squeezes_pieces(flat, template):
    return rebuilt(flat, template, lambda piece, leaf: shaped(piece, leaf).squeeze())


@wrong(
    "from_vector",
    cause="All leaves got the dtype of the first. Convert each piece to its own leaf's dtype.",
)
def one_dtype_for_all(flat, template):
    dtype = jax.tree.leaves(template)[0].dtype
    return rebuilt(flat, template, lambda piece, leaf: piece.reshape(leaf.shape).astype(dtype))


@wrong(
    "from_vector",
    cause="Only the integer leaf got its dtype back. Floats differ in width too, so convert every "
    "piece.",
)
def restores_integers_only(flat, template):
    return rebuilt(
        flat, template, lambda p, x: shaped(p, x) if x.dtype.kind == "i" else p.reshape(x.shape)
    )


@wrong("from_vector", says="work out sizes in plain Python")
def cuts_with_jnp(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = jnp.split(flat, jnp.cumsum(jnp.array([leaf.size for leaf in leaves]))[:-1])
    pairs = zip(pieces, leaves, strict=True)
    return treedef.unflatten([p.reshape(leaf.shape).astype(leaf.dtype) for p, leaf in pairs])


@wrong("from_vector", says="rules out")
def unravels(flat, template):
    return ravel_pytree(template)[1](flat)


@wrong("from_vector", says="not the sizes")
def splits_at_the_sizes(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = jnp.split(flat, [leaf.size for leaf in leaves[:-1]])
    return treedef.unflatten(map(shaped, pieces, leaves))


@wrong("from_vector", says="three axes raises an error")
def rows_then_the_rest(flat, template):
    return rebuilt(flat, template, lambda p, x: shaped(p.reshape(len(x), -1), x))


@wrong("from_vector", says="a scalar not move the start on")
def scalars_take_no_room(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces, start = [], 0
    for leaf in leaves:
        pieces.append(shaped(flat[start : start + leaf.size], leaf))
        start += leaf.size if leaf.ndim else 0
    return treedef.unflatten(pieces)


@wrong("from_vector", says="An axis of length 1 is missing")
def takes_one_entry_for_a_scalar(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    out = []
    for leaf in leaves:
        piece = flat[0] if leaf.size == 1 else flat[: leaf.size].reshape(leaf.shape)
        out.append(piece.astype(leaf.dtype))
        flat = flat[leaf.size :]
    return jax.tree.unflatten(treedef, out)


@wrong(
    "from_vector",
    cause="A leaf's dtype is forced on the leaves after it. Convert each piece, and leave the "
    "rest of the vector as it is.",
)
def casts_the_rest_of_the_vector(flat, template):
    leaves, d = jax.tree.flatten(template)
    out, start = [], 0
    for x in leaves:
        flat = flat.astype(x.dtype)
        out.append(flat[start : start + x.size].reshape(x.shape))
        start += x.size
    return d.unflatten(out)


@wrong("from_vector", says="a boolean or bfloat16 leaf is not")
def restores_numpy_numbers(flat, template):
    return rebuilt(
        flat, template, lambda p, x: shaped(p, x) if x.dtype.kind in "if" else p.reshape(x.shape)
    )


@right("from_vector")
@jax.jit
def cuts_with_numpy(flat, template):
    leaves, treedef = jax.tree.flatten(template)
    pieces = treedef.unflatten(jnp.split(flat, np.cumsum([x.size for x in leaves])[:-1]))
    return jax.tree.map(lambda p, x: p.reshape(x.shape).astype(x.dtype), pieces, template)


@right("from_vector")
def eats_the_vector(vector, like):
    def take(leaf):
        nonlocal vector
        piece, vector = vector[: leaf.size], vector[leaf.size :]
        return jnp.asarray(piece, leaf.dtype).reshape(leaf.shape)

    return jax.tree.map(take, like)


@wrong(
    "state_dict",
    cause="Not every container is a dict, and only a dict's path entry has `.key`. `keystr(path, "
    "simple=True, ...)` handles every kind.",
)
def reads_keys(params):
    pairs = jax.tree.leaves_with_path(params)
    return {".".join(entry.key for entry in path): leaf for path, leaf in pairs}


@wrong("state_dict", cause=BRACKETS)
def default_names(params):
    return {keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(params)}


@wrong("state_dict", cause=BRACKETS)
def separator_alone(params):
    return {keystr(p, separator="."): x for p, x in jax.tree.leaves_with_path(params)}


@wrong("state_dict", cause=BRACKETS)
def entries_as_text(params):
    return {".".join(map(str, p)): x for p, x in jax.tree.leaves_with_path(params)}


@wrong("state_dict", cause="A named tuple's leaves go by field name, not by position.")
def numbers_the_fields(params):
    return dict(walk(params, [], use_fields=False))


@wrong(
    "state_dict",
    cause="The result is still nested. Build one flat dict from `jax.tree.leaves_with_path`.",
)
def maps_to_dicts(params):
    return jax.tree.map_with_path(lambda path, leaf: {dotted(path): leaf}, params)


@wrong("state_dict", cause=NO_DOTS)
def with_slashes(params):
    return {
        keystr(path, simple=True, separator="/"): leaf
        for path, leaf in jax.tree.leaves_with_path(params)
    }


@wrong("state_dict", cause=NO_DOTS)
def with_no_separator(params):
    return {keystr(p, simple=True): x for p, x in jax.tree.leaves_with_path(params)}


@wrong(
    "state_dict",
    cause="A path's entries are objects, not strings. `keystr` turns a path into text.",
)
def joins_the_entries(params):
    return {".".join(path): leaf for path, leaf in jax.tree.leaves_with_path(params)}


@wrong("state_dict", cause="The keys are still paths. Turn each into a string with `keystr`.")
def paths_as_keys(params):
    return dict(jax.tree.leaves_with_path(params))


@wrong("state_dict", cause=LAST_STEP)
def named_by_last_step(params):
    return {dotted(p[-1:]): x for p, x in jax.tree.leaves_with_path(params)}


@wrong("state_dict", cause="Each name starts with a dot. Dots stand between steps only.")
def leading_dot(params):
    return {f".{name}": leaf for name, leaf in named(params).items()}


@wrong(
    "state_dict",
    cause="A named tuple's path entry has `.name`, and neither `.key` nor `.idx`. `keystr(path, "
    "simple=True, ...)` handles every kind.",
)
def keys_or_positions(params):
    pairs = jax.tree.leaves_with_path(params)
    return {".".join(e.key if hasattr(e, "key") else str(e.idx) for e in p): x for p, x in pairs}


@wrong(
    "state_dict",
    cause="A field's name comes after two dots, since the text of its path entry has one already. "
    "`keystr(path, simple=True, ...)` handles every kind of entry.",
)
def fields_as_text(params):
    pairs = jax.tree.leaves_with_path(params)
    return {".".join(str(getattr(e, "key", getattr(e, "idx", e))) for e in p): x for p, x in pairs}


@wrong(
    "state_dict", cause="None got an entry. It gives none, though it keeps its position in a list."
)
def names_none_too(params):
    return {dotted(p): x for p, x in jax.tree.leaves_with_path(params, lambda n: n is None)}


@wrong(
    "state_dict",
    cause="A `/` inside a dict key became a dot. Give `keystr` the right separator, rather than "
    "editing its text.",
)
def replaces_slashes(params):
    return {name.replace("/", "."): leaf for name, leaf in named(params).items()}


@wrong(
    "state_dict",
    cause="An array that appears twice got one entry. Each place in the tree is a leaf with its "
    "own name.",
)
def names_each_array_once(params):
    return dict({id(x): (name, x) for name, x in named(params).items()}.values())


@wrong("state_dict", cause="The leaves were converted to `float32`. Store each leaf as it is.")
def stores_floats(params):
    return {name: leaf.astype(jnp.float32) for name, leaf in named(params).items()}


@wrong("state_dict", says="Does a container go unvisited")
def tuples_as_leaves(params):
    pairs = jax.tree.leaves_with_path(params, lambda node: type(node) is tuple)
    return {dotted(path): leaf for path, leaf in pairs}


@wrong("state_dict", says="Is the text of a path edited")
def words_of_the_path(params):
    pairs = jax.tree.leaves_with_path(params)
    return {".".join(re.findall(r"\w+", keystr(path))): leaf for path, leaf in pairs}


@wrong(
    "state_dict",
    cause="Position 0 is missing from the names. It counts as false in an `or` or an `if`: use "
    "`keystr` with `simple=True`.",
)
def loses_position_zero(params):
    return {
        ".".join(
            str(getattr(k, "key", None) or getattr(k, "idx", None) or getattr(k, "name", ""))
            for k in p
        ): x
        for p, x in jax.tree.leaves_with_path(params)
    }


@wrong("state_dict", says="A leaf is missing")
def names_floats_only(params):
    return {name: leaf for name, leaf in named(params).items() if leaf.dtype.kind == "f"}


@right("state_dict")
def by_recursion(params):
    return collections.OrderedDict(walk(params, [], use_fields=True))


@right("state_dict")
def entry_by_entry(params):
    def text(entry):
        return next(str(getattr(entry, a)) for a in ("key", "idx", "name") if hasattr(entry, a))

    pairs, _ = jax.tree_util.tree_flatten_with_path(params)
    return {".".join(map(text, path)): leaf for path, leaf in pairs}


@wrong("nonfinite_paths", cause="An infinity is not a NaN. `jnp.isfinite` finds both.")
def only_nan(tree):
    return [name for name, leaf in named(tree).items() if jnp.isnan(leaf).any()]


@wrong(
    "nonfinite_paths",
    cause="A leaf is listed only if all of its entries are bad. One bad entry is enough: check "
    "`all` against `any`.",
)
def wholly_bad(tree):
    return [name for name, leaf in named(tree).items() if not jnp.isfinite(leaf).any()]


@wrong(
    "nonfinite_paths",
    cause="Very large entries were taken for bad ones. A sum can overflow, and so can a mean or a "
    "norm. Test every entry with `jnp.isfinite`.",
)
def by_sum(tree):
    return [name for name, leaf in named(tree).items() if not jnp.isfinite(leaf.sum())]


@wrong(
    "nonfinite_paths",
    cause="The NaN was missed: it is no infinity, and `==` never finds it. `jnp.isfinite` finds "
    "both.",
)
def equals_nan(tree):
    return [
        dotted(path)
        for path, leaf in jax.tree.leaves_with_path(tree)
        if (leaf == jnp.nan).any() or (leaf == jnp.inf).any()
    ]


@wrong("nonfinite_paths", cause="These are the healthy leaves. Turn the condition round.")
def lists_healthy_leaves(tree):
    return [name for name, leaf in named(tree).items() if not is_bad(leaf)]


@wrong(
    "nonfinite_paths",
    cause="Only a leaf with both a NaN and an infinity is listed. Either is enough.",
)
def needs_both(tree):
    return [name for name, x in named(tree).items() if jnp.isnan(x).any() and jnp.isinf(x).any()]


@wrong(
    "nonfinite_paths",
    cause="Only the first bad leaf is listed. Go on to the last leaf before you return.",
)
def stops_at_the_first(tree):
    return [name for name, leaf in named(tree).items() if is_bad(leaf)][:1]


@wrong(
    "nonfinite_paths",
    cause="A leaf with several bad entries is listed more than once. Make one test for each leaf.",
)
def lists_twice(tree):
    return [
        name for name, x in named(tree).items() for test in (jnp.isnan, jnp.isinf) if test(x).any()
    ]


@wrong("nonfinite_paths", cause="A healthy tree gives None. It must give the empty list.")
def none_when_healthy(tree):
    return [name for name, leaf in named(tree).items() if is_bad(leaf)] or None


@wrong("nonfinite_paths", cause=BRACKETS)
def bad_names_in_brackets(tree):
    return [keystr(p) for p, x in jax.tree.leaves_with_path(tree) if is_bad(x)]


@wrong("nonfinite_paths", cause=NO_DOTS)
def bad_names_run_together(tree):
    return [keystr(p, simple=True) for p, x in jax.tree.leaves_with_path(tree) if is_bad(x)]


@wrong(
    "nonfinite_paths",
    cause="The items are still paths. Turn each into a dotted string with `keystr`.",
)
def bad_paths(tree):
    return [path for path, leaf in jax.tree.leaves_with_path(tree) if is_bad(leaf)]


@wrong(
    "nonfinite_paths",
    cause="The names are sorted, which is not always JAX's order. Keep the order in which the "
    "leaves come.",
)
def sorts_the_names(tree):
    return sorted(name for name, leaf in named(tree).items() if is_bad(leaf))


@wrong(
    "nonfinite_paths",
    cause="Minus infinity was missed, as it is by a maximum or by a test for `inf` alone. Test "
    "every entry with `jnp.isfinite`.",
)
def by_maximum(tree):
    return [name for name, leaf in named(tree).items() if is_bad(leaf.max())]


@wrong(
    "nonfinite_paths",
    cause="A bfloat16 leaf was not tested. NumPy does not count it as a float. `jnp.isfinite` "
    "takes any leaf.",
)
def numpy_floats_only(tree):
    return [name for name, x in named(tree).items() if x.dtype.kind == "f" and is_bad(x)]


@wrong("nonfinite_paths", says="a fixed limit come before")
def large_is_bad(tree):
    return [name for name, x in named(tree).items() if not (x < 1e30).all()]


@wrong("nonfinite_paths", says="a bad matrix or scalar was missed")
def judges_no_scalars(tree):
    return [name for name, leaf in named(tree).items() if leaf.ndim and is_bad(leaf)]


@wrong("nonfinite_paths", says="16-bit leaf was missed")
def judges_float32_only(tree):
    return [name for name, x in named(tree).items() if x.dtype == jnp.float32 and is_bad(x)]


@wrong(
    "nonfinite_paths",
    cause="The leaves with a NaN come first, and those with only an infinity after them. Test "
    "for both in one pass, to keep JAX's order.",
)
def lists_nan_before_infinity(tree):
    named = state_dict(tree)
    nans = [n for n, x in named.items() if jnp.isnan(x).any()]
    return nans + [n for n, x in named.items() if jnp.isinf(x).any() and n not in nans]


@wrong("nonfinite_paths", says="a named tuple after a None")
def bad_fields_by_position(tree):
    return [name for name, x in sorted(walk(tree, [], use_fields=False)) if is_bad(x)]


@right("nonfinite_paths")
def nan_or_inf(tree):
    return [name for name, x in named(tree).items() if np.isnan(x).any() or np.isinf(x).any()]


@right("nonfinite_paths")
def names_as_leaves(tree):
    def name_if_bad(path, leaf):
        return None if jnp.all(jnp.isfinite(leaf)) else dotted(path)

    return jax.tree.leaves(jax.tree.map_with_path(name_if_bad, tree))


@wrong(
    "leaf_summaries",
    cause="The largest absolute value may belong to a negative entry. Take `abs` before `max`.",
)
def abs_of_max(params):
    return {name: facts(x) | {"max_abs": abs(x.max())} for name, x in named(params).items()}


@wrong(
    "leaf_summaries",
    cause="The summaries were flattened too, since a dict is a node. Take the paths first.",
)
def summarises_first(params):
    return named(jax.tree.map(facts, params))


@wrong("leaf_summaries", cause="The dtype must be given by name: `str(leaf.dtype)`.")
def dtype_object(params):
    return {name: facts(x) | {"dtype": x.dtype} for name, x in named(params).items()}


@wrong("leaf_summaries", cause=BRACKETS)
def bracketed_names(params):
    return {keystr(path): facts(leaf) for path, leaf in jax.tree.leaves_with_path(params)}


@wrong("leaf_summaries", cause=NO_DOTS)
def summary_names_run_together(params):
    return {keystr(p, simple=True): facts(x) for p, x in jax.tree.leaves_with_path(params)}


@wrong("leaf_summaries", cause='`"std"` holds the variance. Take its root.')
def gives_the_variance(params):
    return summaries(params, std=jnp.var)


@wrong(
    "leaf_summaries",
    cause='`"std"` divides by one entry too few, as `ddof=1` and PyTorch\'s `std` do. Keep the '
    "default of `jnp.std`.",
)
def sample_deviation(params):
    return summaries(params, std=lambda leaf: leaf.std(ddof=1))


@wrong(
    "leaf_summaries",
    cause='`"mean"` is the mean of the absolute values. Only `"max_abs"` drops the signs.',
)
def mean_of_sizes(params):
    return summaries(params, mean=lambda leaf: abs(leaf).mean())


@wrong(
    "leaf_summaries",
    cause='`"max_abs"` still has its sign. Give the absolute value, not the entry that has it.',
)
def signed_largest(params):
    return summaries(params, max_abs=lambda leaf: leaf.ravel()[abs(leaf).argmax()])


@wrong(
    "leaf_summaries",
    cause='`"max_abs"` looks at the lowest entry only. The largest absolute value may belong to '
    "a positive entry too.",
)
def size_of_the_lowest(params):
    return summaries(params, max_abs=lambda leaf: abs(leaf.min()))


@wrong("leaf_summaries", cause='`"shape"` is a list. It must be a tuple, as `leaf.shape` is.')
def shape_as_a_list(params):
    return summaries(params, shape=lambda leaf: list(leaf.shape))


@wrong(
    "leaf_summaries",
    cause='`"dtype"` is the same for every leaf. Read it from the leaf as it was given, before '
    "any conversion.",
)
def always_float32(params):
    return summaries(params, dtype=lambda leaf: "float32")


@wrong(
    "leaf_summaries", cause="The result is still nested. It must be one flat dict, by dotted path."
)
def nested_summaries(params):
    return jax.tree.map(facts, params)


@wrong("leaf_summaries", cause=LAST_STEP)
def summaries_by_last_step(params):
    return {dotted(p[-1:]): facts(x) for p, x in jax.tree.leaves_with_path(params)}


@wrong(
    "leaf_summaries",
    cause="Very small numbers came out as 0, as they do when rounded. Keep all digits: a dying "
    "layer shows only there.",
)
def rounds_the_numbers(params):
    def rounded(fact):
        return lambda leaf: round(float(facts(leaf)[fact]), 6)

    return summaries(params, **{fact: rounded(fact) for fact in ("mean", "std", "max_abs")})


@wrong("leaf_summaries", says="Is a number rounded")
def rounds_the_deviation(params):
    return {name: facts(x) | {"std": round(float(x.std()), 4)} for name, x in named(params).items()}


@wrong("leaf_summaries", says="Those two large numbers cancel")
def deviation_by_moments(params):
    return {
        name: facts(x) | {"std": float(jnp.sqrt((x**2).mean() - x.mean() ** 2))}
        for name, x in named(params).items()
    }


@wrong("leaf_summaries", says="before any reshaping")
def shape_after_squeeze(params):
    return summaries(params, shape=lambda leaf: leaf.squeeze().shape)


@wrong("leaf_summaries", says="It is the plain name")
def dtype_by_repr(params):
    return summaries(params, dtype=lambda leaf: repr(leaf.dtype))


@wrong("leaf_summaries", says="signs included")
def mean_over_rows(params):
    return summaries(params, mean=lambda leaf: leaf.sum() / len(leaf))


@wrong("leaf_summaries", says="one deviation of all entries")
def deviation_of_rows(params):
    return summaries(params, std=lambda leaf: leaf.std(axis=-1).mean())


@wrong("leaf_summaries", says="not a norm")
def infinity_norm(params):
    return summaries(params, max_abs=lambda leaf: jnp.linalg.norm(leaf, jnp.inf))


@right("leaf_summaries")
def as_jax_scalars(params):
    return jax.tree.map(facts, named(params))


@right("leaf_summaries")
def in_numpy(params):
    summaries = {}
    for name, leaf in named(params).items():
        x = np.asarray(leaf, np.float64)
        numbers = {"mean": x.mean(), "std": x.std(), "max_abs": np.abs(x).max()}
        summaries[name] = {"shape": x.shape, "dtype": str(leaf.dtype), **numbers}
    return summaries


@wrong("counts_by_layer", cause="Each leaf overwrites the one before it. Add to the group's count.")
def keeps_the_last(params, depth):
    return {dotted(path[:depth]): leaf.size for path, leaf in jax.tree.leaves_with_path(params)}


@wrong("counts_by_layer", cause="This counts leaves. Add up `leaf.size`.")
def counts_leaves(params, depth):
    pairs = jax.tree.leaves_with_path(params)
    return collections.Counter(dotted(path[:depth]) for path, _ in pairs)


@wrong(
    "counts_by_layer",
    cause="A leaf was also counted in a group whose name only begins alike. Each leaf counts in "
    "exactly one group.",
)
def groups_by_prefix(params, depth):
    groups = {dotted(path[:depth]) for path, _ in jax.tree.leaves_with_path(params)}
    leaves = named(params).items()
    return {group: sum(x.size for name, x in leaves if name.startswith(group)) for group in groups}


@wrong("counts_by_layer", cause="This adds the lengths of the axes. Use `leaf.size`.")
def sums_the_shape(params, depth):
    counts = {}
    for path, leaf in jax.tree.leaves_with_path(params):
        name = dotted(path[:depth])
        counts[name] = counts.get(name, 0) + sum(leaf.shape)
    return counts


@wrong(
    "counts_by_layer", cause="`path[depth]` is one step. The first steps are a slice of the path."
)
def indexes_the_path(params, depth):
    counts = {}
    for path, leaf in jax.tree.leaves_with_path(params):
        name = dotted(path[depth])
        counts[name] = counts.get(name, 0) + leaf.size
    return counts


@wrong(
    "counts_by_layer",
    cause="A count is a float, as `np.prod(())` is for a scalar leaf. Use `leaf.size`.",
)
def multiplies_the_shape(params, depth):
    counts = {}
    for path, leaf in jax.tree.leaves_with_path(params):
        name = dotted(path[:depth])
        counts[name] = counts.get(name, 0) + np.prod(leaf.shape)
    return counts


@wrong(
    "counts_by_layer",
    cause="This cuts the text of the name. Slice the path, before you turn it into text.",
)
def cuts_the_text(params, depth):
    return tally(params, lambda path: dotted(path)[:depth])


@wrong(
    "counts_by_layer",
    cause="Each group's name has one step too many. `path[:depth]` has `depth` steps.",
)
def one_step_more(params, depth):
    return tally(params, lambda path: dotted(path[: depth + 1]))


@wrong(
    "counts_by_layer",
    cause="Each group's name has one step too few. `path[:depth]` has `depth` steps.",
)
def one_step_fewer(params, depth):
    return tally(params, lambda path: dotted(path[: depth - 1]))


@wrong(
    "counts_by_layer", cause="The groups always go by the first step. Use the first `depth` steps."
)
def first_step_always(params, depth):
    return tally(params, lambda path: dotted(path[:1]))


@wrong("counts_by_layer", cause="The groups go by the last steps of each path. Use the first ones.")
def last_steps(params, depth):
    return tally(params, lambda path: dotted(path[-depth:]))


@wrong("counts_by_layer", cause=BRACKETS)
def groups_in_brackets(params, depth):
    return tally(params, lambda path: keystr(path[:depth]))


@wrong("counts_by_layer", cause=NO_DOTS)
def groups_run_together(params, depth):
    return tally(params, lambda path: keystr(path[:depth], simple=True))


@wrong("counts_by_layer", cause="These are bytes. Count entries, with `leaf.size`.")
def counts_bytes(params, depth):
    return tally(params, lambda path: dotted(path[:depth]), lambda leaf: leaf.nbytes)


@wrong(
    "counts_by_layer",
    cause="`len(leaf)` counts the first axis only, and a scalar leaf has none. Use `leaf.size`.",
)
def counts_rows(params, depth):
    return tally(params, lambda path: dotted(path[:depth]), len)


@wrong(
    "counts_by_layer",
    cause="A leaf whose path is shorter than `depth` was left out. Such a path is used whole.",
)
def drops_short_paths(params, depth):
    counts = tally(params, lambda path: dotted(path[:depth]))
    return {name: count for name, count in counts.items() if name.count(".") == depth - 1}


@wrong(
    "counts_by_layer",
    cause="An array that appears twice was counted once. Each place in the tree is a leaf of "
    "its own.",
)
def counts_shared_arrays_once(params, depth):
    counts, seen = {}, set()
    for path, leaf in jax.tree.leaves_with_path(params):
        group = dotted(path[:depth])
        counts[group] = counts.get(group, 0) + leaf.size * (id(leaf) not in seen)
        seen.add(id(leaf))
    return counts


@wrong("counts_by_layer", says="a shorter one is not")
def pads_short_paths(params, depth):
    return tally(params, lambda path: dotted(path[:depth]) + "." * (depth - len(path)))


@wrong("counts_by_layer", says="Is the depth limited")
def two_steps_at_most(params, depth):
    return tally(params, lambda path: dotted(path[: min(depth, 2)]))


@wrong("counts_by_layer", says="split or edited")
def splits_at_slashes(params, depth):
    return tally(params, lambda path: ".".join(re.split("[./]", dotted(path))[:depth]))


@wrong("counts_by_layer", says="an integer leaf is not")
def counts_floats_only(params, depth):
    return tally(params, lambda p: dotted(p[:depth]), lambda x: x.size * (x.dtype.kind == "f"))


@right("counts_by_layer")
def splits_names(params, depth):
    counts = collections.defaultdict(int)
    for name, leaf in named(params).items():
        counts[".".join(name.split(".")[:depth])] += leaf.size
    return counts


@right("counts_by_layer")
def groups_neighbours(params, depth):
    groups = itertools.groupby(jax.tree.leaves_with_path(params), lambda pair: pair[0][:depth])
    return {dotted(path): sum(jnp.size(x) for _, x in pairs) for path, pairs in groups}


@wrong(
    "freeze_layer", cause="A longer name that only begins alike was frozen too. Match whole steps."
)
def by_bare_prefix(grads, name):
    return zero_where(lambda path: path.startswith(name), grads)


@wrong(
    "freeze_layer",
    cause="A container can be frozen, but a single leaf cannot. The name may also be the whole "
    "path of one leaf.",
)
def containers_only(grads, name):
    return zero_where(lambda path: path.startswith(name + "."), grads)


@wrong(
    "freeze_layer",
    cause="A place deeper in the tree, with the same steps, was frozen too. The name must match "
    "from the start of the path.",
)
def anywhere(grads, name):
    return zero_where(lambda path: f".{name}." in f".{path}.", grads)


@wrong("freeze_layer", cause="This is a flat dict. `jax.tree.map_with_path` keeps the structure.")
def freezes_into_a_dict(grads, name):
    return {
        dotted(path): jnp.zeros_like(leaf) if (dotted(path) + ".").startswith(name + ".") else leaf
        for path, leaf in jax.tree.leaves_with_path(grads)
    }


@wrong(
    "freeze_layer",
    cause="A single leaf can be frozen, but a container cannot. A container's name covers all "
    "leaves below it.",
)
def leaves_only(grads, name):
    return zero_where(lambda path: path == name, grads)


@wrong(
    "freeze_layer",
    cause="Only a name of one step works. `name` may have several, so compare it with as many "
    "steps of the path.",
)
def top_level_only(grads, name):
    return zero_where(lambda path: path.split(".")[0] == name, grads)


@wrong(
    "freeze_layer",
    cause="Only the leaves directly in the container were frozen. It covers all leaves below it, "
    "at any depth.",
)
def children_only(grads, name):
    return zero_where(lambda path: name in (path, path.rpartition(".")[0]), grads)


@wrong(
    "freeze_layer",
    cause="Nothing is frozen, whatever the name. Check that you compare `name` with a *dotted* "
    "path, put in zeros (`stop_gradient` changes no value), and return the new tree.",
)
def compares_with_brackets(grads, name):
    return jax.tree.map_with_path(
        lambda p, x: jnp.zeros_like(x) if keystr(p).startswith(name) else x, grads
    )


@wrong(
    "freeze_layer",
    cause="The other leaves were frozen, and the named ones kept. Turn the condition round.",
)
def freezes_the_rest(grads, name):
    return zero_where(lambda path: not f"{path}.".startswith(f"{name}."), grads)


@wrong("freeze_layer", cause=SCALAR_ZERO)
def frozen_as_a_float(grads, name):
    return freeze_with(lambda leaf: 0.0, grads, name)


@wrong("freeze_layer", cause=SCALAR_ZERO)
def frozen_as_an_integer(grads, name):
    return freeze_with(lambda leaf: 0, grads, name)


@wrong("freeze_layer", cause=SCALAR_ZERO)
def frozen_as_none(grads, name):
    return freeze_with(lambda leaf: None, grads, name)


@wrong("freeze_layer", cause="A frozen leaf lost its dtype. `jnp.zeros_like` keeps it.")
def frozen_in_float32(grads, name):
    return freeze_with(lambda leaf: jnp.zeros(leaf.shape), grads, name)


@wrong(
    "freeze_layer",
    cause="A frozen leaf holds NaN, since 0 times a NaN or an infinity is NaN. Use "
    "`jnp.zeros_like`.",
)
def multiplies_by_zero(grads, name):
    return freeze_with(lambda leaf: 0 * leaf, grads, name)


@wrong(
    "freeze_layer",
    cause="A NaN or an infinity was cleared from a leaf that is not frozen. Leave those leaves "
    "unchanged.",
)
def cleans_the_rest(grads, name):
    return freeze_with(jnp.zeros_like, grads, name, jnp.nan_to_num)


@wrong(
    "freeze_layer",
    cause="A dot in `name` matched another character, as it does in a regular expression. Compare "
    "plain strings, or lists of steps.",
)
def name_as_a_pattern(grads, name):
    return zero_where(lambda path: re.match(rf"{name}(\.|$)", path), grads)


@wrong("freeze_layer", says="A leaf outside `name`")
def ends_at_a_word(grads, name):
    return zero_where(lambda path: re.match(rf"{re.escape(name)}\b", path), grads)


@wrong(
    "freeze_layer",
    cause="A leaf is frozen when just some steps of its path match the name. Every step of the "
    "name must match.",
)
def any_step_matches(grads, name):
    steps = name.split(".")

    def f(p, x):
        mine = keystr(p, simple=True, separator=".").split(".")
        return jnp.zeros_like(x) if any(a == b for a, b in zip(mine, steps, strict=False)) else x

    return jax.tree.map_with_path(f, grads)


@wrong("freeze_layer", says="freezes too little")
def dict_keys_only(grads, name):
    def freeze(path, leaf):
        steps = [getattr(entry, "key", None) for entry in path[: name.count(".") + 1]]
        return jnp.zeros_like(leaf) if steps == name.split(".") else leaf

    return jax.tree.map_with_path(freeze, grads)


@right("freeze_layer")
def by_steps(grads, name):
    steps = name.split(".")
    return zero_where(lambda path: path.split(".")[: len(steps)] == steps, grads)


@right("freeze_layer")
@functools.partial(jax.jit, static_argnums=1)
def by_where(grads, name):
    def freeze(path, leaf):
        return jnp.where(dotted(path[: name.count(".") + 1]) == name, 0, leaf)

    return jax.tree.map_with_path(freeze, grads)


@wrong("load_state_dict", cause="The arrays were placed by position. Look each one up by its name.")
def by_position(template, stored):
    return jax.tree.unflatten(jax.tree.structure(template), map(jnp.asarray, stored.values()))


@wrong("load_state_dict", says="as with `name in stored`")
def trusts_the_names(template, stored):
    return jax.tree.map_with_path(lambda p, x: jnp.asarray(stored[dotted(p)], x.dtype), template)


@wrong("load_state_dict", says="as with `name in stored`")
def raises_key_errors(template, stored):
    return converted(template, checked(template, stored, error=KeyError))


@wrong("load_state_dict", says="as with `name in stored`")
def asserts_the_fit(template, stored):
    return converted(template, checked(template, stored, error=AssertionError))


@wrong("load_state_dict", says="Put the whole dotted path into the message")
def says_too_little(template, stored):
    if set(stored) != set(named(template)):
        raise ValueError("the names differ")
    return fill(template, stored)


@wrong(
    "load_state_dict",
    cause="This is still a flat dict. Put the arrays into the template's structure.",
)
def stays_flat(template, stored):
    wanted = named(template)
    if odd := set(wanted) ^ set(stored):
        raise ValueError(odd)
    for name in wanted:
        if wanted[name].shape != stored[name].shape:
            raise ValueError(name)
    return {name: jnp.asarray(stored[name], wanted[name].dtype) for name in wanted}


@wrong("load_state_dict", says="Write `raise`")
def returns_the_error(template, stored):
    wanted = named(template)
    if odd := set(wanted) ^ set(stored):
        return ValueError(odd)
    for name in wanted:
        if wanted[name].shape != stored[name].shape:
            return ValueError(name)
    return jax.tree.structure(template).unflatten(
        [jnp.asarray(stored[name], wanted[name].dtype) for name in wanted]
    )


@wrong(
    "load_state_dict",
    cause="The arrays kept their stored dtype. Convert each to its template leaf's dtype.",
)
def keeps_stored_dtypes(template, stored):
    return jax.tree.map(jnp.asarray, checked(template, stored))


@wrong(
    "load_state_dict",
    cause="Only NumPy arrays are converted. A stored JAX array needs the template's dtype too.",
)
def converts_numpy_only(template, stored):
    def convert(leaf, x):
        return x if isinstance(x, jax.Array) else jnp.asarray(x, leaf.dtype)

    return jax.tree.map(convert, template, checked(template, stored))


@wrong("load_state_dict", cause=OWN_VALUES)
def checks_and_loads_nothing(template, stored):
    checked(template, stored)
    return template


@wrong("load_state_dict", cause=SORTED_NAMES)
def loads_sorted_names(template, stored):
    leaves = [stored[name] for name in sorted(stored)]
    return converted(template, jax.tree.structure(checked(template, stored)).unflatten(leaves))


@wrong("load_state_dict", says="Convert each stored array with `jnp.asarray`")
def stays_in_numpy(template, stored):
    return jax.tree.map(lambda leaf, x: x.astype(leaf.dtype), template, checked(template, stored))


@wrong("load_state_dict", says="Build a new one")
def pops_the_names(template, stored):
    loaded = converted(template, checked(template, stored))
    stored.clear()
    return loaded


@wrong("load_state_dict", says="in another order was refused")
def compares_lists(template, stored):
    loaded = converted(template, checked(template, stored))
    if list(stored) != list(named(template)):
        raise ValueError(list(stored))
    return loaded


@wrong("load_state_dict", says="Another dtype is no reason")
def refuses_other_dtypes(template, stored):
    return converted(template, checked(template, stored, lambda x: (x.shape, x.dtype)))


@wrong("load_state_dict", says="missing from `stored` must be refused")
def keeps_missing_leaves(template, stored):
    return converted(template, checked(template, named(template) | stored))


@wrong("load_state_dict", says="An empty checkpoint")
def empty_means_fresh(template, stored):
    return converted(template, checked(template, stored or named(template)))


@wrong("load_state_dict", says="even with the same number of entries")
def compares_sizes(template, stored):
    return converted(template, checked(template, stored, np.size))


@wrong("load_state_dict", says="before any squeezing")
def compares_squeezed_shapes(template, stored):
    pairs, treedef = jax.tree.flatten_with_path(template)
    want = {keystr(p, simple=True, separator="."): a for p, a in pairs}
    for name in want.keys() ^ stored.keys():
        raise ValueError(f"{name} does not match")
    for name, a in want.items():
        if stored[name].squeeze().shape != a.squeeze().shape:
            raise ValueError(f"{name} has the wrong shape")
    return treedef.unflatten(
        [jnp.asarray(stored[n], a.dtype).reshape(a.shape) for n, a in want.items()]
    )


@wrong("load_state_dict", says="like a part of the template")
def knows_top_level_names(template, stored):
    tops = {name.split(".")[0] for name in named(template)}
    for name in stored:
        if name.split(".")[0] not in tops:
            raise ValueError(name)
    return fill(template, stored)


@wrong("load_state_dict", says="template lacks must be refused")
def ignores_extras(template, stored):
    return fill(template, stored)


@wrong(
    "load_state_dict",
    cause="A stored array was refused for its dtype. Only names and shapes must fit: convert "
    "the rest.",
)
def refuses_another_kind_of_dtype(template, stored):
    want = state_dict(template)
    for n in sorted(set(want) ^ set(stored)):
        raise ValueError(f"{n} is missing or unexpected")
    out = []
    for n, x in want.items():
        if stored[n].shape != x.shape or stored[n].dtype.kind != x.dtype.kind:
            raise ValueError(f"{n} has the wrong shape")
        out.append(jnp.asarray(stored[n], dtype=x.dtype))
    return jax.tree.structure(template).unflatten(out)


@wrong("load_state_dict", says="a fitting checkpoint for a tree")
def wants_none_too(template, stored):
    for path, _ in jax.tree.leaves_with_path(template, lambda node: node is None):
        if dotted(path) not in stored:
            raise ValueError(dotted(path))
    return converted(template, checked(template, stored))


@right("load_state_dict")
def checks_names_first(template, stored):
    if odd := set(stored) ^ set(named(template)):
        raise ValueError("not on both sides: " + ", ".join(odd))
    return fill(template, stored)


@right("load_state_dict")
def checks_extras_last(model, checkpoint):
    loaded = fill(model, checkpoint)
    for name in checkpoint:
        if name not in named(model):
            raise ValueError(f"unexpected {name!r}")
    return loaded


@wrong(
    "RunState",
    cause="JAX does not know this class. Register the class with "
    "`@jax.tree_util.register_dataclass`, above the decorator that is there.",
)
@dataclasses.dataclass
class Unregistered:
    params: dict
    step: int
    lr: float
    heads: int


@wrong(
    "RunState",
    cause="A field that decides a shape must be static. Mark it with "
    '`dataclasses.field(metadata={"static": True})`, with exactly that key.',
)
@jax.tree_util.register_dataclass
@dataclasses.dataclass
class NothingStatic:
    params: dict
    step: int
    lr: float
    heads: int


@wrong("RunState", cause="Arrays must never be static. Leave `params` as an ordinary field.")
@jax.tree_util.register_dataclass
@dataclasses.dataclass
class StaticParams:
    params: dict = dataclasses.field(metadata={"static": True})
    step: int
    lr: float
    heads: int = dataclasses.field(metadata={"static": True})


@wrong(
    "RunState",
    cause="`step` and `lr` change places when JAX rebuilds the state. Unflatten the children in "
    "the order in which you flatten them.",
)
@jax.tree_util.register_pytree_node_class
@dataclasses.dataclass
class MixedUpChildren:
    params: dict
    step: int
    lr: float
    heads: int

    def tree_flatten(self):
        return (self.params, self.lr, self.step), self.heads

    @classmethod
    def tree_unflatten(cls, heads, children):
        return cls(*children, heads)


@wrong("RunState", says="`__post_init__` met a tracer")
@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class ConvertsItsRate:
    params: dict
    step: int
    lr: float
    heads: int = dataclasses.field(metadata={"static": True})

    def __post_init__(self):
        object.__setattr__(self, "lr", float(self.lr))


@wrong("RunState", says="Put `@dataclasses.dataclass` above")
class NamedFields(collections.namedtuple("Fields", "params step lr heads")):
    pass


@wrong("RunState", says="in the order in which they stand")
@jax.tree_util.register_dataclass
@dataclasses.dataclass
class RateBeforeStep:
    params: dict
    lr: float
    step: int
    heads: int = dataclasses.field(metadata={"static": True})


@wrong("RunState", says="each value of a static argument or field")
@jax.tree_util.register_dataclass
@dataclasses.dataclass
class StaticStep:
    params: dict
    step: int = dataclasses.field(metadata={"static": True})
    lr: float
    heads: int = dataclasses.field(metadata={"static": True})


@wrong("RunState", says="each value of a static argument or field")
@jax.tree_util.register_dataclass
@dataclasses.dataclass
class StaticRate:
    params: dict
    step: int
    lr: float = dataclasses.field(metadata={"static": True})
    heads: int = dataclasses.field(metadata={"static": True})


@right("RunState")
@functools.partial(
    jax.tree_util.register_dataclass, data_fields=["lr", "params", "step"], meta_fields=["heads"]
)
@dataclasses.dataclass
class ListedFields:
    params: dict
    step: int = 0
    lr: float = 0.1
    heads: int = 1


@right("RunState")
@jax.tree_util.register_pytree_node_class
@dataclasses.dataclass
class OwnFlatten:
    params: dict
    step: int
    lr: float
    heads: int

    def tree_flatten(self):
        return (self.params, self.step, self.lr), self.heads

    @classmethod
    def tree_unflatten(cls, heads, children):
        return cls(*children, heads)

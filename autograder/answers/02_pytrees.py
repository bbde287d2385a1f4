"""Known wrong and right answers to the pytrees assignment."""

import functools
import math
import operator
import warnings

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from jaxcourse.authoring.marks import right, wrong

FLOAT_COUNT = "The count is right, but it is a float. Keep to integers."
NUMBER_AS_TREE = (
    "`jax.tree.map` takes each of its further arguments for a tree like the first. If you passed "
    "a single number there, use it inside the mapped function instead."
)
UNCHANGED = (
    "Nothing changed. Neither `jax.tree.map` nor `*=` on a leaf changes its input: return the new "
    "tree that the map gives."
)
ONE_LEVEL = (
    "A container inside the tree was taken for a leaf. Leaves can lie at any depth, in any "
    "container, and `jax.tree.map` reaches them all."
)
STRUCTURE_LOST = (
    "These are the right leaves, but in a flat list, so the structure is lost. `jax.tree.map` "
    "keeps it."
)
PLAIN_TUPLE = (
    "A named tuple came back as a plain tuple, so the structure changed. `jax.tree.map` rebuilds "
    "every container as it was."
)
NAMED_TUPLE_FIELDS = (
    "A named tuple was rebuilt like a plain tuple, but its class takes one argument for each "
    "field. `jax.tree.map` rebuilds every container for you."
)
ONE_AXIS = (
    "This looks like a norm along one axis. A leaf's norm covers all of its entries: give no "
    "`axis`, and use `jnp.sum`, since Python's `sum` adds along the first only."
)
SPECTRAL = "For a matrix, `ord=2` means its largest singular value. Leave `ord` out."
L1_NORM = (
    "This is the sum of the absolute values, the L1 norm. Square the entries, add them up, and "
    "take the root last."
)
NO_ROOT = "This is the sum of the squares. The norm is its square root."
MEAN_SQUARE = "This takes the mean of the squares. The norm takes their sum."
SQUARED_SUM = "This squares the sum. Square each entry first, then add them up."
ANY_RANK = (
    "This works for matrices only. A leaf can have any number of axes, or none, so give no `axis` "
    "and no `ord`."
)
ZERO_BY_ZERO = "The norm of zeros came out as NaN, as 0 / 0 does. It is 0, and needs no division."
ONE_LEAF = (
    "Only one leaf counted. Add every leaf's sum of squares to the total, and return after the "
    "loop."
)
STEP_ALONE = "This is the step alone. Return the parameters after the step."
ONE_BIG_TREE = (
    "The list was mapped as one big tree. Pass each tree as an argument of its own, with a star."
)
TOO_LARGE = (
    "Very large entries were taken for not finite. Their sum or norm may overflow, and any fixed "
    "limit is too low. Test the entries themselves, with `jnp.isfinite`."
)
SEVERAL_FLAGS = "These are several flags. Combine them into one, with `jnp.all`."
ADDED_CONSTANT = (
    "The result is a little too short, as when a constant is added to the norm. There are other "
    "ways to avoid dividing by zero, such as a floor of `max_norm` under the norm."
)
WRONG_LEAF_CAST = (
    "The integer leaf was converted, and the float leaf was not. Is the condition the wrong way "
    "round? `jnp.where` has this effect too, since it gives its two choices one dtype: choose "
    "with a plain `if`."
)
GIVEN_DTYPE = "The floats always get the same type. Convert them to the given `dtype`."
MORE_LEAVES = (
    "Tuples, lists and dicts are nodes, so this tree has more leaves than the input. A "
    "`jax.ShapeDtypeStruct` is one leaf."
)
LIST_AS_SHAPE = (
    "A list was taken for a shape. Only tuples are shapes: lists, dicts and None stay as they are."
)
LIKE_THE_TUPLE = "These zeros are shaped like the tuple itself. The tuple says what shape to make."
CARET = "In Python, `^` is not a power. Write `width**2`."
FOUR_MATRICES = "Attention has four matrices of D² entries: query, key, value and out."
ROUNDED = (
    "The last digits are off, as when the count passes through a float. Use Python's integers "
    "throughout."
)


def length_of(tree):
    return jnp.linalg.norm(ravel_pytree(tree)[0])


def by_hand(f, tree, *rest, containers=(list, tuple), rebuild=None):
    """A walk written by hand, which knows dicts, None and `containers`."""
    walk = functools.partial(by_hand, f, containers=containers, rebuild=rebuild)
    if isinstance(tree, dict):
        return {name: walk(tree[name], *(other[name] for other in rest)) for name in tree}
    if isinstance(tree, containers):
        plain = list if isinstance(tree, list) else tuple
        return (type(tree) if rebuild == "by type" else plain)(map(walk, tree, *rest))
    return None if tree is None else f(tree, *rest)


def none_as_zero(f, *trees):
    def visit(*leaves):
        return 0.0 if leaves[0] is None else f(*leaves)

    return jax.tree.map(visit, *trees, is_leaf=lambda node: node is None)


def entries_of(tree):
    return jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(tree)])


def times(tree, factor):
    return jax.tree.map(lambda leaf: leaf * factor, tree)


def cast_if(test, tree, dtype):
    return jax.tree.map(lambda leaf: leaf.astype(dtype) if test(leaf) else leaf, tree)


def is_float(leaf):
    return jnp.issubdtype(leaf.dtype, jnp.floating)


def is_shape(node):
    return isinstance(node, tuple)


@wrong("count_params", cause="This is the number of leaves. Count the entries inside each leaf.")
def counts_leaves(params):
    return len(jax.tree.leaves(params))


@wrong(
    "count_params", cause="`len(leaf)` is the length of the first axis only. Count along all axes."
)
def counts_rows(params):
    return sum(len(leaf) for leaf in jax.tree.leaves(params))


@wrong(
    "count_params",
    cause="The tree has more levels, or more kinds of node, than your code visits. "
    "`jax.tree.leaves` visits them all, and skips None.",
)
def counts_the_top_level(params):
    return sum(leaf.size for leaf in params.values())


@wrong(
    "count_params",
    cause="With a scalar leaf, the count becomes a float: the product of the empty shape `()` is "
    "the float 1.0 in NumPy. `leaf.size` is an integer for every rank.",
)
def multiplies_shapes_in_numpy(params):
    return sum(np.prod(leaf.shape) for leaf in jax.tree.leaves(params))


@wrong(
    "count_params",
    cause="Tuples and named tuples are containers too. `jax.tree.leaves` knows every container.",
)
def forgets_tuples(params):
    def count(node):
        if isinstance(node, dict):
            return sum(map(count, node.values()))
        if isinstance(node, list):
            return sum(map(count, node))
        return 0 if node is None else node.size

    return count(params)


@wrong(
    "count_params",
    cause="An array's `size` and `shape` are attributes, so they take no parentheses.",
)
def calls_the_size(params):
    return sum(leaf.size() for leaf in jax.tree.leaves(params))


@wrong("count_params", cause="This adds the lengths of the axes. A 2 by 3 matrix has 6 entries.")
def adds_axis_lengths(params):
    return sum(sum(leaf.shape) for leaf in jax.tree.leaves(params))


@wrong("count_params", cause="This adds up the values. The count depends on the shapes alone.")
def adds_the_values(params):
    return sum(leaf.sum() for leaf in jax.tree.leaves(params))


@wrong("count_params", cause=FLOAT_COUNT)
def counts_in_floats(params):
    return sum(jnp.ones_like(leaf).sum() for leaf in jax.tree.leaves(params))


@wrong("count_params", cause="These are the counts leaf by leaf. Add them up.")
def counts_by_leaf(params):
    return jax.tree.map(jnp.size, params)


@wrong("count_params", cause="None holds no entries, but it was counted as one.")
def counts_none(params):
    return sum(np.size(x) for x in jax.tree.leaves(params, is_leaf=lambda x: x is None))


@wrong("count_params", cause="This is the number of bytes. Count entries, with `.size`.")
def counts_bytes(params):
    return sum(leaf.nbytes for leaf in jax.tree.leaves(params))


@wrong(
    "count_params",
    cause="Entries that are 0 were left out. Every entry counts, whatever its value.",
)
def counts_nonzero(params):
    return sum(jnp.count_nonzero(leaf) for leaf in jax.tree.leaves(params))


@wrong(
    "count_params",
    cause="An empty array was counted as one entry. It has none, and `.size` says so.",
)
def counts_at_least_one(params):
    return sum(max(leaf.size, 1) for leaf in jax.tree.leaves(params))


@wrong("count_params", cause="A scalar leaf was left out. It has one entry, and `.size` says so.")
def skips_scalars(params):
    return sum(leaf.size for leaf in jax.tree.leaves(params) if leaf.ndim)


@wrong(
    "count_params",
    cause="Only two axes of a leaf were counted. A leaf can have any number, and `.size` covers "
    "them all.",
)
def counts_two_axes(params):
    return sum(math.prod(leaf.shape[:2]) for leaf in jax.tree.leaves(params))


@wrong(
    "count_params",
    cause="This reads a second axis, which a vector does not have. `.size` counts the entries of "
    "any rank.",
)
def rows_times_columns(params):
    return sum(x.shape[0] * x.shape[1] for x in jax.tree.leaves(params))


@wrong("count_params", cause="Leaves that are not floats were left out. Every leaf counts.")
def counts_floats_only(params):
    return sum(leaf.size for leaf in jax.tree.leaves(params) if is_float(leaf))


@wrong(
    "count_params",
    cause="An array that appears twice was counted once. Each place in the tree is a leaf of its "
    "own.",
)
def counts_each_array_once(params):
    return sum({id(x): x.size for x in jax.tree.leaves(params)}.values())


@wrong("count_params", says="depend on a leaf's values, bytes or rank")
def bytes_by_four(params):
    return sum(leaf.nbytes for leaf in jax.tree.leaves(params)) // 4


@right("count_params")
def reduces_sizes(tree):
    return jax.tree.reduce(operator.add, jax.tree.map(jnp.size, tree))


@right("count_params")
@jax.jit
def counts_under_jit(params):
    return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(params))


@wrong("scale_tree", cause=NUMBER_AS_TREE)
def maps_over_the_factor(tree, factor):
    return jax.tree.map(lambda leaf, by: leaf * by, tree, factor)


@wrong("scale_tree", cause=UNCHANGED)
def drops_the_mapped_tree(tree, factor):
    jax.tree.map(lambda leaf: leaf * factor, tree)
    return tree


@wrong("scale_tree", cause=ONE_LEVEL)
def scales_one_level(tree, factor):
    return {name: leaf * factor for name, leaf in tree.items()}


@wrong("scale_tree", cause=ONE_LEVEL)
def scales_dicts_only(tree, factor):
    return by_hand(lambda leaf: leaf * factor, tree, containers=())


@wrong("scale_tree", cause=STRUCTURE_LOST)
def lists_scaled_leaves(tree, factor):
    return [leaf * factor for leaf in jax.tree.leaves(tree)]


@wrong("scale_tree", cause="This adds `factor` to each leaf. Multiply by it.")
def adds_the_factor(tree, factor):
    return jax.tree.map(lambda leaf: leaf + factor, tree)


@wrong("scale_tree", cause="This divides each leaf by `factor`. Multiply by it.")
def divides_by_the_factor(tree, factor):
    return jax.tree.map(lambda leaf: leaf / factor, tree)


@wrong(
    "scale_tree",
    cause="This multiplies by `1 - factor`, as weight decay does. Multiply by `factor` itself.",
)
def decays_by_the_factor(tree, factor):
    return times(tree, 1 - factor)


@wrong(
    "scale_tree",
    cause="Only the matrix was scaled. Every leaf is multiplied, whatever its rank or name.",
)
def scales_matrices(tree, factor):
    return jax.tree.map(lambda leaf: leaf * factor if leaf.ndim > 1 else leaf, tree)


@wrong(
    "scale_tree", cause="A scalar leaf was not scaled. Every leaf is multiplied, whatever its rank."
)
def spares_scalars(tree, factor):
    return jax.tree.map(lambda leaf: leaf * factor if leaf.ndim else leaf, tree)


@wrong("scale_tree", cause="The sign of a negative factor was lost. Multiply by `factor` as it is.")
def scales_by_the_size(tree, factor):
    return times(tree, abs(factor))


@wrong("scale_tree", cause=PLAIN_TUPLE)
def scales_by_hand(tree, factor):
    return by_hand(lambda leaf: leaf * factor, tree)


@wrong("scale_tree", cause=NAMED_TUPLE_FIELDS)
def scales_by_type(tree, factor):
    return by_hand(lambda leaf: leaf * factor, tree, rebuild="by type")


@wrong("scale_tree", says="Build a new one")
def scales_in_place(tree, factor):
    for name in tree:
        tree[name] *= factor
    return tree


@wrong("scale_tree", says="comes back with another structure")
def scales_none_too(tree, factor):
    return none_as_zero(lambda leaf: leaf * factor, tree)


@wrong("scale_tree", says="and a negative one is not")
def factor_at_least_zero(tree, factor):
    return times(tree, jnp.maximum(factor, 0))


@wrong("scale_tree", says="a negative one or 0 is not")
def zero_means_one(tree, factor):
    return times(tree, jnp.where(factor == 0, 1, factor))


@right("scale_tree")
def scales_flat_leaves(tree, factor):
    leaves, structure = jax.tree.flatten(tree)
    return structure.unflatten([factor * leaf for leaf in leaves])


@right("scale_tree")
def scales_and_talks(tree, factor):
    print("scaling by", factor)
    warnings.warn("this is only a draft", stacklevel=1)
    return jax.tree_util.tree_map(functools.partial(jnp.multiply, factor), tree)


@wrong("leaf_l2_norms", cause=ONE_AXIS)
def norms_of_rows(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, axis=-1), params)


@wrong("leaf_l2_norms", cause=ONE_AXIS)
def sums_with_python(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(sum(leaf**2)), params)


@wrong("leaf_l2_norms", cause=SPECTRAL)
def spectral_norms(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, ord=2), params)


@wrong("leaf_l2_norms", cause=NO_ROOT)
def squared_norms(params):
    return jax.tree.map(lambda leaf: jnp.sum(leaf**2), params)


@wrong("leaf_l2_norms", cause=L1_NORM)
def l1_norms(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(leaf**2).sum(), params)


@wrong("leaf_l2_norms", cause=MEAN_SQUARE)
def root_mean_squares(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(jnp.mean(leaf**2)), params)


@wrong("leaf_l2_norms", cause=SQUARED_SUM)
def squares_the_sums(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(jnp.sum(leaf) ** 2), params)


@wrong("leaf_l2_norms", cause=STRUCTURE_LOST)
def lists_norms(params):
    return [jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(params)]


@wrong("leaf_l2_norms", cause="This is one norm for the whole tree. Give each leaf its own.")
def one_norm_for_all(params):
    return length_of(params)


@wrong(
    "leaf_l2_norms",
    cause="The leaf still has all its axes. Add up its squares into one scalar, with no "
    "`keepdims`.",
)
def never_adds_up(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(leaf**2), params)


@wrong(
    "leaf_l2_norms",
    cause="Each norm has axes of length 1. Leave `keepdims` out, so that it is a scalar.",
)
def keeps_the_axes(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, keepdims=True), params)


@wrong(
    "leaf_l2_norms",
    cause="This adds up the norms of the rows. Take one root, of the sum of all squares.",
)
def adds_row_norms(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, axis=-1).sum(), params)


@wrong("leaf_l2_norms", cause=ANY_RANK)
def frobenius_norms(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, "fro"), params)


@wrong("leaf_l2_norms", cause=ANY_RANK)
def norms_along_axis_one(params):
    return jax.tree.map(lambda leaf: jnp.linalg.norm(leaf, axis=1), params)


@wrong("leaf_l2_norms", cause=ONE_LEVEL)
def norms_of_one_level(params):
    return {name: jnp.sqrt(jnp.sum(leaf**2)) for name, leaf in params.items()}


@wrong("leaf_l2_norms", cause=PLAIN_TUPLE)
def norms_by_hand(params):
    return by_hand(jnp.linalg.norm, params)


@wrong("leaf_l2_norms", cause=ZERO_BY_ZERO)
def rescales_each_leaf(params):
    return jax.tree.map(lambda x: abs(x).max() * jnp.linalg.norm(x / abs(x).max()), params)


@wrong("leaf_l2_norms", says="Add no small constant")
def norms_with_a_constant(params):
    return jax.tree.map(lambda leaf: jnp.sqrt(jnp.sum(leaf**2) + 1e-8), params)


@wrong("leaf_l2_norms", says="Use `jnp`, not `np`")
def norms_in_numpy(params):
    return jax.tree.map(lambda leaf: np.linalg.norm(leaf), params)


@wrong("leaf_l2_norms", says="comes back with another structure")
def norm_for_none(params):
    return none_as_zero(jnp.linalg.norm, params)


@wrong("leaf_l2_norms", says="Only the scalar leaf is wrong")
def keeps_scalars(params):
    return jax.tree.map(lambda x: jnp.linalg.norm(x) if x.ndim else x, params)


@wrong("leaf_l2_norms", says="three axes is not")
def last_two_axes(params):
    return jax.tree.map(lambda x: jnp.linalg.norm(jnp.atleast_2d(x), axis=(-2, -1)), params)


@wrong(
    "leaf_l2_norms",
    cause="For a matrix, `x.T @ x` also multiplies different columns with each other. Square "
    "entry by entry.",
)
def sums_the_gram_matrix(params):
    return jax.tree.map(lambda x: jnp.sqrt(jnp.sum(jnp.dot(x.T, x))), params)


@wrong("leaf_l2_norms", says="three axes raises an error")
def norms_as_matrices(params):
    return jax.tree.map(lambda x: jnp.linalg.norm(x.reshape(len(x), -1)), params)


@right("leaf_l2_norms")
def library_norms(params):
    return jax.tree.map(jnp.linalg.norm, params)


@right("leaf_l2_norms")
@jax.jit
def norms_by_dot_product(tree):
    return jax.tree.map(lambda leaf: jnp.vdot(leaf, leaf) ** 0.5, tree)


@wrong(
    "global_norm",
    cause="This adds the leaves' norms. Add their sums of squares, and take one root at the end.",
)
def adds_norms(tree):
    return sum(jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(tree))


@wrong("global_norm", cause=NO_ROOT)
def forgets_the_root(tree):
    return sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(tree))


@wrong("global_norm", cause=ONE_LEAF)
def overwrites_the_total(tree):
    for leaf in jax.tree.leaves(tree):
        total = jnp.sum(leaf**2)
    return jnp.sqrt(total)


@wrong("global_norm", cause=ONE_LEAF)
def first_leaf_only(tree):
    return jnp.linalg.norm(jax.tree.leaves(tree)[0])


@wrong(
    "global_norm",
    cause="Leaves of different shapes cannot be joined as they are. Flatten each with `.ravel()` "
    "first, or reduce each to one number.",
)
def joins_unflattened_leaves(tree):
    return jnp.linalg.norm(jnp.concatenate(jax.tree.leaves(tree)))


@wrong(
    "global_norm",
    cause="This is the root of the sum of the leaves' norms. Square each norm before you add.",
)
def root_of_norms(tree):
    return jnp.sqrt(sum(jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(tree)))


@wrong("global_norm", cause=SPECTRAL)
def joins_spectral_norms(tree):
    return jnp.sqrt(sum(jnp.linalg.norm(x, 2) ** 2 for x in jax.tree.leaves(tree)))


@wrong("global_norm", cause="The result is still a tree. Combine the leaves into one number.")
def tree_of_norms(tree):
    return jax.tree.map(jnp.linalg.norm, tree)


@wrong("global_norm", cause=MEAN_SQUARE)
def mean_of_all_squares(tree):
    return jnp.sqrt(jnp.mean(entries_of(tree) ** 2))


@wrong("global_norm", cause=MEAN_SQUARE)
def mean_in_each_leaf(tree):
    return jnp.sqrt(sum(jnp.mean(leaf**2) for leaf in jax.tree.leaves(tree)))


@wrong("global_norm", cause=SQUARED_SUM)
def squares_each_sum(tree):
    return jnp.sqrt(sum(jnp.sum(leaf) ** 2 for leaf in jax.tree.leaves(tree)))


@wrong("global_norm", cause=L1_NORM)
def adds_absolute_values(tree):
    return jnp.abs(entries_of(tree)).sum()


@wrong(
    "global_norm",
    cause="The first leaf is not reduced to its sum of squares. `jax.tree.reduce` starts from "
    "that leaf itself, unless you give it a starting value such as 0.",
)
def reduces_from_a_leaf(tree):
    return jnp.sqrt(jax.tree.reduce(lambda total, x: total + jnp.sum(x**2), tree))


@wrong(
    "global_norm",
    cause="Leaves were added entry by entry, by broadcasting, so some entries count several "
    "times. Reduce each leaf to one number first.",
)
def adds_leaves_first(tree):
    return jnp.sqrt(jnp.sum(sum(leaf**2 for leaf in jax.tree.leaves(tree))))


@wrong(
    "global_norm",
    cause="A scalar leaf was left out. Every entry of every leaf counts, whatever the leaf's rank.",
)
def norm_without_scalars(tree):
    return length_of([leaf for leaf in jax.tree.leaves(tree) if leaf.ndim])


@wrong(
    "global_norm",
    cause="A container inside the tree was taken for a leaf. `jax.tree.leaves` finds the leaves "
    "at any depth.",
)
def norm_of_one_level(tree):
    return jnp.sqrt(sum(jnp.sum(leaf**2) for leaf in tree.values()))


@wrong("global_norm", cause=ZERO_BY_ZERO)
def rescales_the_tree(tree):
    largest = jnp.abs(entries_of(tree)).max()
    return largest * jnp.linalg.norm(entries_of(tree) / largest)


@wrong("global_norm", says="Add no small constant")
def norm_with_a_constant(tree):
    return length_of(tree) + 1e-6


@wrong("global_norm", says="Keep values as JAX arrays")
def takes_the_root_in_python(tree):
    return math.sqrt(sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(tree)))


@wrong(
    "global_norm",
    cause="The first leaf is added without being squared. With no starting value, `reduce` "
    "starts from the first leaf as it is. Start from 0.",
)
def reduces_from_a_plain_sum(tree):
    return jnp.sqrt(jax.tree.reduce(lambda total, x: jnp.sum(total) + jnp.sum(x**2), tree))


@wrong("global_norm", says="how leaves are combined")
def mean_of_leaf_norms(tree):
    return jnp.array([jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(tree)]).mean()


@wrong(
    "global_norm",
    cause="The first leaf's norm is added without being squared. With no starting value, "
    "`reduce` starts from the first leaf as it is. Start from 0.",
)
def reduces_from_a_norm(tree):
    norms = jax.tree.map(jnp.linalg.norm, tree)
    return jnp.sqrt(jax.tree.reduce(lambda total, norm: total + norm**2, norms))


@wrong("global_norm", says="three axes raises an error")
def norm_of_matrices(tree):
    return length_of([leaf.reshape(len(leaf), -1) for leaf in jax.tree.leaves(tree)])


@wrong("global_norm", says="a leaf with three axes is not")
def scalars_not_squared(tree):
    return jnp.sqrt(sum(jnp.sum(x**2) if x.ndim else x for x in jax.tree.leaves(tree)))


@wrong("global_norm", says="squared or rooted again")
def squares_the_total_again(tree):
    return jnp.sqrt(jax.tree.reduce(lambda a, b: jnp.sum(a**2) + jnp.sum(b**2), tree))


@wrong("global_norm", says="was counted once")
def each_array_once(tree):
    return length_of(list({id(leaf): leaf for leaf in jax.tree.leaves(tree)}.values()))


@right("global_norm")
def norm_of_one_vector(tree):
    return length_of(tree)


@right("global_norm")
def norm_of_norms(tree):
    return jnp.linalg.norm(jnp.array(jax.tree.leaves(leaf_l2_norms(tree))))


@wrong("sgd_step", cause="This steps along the gradient, which raises the loss. Subtract the step.")
def climbs(params, grads, lr):
    return jax.tree.map(lambda p, g: p + lr * g, params, grads)


@wrong(
    "sgd_step",
    cause="Parameters and gradients have changed places. The mapped function gets its arguments "
    "in the order of the trees.",
)
def swaps_the_trees(params, grads, lr):
    return jax.tree.map(lambda p, g: p - lr * g, grads, params)


@wrong(
    "sgd_step",
    cause="The leaves of two dicts were paired by their order. Pair them by key, as "
    "`jax.tree.map` does.",
)
def pairs_by_order(params, grads, lr):
    return {name: p - lr * g for (name, p), g in zip(params.items(), grads.values(), strict=True)}


@wrong("sgd_step", cause=NUMBER_AS_TREE)
def maps_over_the_rate(params, grads, lr):
    return jax.tree.map(lambda p, g, rate: p - rate * g, params, grads, lr)


@wrong("sgd_step", cause="The step is not scaled by `lr`.")
def ignores_the_rate(params, grads, lr):
    return jax.tree.map(jnp.subtract, params, grads)


@wrong("sgd_step", cause=STEP_ALONE)
def step_downhill(params, grads, lr):
    return times(grads, -lr)


@wrong("sgd_step", cause=STEP_ALONE)
def step_uphill(params, grads, lr):
    return times(grads, lr)


@wrong(
    "sgd_step",
    cause="Nothing changed. Neither `jax.tree.map` nor `-=` on a leaf changes its input: return "
    "the new tree that the map gives.",
)
def drops_the_step(params, grads, lr):
    return params


@wrong(
    "sgd_step", cause="`lr` multiplies the parameters too. Only the gradient is multiplied by it."
)
def scales_the_difference(params, grads, lr):
    return jax.tree.map(lambda p, g: (p - g) * lr, params, grads)


@wrong(
    "sgd_step",
    cause="This subtracts the parameters from the step. Subtract the step from the parameters.",
)
def subtracts_backwards(params, grads, lr):
    return jax.tree.map(lambda p, g: lr * g - p, params, grads)


@wrong("sgd_step", cause=STRUCTURE_LOST)
def lists_new_leaves(params, grads, lr):
    return jax.tree.leaves(jax.tree.map(lambda p, g: p - lr * g, params, grads))


@wrong("sgd_step", cause=ONE_LEVEL)
def steps_one_level(params, grads, lr):
    return {name: params[name] - lr * grads[name] for name in params}


@wrong("sgd_step", cause=PLAIN_TUPLE)
def steps_by_hand(params, grads, lr):
    return by_hand(lambda p, g: p - lr * g, params, grads)


@wrong("sgd_step", cause=NAMED_TUPLE_FIELDS)
def steps_by_type(params, grads, lr):
    return by_hand(lambda p, g: p - lr * g, params, grads, rebuild="by type")


@wrong(
    "sgd_step",
    cause="The two trees were passed as one pair. Give `jax.tree.map` each tree as an argument of "
    "its own.",
)
def maps_over_a_pair(params, grads, lr):
    return jax.tree.map(lambda p, g: p - lr * g, (params, grads))


@wrong("sgd_step", says="Build a new one")
def steps_in_place(params, grads, lr):
    for name in params:
        params[name] -= lr * grads[name]
    return params


@wrong("sgd_step", says="comes back with another structure")
def steps_none_too(params, grads, lr):
    return none_as_zero(lambda p, g: p - lr * g, params, grads)


@wrong(
    "sgd_step",
    cause="The right values stand under the wrong keys. `jax.tree.map` sorts a dict's keys, so "
    "return its result as it is.",
)
def zips_keys_with_sorted_values(params, grads, lr):
    new = jax.tree.map(lambda p, g: p - lr * g, params, grads)
    return dict(zip(params, new.values(), strict=False)) if isinstance(params, dict) else new


@wrong("sgd_step", says="Is something clipped")
def clips_the_gradients(params, grads, lr):
    return jax.tree.map(lambda p, g: p - lr * jnp.clip(g, -100, 100), params, grads)


@right("sgd_step")
def adds_scaled_gradients(params, grads, lr):
    return jax.tree.map(jnp.add, params, scale_tree(grads, -lr))


@right("sgd_step")
@jax.jit
def steps_flat_leaves(weights, slopes, rate):
    leaves, structure = jax.tree.flatten(weights)
    pairs = zip(leaves, jax.tree.leaves(slopes), strict=True)
    return structure.unflatten([p - rate * g for p, g in pairs])


@wrong(
    "average_trees",
    cause="This also averages the entries inside a leaf. Average across the trees only: along the "
    "axis on which you stack them.",
)
def averages_everything(trees):
    return jax.tree.map(lambda *leaves: jnp.mean(jnp.stack(leaves)), *trees)


@wrong("average_trees", cause=ONE_BIG_TREE)
def maps_over_the_list(trees):
    return jax.tree.map(jnp.mean, trees)


@wrong("average_trees", cause=ONE_BIG_TREE)
def maps_with_no_star(trees):
    return jax.tree.map(lambda *leaves: sum(leaves) / len(leaves), trees)


@wrong("average_trees", cause=ONE_BIG_TREE)
def maps_along_axis_zero(trees):
    return jax.tree.map(lambda leaf: jnp.mean(leaf, axis=0), trees)


@wrong(
    "average_trees",
    cause="The later trees get more weight, as when trees are averaged two at a time, or a running "
    "mean divides by too small a count. Add all, then divide once.",
)
def averages_in_pairs(trees):
    return functools.reduce(lambda a, b: jax.tree.map(lambda x, y: (x + y) / 2, a, b), trees)


@wrong(
    "average_trees",
    cause="The other trees were passed as one list, which `jax.tree.map` takes for a single tree "
    "of another structure. Spread the list with a star, so that each tree is an argument.",
)
def rest_as_one_list(trees):
    return jax.tree.map(lambda first, rest: (first + sum(rest)) / len(trees), trees[0], trees[1:])


@wrong("average_trees", cause="This is the sum. Divide by the number of trees.")
def adds_the_trees(trees):
    return jax.tree.map(lambda *leaves: sum(leaves), *trees)


@wrong("average_trees", cause="Only the first two trees counted. The list may hold any number.")
def first_two_only(trees):
    return jax.tree.map(lambda a, b: (a + b) / 2, trees[0], trees[1])


@wrong(
    "average_trees",
    cause="The mapped function takes two leaves, but it gets one from every tree. Collect them "
    "with a star: `lambda *leaves: ...`.",
)
def takes_two_leaves(trees):
    return jax.tree.map(lambda a, b: (a + b) / 2, *trees)


@wrong(
    "average_trees", cause="The sum is not divided by the number of trees, which is `len(trees)`."
)
def divides_by_two(trees):
    return jax.tree.map(lambda *leaves: sum(leaves) / 2, *trees)


@wrong(
    "average_trees",
    cause="The first tree is added twice: the total starts from it, and the loop visits it again.",
)
def first_tree_twice(trees):
    return jax.tree.map(lambda *leaves: sum(leaves, leaves[0]) / len(leaves), *trees)


@wrong(
    "average_trees",
    cause="This averages along an axis of the leaf. Average along the axis on which the trees are "
    "stacked, which is 0 for `jnp.stack`.",
)
def averages_the_last_axis(trees):
    return jax.tree.map(lambda *leaves: jnp.stack(leaves).mean(axis=-1), *trees)


@wrong(
    "average_trees",
    cause="A star collects the leaves in a tuple, and `jnp.mean` takes an array. Join them with "
    "`jnp.stack` first.",
)
def mean_of_a_tuple(trees):
    return jax.tree.map(lambda *leaves: jnp.mean(leaves, axis=0), *trees)


@wrong("average_trees", cause="This is the median. Take the mean.")
def takes_the_median(trees):
    return jax.tree.map(lambda *leaves: jnp.median(jnp.stack(leaves), axis=0), *trees)


@wrong("average_trees", cause="Each leaf has gained an axis of length 1. Leave `keepdims` out.")
def keeps_the_stack_axis(trees):
    return jax.tree.map(lambda *xs: jnp.stack(xs).mean(axis=0, keepdims=True), *trees)


@wrong(
    "average_trees",
    cause="`vstack` joins matrices along their own first axis, so their rows were averaged too. "
    "`jnp.stack` adds a new axis for the trees.",
)
def joins_by_rows(trees):
    return jax.tree.map(lambda *leaves: jnp.vstack(leaves).mean(axis=0), *trees)


@wrong(
    "average_trees",
    cause="An axis of length 1 is lost, as by `squeeze`. Each leaf keeps its shape.",
)
def squeezes_the_mean(trees):
    return jax.tree.map(lambda *leaves: (sum(leaves) / len(leaves)).squeeze(), *trees)


@wrong("average_trees", cause="A NaN was skipped, which hides a broken model. Take the plain mean.")
def skips_nan(trees):
    return jax.tree.map(lambda *leaves: jnp.nanmean(jnp.stack(leaves), axis=0), *trees)


@wrong("average_trees", cause=ONE_LEVEL)
def averages_one_level(trees):
    return {name: sum(tree[name] for tree in trees) / len(trees) for name in trees[0]}


@wrong("average_trees", says="weights are not all")
def divides_by_one_more(trees):
    return jax.tree.map(lambda *leaves: sum(leaves) / (len(leaves) + 1), *trees)


@wrong("average_trees", says="and two are not")
def always_three_trees(trees):
    return jax.tree.map(lambda *leaves: sum(leaves) / 3, *trees)


@wrong("average_trees", says="comes back with another structure")
def averages_none_too(trees):
    return none_as_zero(lambda *leaves: sum(leaves) / len(leaves), *trees)


@wrong("average_trees", says="a zero or a NaN is not")
def nan_as_zero(trees):
    return jax.tree.map(lambda *xs: jnp.nansum(jnp.stack(xs), axis=0) / len(xs), *trees)


@wrong("average_trees", says="another number of trees does not")
def last_three_trees(trees):
    return jax.tree.map(lambda *leaves: sum(leaves) / len(leaves), *trees[-3:])


@right("average_trees")
def stacks_then_averages(trees):
    return jax.tree.map(lambda *leaves: jnp.stack(leaves).mean(axis=0), *trees)


@right("average_trees")
def keeps_a_total(trees):
    total = trees[0]
    for tree in trees[1:]:
        total = jax.tree.map(jnp.add, total, tree)
    return jax.tree.map(lambda leaf: leaf / len(trees), total)


@wrong(
    "all_finite",
    cause="A tree of flags is not a verdict: `if` takes any dict with items in it for true. "
    "Combine the flags into one.",
)
def gives_flags(tree):
    return jax.tree.map(lambda leaf: jnp.isfinite(leaf).all(), tree)


@wrong(
    "all_finite",
    cause="An infinity slipped through. Infinity is not NaN, so a test for NaN alone misses it. "
    "`jnp.isfinite` tests for both.",
)
def looks_for_nan(tree):
    return ~jnp.isnan(ravel_pytree(tree)[0]).any()


@wrong(
    "all_finite",
    cause="Minus infinity slipped through, as it does past a maximum or an upper bound. Test "
    "every entry with `jnp.isfinite`.",
)
def looks_upwards(tree):
    return (ravel_pytree(tree)[0] < jnp.inf).all()


@wrong("all_finite", cause=TOO_LARGE)
def tests_the_norm(tree):
    return jnp.isfinite(length_of(tree))


@wrong("all_finite", cause=TOO_LARGE)
def tests_the_sum(tree):
    return jnp.isfinite(entries_of(tree).sum())


@wrong(
    "all_finite",
    cause="Python's `all`, `and`, `if` and `bool` (and `jax.tree.all`) need a plain True or "
    "False, but under jit each flag is a tracer, which has no value yet. Combine the flags "
    "with `&`, or put them in an array and use `jnp.all`.",
)
def combines_in_python(tree):
    return all(jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree))


@wrong(
    "all_finite",
    cause="Only the first leaf decides. Combine the flags of all leaves, and return only after "
    "the last leaf.",
)
def returns_inside_the_loop(tree):
    for leaf in jax.tree.leaves(tree):
        return jnp.isfinite(leaf).all()


@wrong(
    "all_finite",
    cause="A NaN slipped through. It is no infinity, and no comparison finds it: NaN equals "
    "nothing, not even itself. `jnp.isfinite` tests for both.",
)
def compares_with_nan(tree):
    entries = ravel_pytree(tree)[0]
    return ~((entries == jnp.nan) | jnp.isinf(entries)).any()


@wrong("all_finite", cause="The verdict is the wrong way round: true means that all is well.")
def says_the_opposite(tree):
    return ~jnp.isfinite(entries_of(tree)).all()


@wrong("all_finite", cause=SEVERAL_FLAGS)
def flag_for_each_leaf(tree):
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)])


@wrong("all_finite", cause=SEVERAL_FLAGS)
def flag_for_each_entry(tree):
    return jnp.isfinite(entries_of(tree))


@wrong(
    "all_finite",
    cause="Only the last leaf decides. Combine each leaf's flag with the verdict so far, rather "
    "than replacing it.",
)
def last_leaf_decides(tree):
    return jnp.isfinite(jax.tree.leaves(tree)[-1]).all()


@wrong(
    "all_finite",
    cause="A good leaf hid a bad one. Every leaf must be finite, so combine the flags with "
    "`jnp.all` or `&`, not with `any` or `|`.",
)
def one_good_leaf(tree):
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)]).any()


@wrong(
    "all_finite",
    cause="A good entry hid a bad one in the same leaf. One bad entry must decide: check `all` "
    "against `any`.",
)
def one_good_entry(tree):
    return jnp.array([jnp.isfinite(leaf).any() for leaf in jax.tree.leaves(tree)]).all()


@wrong(
    "all_finite",
    cause="The verdict is true for every tree. Is a whole dict taken as the verdict (`all` and "
    "`bool` see only its keys), or does the test ask for NaN and infinity in one entry?",
)
def asks_the_dict(tree):
    return all(jax.tree.map(lambda leaf: jnp.isfinite(leaf).all(), tree))


@wrong(
    "all_finite",
    cause="The verdict is a number, and it must be a boolean. Combine flags with `jnp.all`, not "
    "with a sum or a product.",
)
def multiplies_flags(tree):
    return jnp.prod(jnp.isfinite(entries_of(tree)))


@wrong(
    "all_finite",
    cause="A bfloat16 leaf was not tested. NumPy does not count it as a float. Test every leaf.",
)
def tests_numpy_floats(tree):
    return jnp.array(
        [jnp.isfinite(x).all() for x in jax.tree.leaves(tree) if x.dtype.kind == "f"]
    ).all()


@wrong("all_finite", says="three axes raises an error")
def tests_matrices(tree):
    return jnp.isfinite(entries_of([x.reshape(len(x), -1) for x in jax.tree.leaves(tree)])).all()


@wrong("all_finite", says="Is a scalar, a third leaf")
def tests_no_scalars(tree):
    return jnp.isfinite(entries_of([x for x in jax.tree.leaves(tree) if x.ndim])).all()


@wrong("all_finite", says="16-bit float slipped through")
def tests_float32_only(tree):
    leaves = [leaf for leaf in jax.tree.leaves(tree) if leaf.dtype == jnp.float32]
    return jnp.isfinite(entries_of(leaves)).all()


@wrong("all_finite", says="very large")
def tests_the_range(tree):
    return jnp.all(jnp.array([jnp.isfinite(jnp.ptp(x)) for x in jax.tree.leaves(tree)]))


@wrong("all_finite", cause=TOO_LARGE)
def adds_the_leaves_maxima(tree):
    return jnp.isfinite(sum(jnp.abs(x).max() for x in jax.tree.leaves(tree)))


@wrong("all_finite", says="Is 0 taken for false")
def zero_is_false(tree):
    return jnp.where(jnp.isfinite(entries_of(tree)), entries_of(tree), 0).all()


@right("all_finite")
def folds_with_and(tree):
    verdict = True
    for leaf in jax.tree.leaves(tree):
        verdict &= jnp.all(jnp.isfinite(leaf))
    return verdict


@right("all_finite")
def counts_bad_entries(tree):
    return sum(jnp.sum(jnp.isnan(x) | jnp.isinf(x)) for x in jax.tree.leaves(tree)) == 0


@wrong(
    "clip_by_global_norm",
    cause="This clips each entry by itself, which changes the direction. Multiply all entries by "
    "one factor.",
)
def clips_entries(grads, max_norm):
    return jax.tree.map(lambda g: jnp.clip(g, -max_norm, max_norm), grads)


@wrong(
    "clip_by_global_norm",
    cause="Each leaf was clipped by its own norm, which changes the direction. Work out one "
    "factor from the global norm.",
)
def clips_leaves(grads, max_norm):
    return jax.tree.map(lambda g: g * jnp.minimum(1, max_norm / jnp.linalg.norm(g)), grads)


@wrong(
    "clip_by_global_norm",
    cause="A tree below the limit was scaled up to it. Clipping only ever shrinks.",
)
def always_rescales(grads, max_norm):
    return jax.tree.map(lambda g: g * max_norm / length_of(grads), grads)


@wrong(
    "clip_by_global_norm",
    cause="The norm is 0 here, and both 0 / 0 and 0 * inf are NaN. Choose the factor so that it "
    "is never one of those.",
)
def divides_by_zero(grads, max_norm):
    norm = length_of(grads)
    return jax.tree.map(lambda g: g / norm * jnp.minimum(norm, max_norm), grads)


@wrong(
    "clip_by_global_norm",
    cause="`jnp.where` chooses between arrays, not between trees. Let it choose the factor, or "
    "use it inside the mapped function.",
)
def chooses_between_trees(grads, max_norm):
    norm = length_of(grads)
    return jnp.where(norm > max_norm, scale_tree(grads, max_norm / norm), grads)


@wrong("clip_by_global_norm", cause=NUMBER_AS_TREE)
def maps_over_the_common_factor(grads, max_norm):
    return jax.tree.map(jnp.multiply, grads, jnp.minimum(1, max_norm / length_of(grads)))


@wrong("clip_by_global_norm", cause="The tree was scaled to norm 1. Scale it to `max_norm`.")
def scales_to_one(grads, max_norm):
    return times(grads, jnp.where(length_of(grads) > max_norm, 1 / length_of(grads), 1))


@wrong(
    "clip_by_global_norm",
    cause="The tree grew, so the factor is upside down. It must be below 1 here.",
)
def factor_upside_down(grads, max_norm):
    return times(grads, jnp.maximum(1, length_of(grads) / max_norm))


@wrong(
    "clip_by_global_norm",
    cause="The tree is over the limit, but came back unchanged. Check which way your comparison, "
    "`minimum` or `maximum` goes, and that you return the scaled tree.",
)
def takes_the_larger_factor(grads, max_norm):
    return times(grads, jnp.maximum(1, max_norm / length_of(grads)))


@wrong(
    "clip_by_global_norm",
    cause="The global norm is taken as the sum of the leaves' norms. It is the root of the sum of "
    "all squares.",
)
def clips_by_added_norms(grads, max_norm):
    return times(
        grads, jnp.minimum(1, max_norm / sum(map(jnp.linalg.norm, jax.tree.leaves(grads))))
    )


@wrong(
    "clip_by_global_norm",
    cause="The factor divides by the sum of the squares. The global norm is its square root.",
)
def clips_by_the_square(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / length_of(grads) ** 2))


@wrong("clip_by_global_norm", cause=MEAN_SQUARE)
def clips_by_leaf_means(grads, max_norm):
    norm = jnp.sqrt(sum(jnp.mean(leaf**2) for leaf in jax.tree.leaves(grads)))
    return times(grads, jnp.minimum(1, max_norm / norm))


@wrong(
    "clip_by_global_norm",
    cause="The factor comes from the sum of the absolute values. The global norm is the root of "
    "the sum of the squares.",
)
def clips_by_absolute_values(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / abs(entries_of(grads)).sum()))


@wrong(
    "clip_by_global_norm",
    cause="The factor is squared. It is the limit divided by the norm, with no square on either.",
)
def squares_the_factor(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / length_of(grads)) ** 2)


@wrong(
    "clip_by_global_norm",
    cause="The factor comes from the largest leaf's norm. The global norm covers all leaves "
    "together.",
)
def clips_by_the_largest_leaf(grads, max_norm):
    norms = jnp.array([jnp.linalg.norm(leaf) for leaf in jax.tree.leaves(grads)])
    return times(grads, jnp.minimum(1, max_norm / norms.max()))


@wrong(
    "clip_by_global_norm",
    cause="The factor comes from the largest entry. Work it out from the global norm.",
)
def clips_by_the_largest_entry(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / abs(entries_of(grads)).max()))


@wrong(
    "clip_by_global_norm",
    cause="The sum of the squares is compared with `max_norm`. Compare the norm, which is its "
    "root.",
)
def compares_the_square(grads, max_norm):
    norm = length_of(grads)
    return times(grads, jnp.where(norm**2 > max_norm, max_norm / norm, 1))


@wrong(
    "clip_by_global_norm",
    cause="A tree whose norm is below 1 is never clipped. The floor under the norm must be "
    "`max_norm`, not 1.",
)
def floor_of_one(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / jnp.maximum(length_of(grads), 1)))


@wrong("clip_by_global_norm", cause=ADDED_CONSTANT)
def clips_with_a_tiny_constant(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / (length_of(grads) + 1e-4)))


@wrong("clip_by_global_norm", cause=ADDED_CONSTANT)
def clips_with_a_constant(grads, max_norm):
    return times(grads, jnp.minimum(1, max_norm / (length_of(grads) + 1e-3)))


@wrong("clip_by_global_norm", says="Choose with `jnp.where`")
def branches_in_python(grads, max_norm):
    norm = length_of(grads)
    if norm <= max_norm:
        return grads
    return jax.tree.map(lambda g: g * max_norm / norm, grads)


@wrong("clip_by_global_norm", says="used as its floor")
def small_floor(grads, max_norm):
    norm = jnp.maximum(length_of(grads), 0.03)
    return jax.tree.map(lambda g: g * jnp.minimum(1.0, max_norm / norm), grads)


@wrong("clip_by_global_norm", says="the new norm is not `max_norm`")
def root_of_the_factor(grads, max_norm):
    return times(grads, jnp.sqrt(jnp.minimum(1, max_norm / length_of(grads))))


@wrong("clip_by_global_norm", says="do not share one factor")
def clips_matrices_only(grads, max_norm):
    factor = jnp.minimum(1, max_norm / length_of(grads))
    return jax.tree.map(lambda g: g * factor if g.ndim > 1 else g, grads)


@wrong("clip_by_global_norm", says="comes back with another structure")
def clips_none_too(grads, max_norm):
    return none_as_zero(lambda g: g * jnp.minimum(1, max_norm / length_of(grads)), grads)


@wrong("clip_by_global_norm", says="barely or very far")
def floor_under_the_factor(grads, max_norm):
    return times(grads, jnp.clip(max_norm / length_of(grads), 1e-3, 1))


@wrong("clip_by_global_norm", says="A tree below the limit was changed")
def zero_below_the_limit(grads, max_norm):
    norm = length_of(grads)
    return times(grads, jnp.where(norm > max_norm, max_norm / norm, 0))


@wrong("clip_by_global_norm", says="leave out the equal case")
def forgets_the_equal_case(grads, max_norm):
    norm = length_of(grads)
    return times(grads, jnp.select([norm < max_norm, norm > max_norm], [1.0, max_norm / norm]))


@right("clip_by_global_norm")
def uses_earlier_answers(grads, max_norm):
    return scale_tree(grads, jnp.minimum(1.0, max_norm / (global_norm(grads) + 1e-6)))


@right("clip_by_global_norm")
def chooses_with_where(grads, limit):
    norm = length_of(grads)
    return jax.tree.map(lambda g: jnp.where(norm > limit, g / norm * limit, g), grads)


@wrong("cast_floats", cause="The integer leaf was converted too. Look at each leaf's dtype first.")
def casts_everything(tree, dtype):
    return jax.tree.map(lambda leaf: leaf.astype(dtype), tree)


@wrong(
    "cast_floats",
    cause="The integer leaf became None. Return it as it is: a mapped function that returns "
    "nothing puts None in the tree.",
)
def forgets_the_other_leaves(tree, dtype):
    def cast(leaf):
        if jnp.issubdtype(leaf.dtype, jnp.floating):
            return leaf.astype(dtype)

    return jax.tree.map(cast, tree)


@wrong(
    "cast_floats",
    cause="A bfloat16 leaf was not converted. NumPy does not count bfloat16 as a float, and its "
    'name does not start with "float", but `jnp.issubdtype` knows it.',
)
def asks_numpy(tree, dtype):
    return jax.tree.map(lambda x: x.astype(dtype) if x.dtype.kind == "f" else x, tree)


@wrong(
    "cast_floats",
    cause="Only `int32` leaves were spared. Booleans, and integers of every width, stay as they "
    "are: test for a float instead.",
)
def spares_int32_only(tree, dtype):
    return jax.tree.map(lambda x: x if x.dtype == jnp.int32 else x.astype(dtype), tree)


@wrong(
    "cast_floats",
    cause="The float leaf was not converted. An array is never a Python `float`, so test its "
    "`.dtype`; and `.astype` returns a new array, so return that.",
)
def asks_for_python_floats(tree, dtype):
    return cast_if(lambda leaf: isinstance(leaf, float), tree, dtype)


@wrong("cast_floats", cause=WRONG_LEAF_CAST)
def chooses_the_cast_with_where(tree, dtype):
    return jax.tree.map(lambda x: jnp.where(is_float(x), x.astype(dtype), x), tree)


@wrong("cast_floats", cause=WRONG_LEAF_CAST)
def casts_the_others(tree, dtype):
    return cast_if(lambda leaf: not is_float(leaf), tree, dtype)


@wrong("cast_floats", cause=GIVEN_DTYPE)
def always_bfloat16(tree, dtype):
    return cast_if(is_float, tree, jnp.bfloat16)


@wrong("cast_floats", cause=GIVEN_DTYPE)
def always_float16(tree, dtype):
    return cast_if(is_float, tree, jnp.float16)


@wrong(
    "cast_floats",
    cause="Leaves in 16 bits were not converted. float16 and bfloat16 are floats too, and "
    "`jnp.issubdtype` knows all three.",
)
def casts_float32_only(tree, dtype):
    return cast_if(lambda leaf: leaf.dtype == jnp.float32, tree, dtype)


@wrong(
    "cast_floats",
    cause="A boolean leaf was converted. It is not an integer, but it is no float either: test "
    "for a float.",
)
def casts_all_but_integers(tree, dtype):
    return cast_if(lambda leaf: not jnp.issubdtype(leaf.dtype, jnp.integer), tree, dtype)


@wrong(
    "cast_floats",
    cause="An unsigned integer leaf was converted. Test for a float, rather than listing what is "
    "not one.",
)
def casts_unsigned_too(tree, dtype):
    return cast_if(lambda leaf: leaf.dtype.kind not in "ib", tree, dtype)


@wrong(
    "cast_floats",
    cause="A float scalar was not converted. Decide by the dtype alone, whatever the leaf's rank.",
)
def casts_no_scalars(tree, dtype):
    return cast_if(lambda leaf: leaf.ndim and is_float(leaf), tree, dtype)


@wrong(
    "cast_floats",
    cause="The integer leaf was rounded, since it passed through the float type. Return such a "
    "leaf untouched.",
)
def casts_there_and_back(tree, dtype):
    return jax.tree.map(lambda x: x.astype(dtype).astype(dtype if is_float(x) else x.dtype), tree)


@wrong("cast_floats", cause=ONE_LEVEL)
def casts_one_level(tree, dtype):
    return {name: x.astype(dtype) if is_float(x) else x for name, x in tree.items()}


@wrong("cast_floats", says="or compare widths")
def casts_other_widths(tree, dtype):
    width = jnp.dtype(dtype).itemsize
    return cast_if(lambda x: is_float(x) and x.dtype.itemsize != width, tree, dtype)


@wrong("cast_floats", says="another leaf that is no float is not")
def widens_the_integers(tree, dtype):
    return jax.tree.map(lambda x: x.astype(dtype if is_float(x) else jnp.int32), tree)


@wrong("cast_floats", says="comes back with another structure")
def casts_none_too(tree, dtype):
    return none_as_zero(lambda x: x.astype(dtype) if is_float(x) else x, tree)


@wrong("cast_floats", says="Does it pass through float16")
def casts_through_float16(tree, dtype):
    return cast_if(is_float, cast_if(is_float, tree, jnp.float16), dtype)


@right("cast_floats")
def lists_the_floats(tree, dtype):
    floats = (jnp.float32, jnp.float16, jnp.bfloat16)
    return jax.tree.map(lambda x: jnp.asarray(x, dtype) if x.dtype in floats else x, tree)


@right("cast_floats")
def spares_integers_and_booleans(tree, to):
    return jax.tree.map(lambda x: x if x.dtype.kind in "iub" else x.astype(to), tree)


@wrong("shapes_and_dtypes", cause=MORE_LEAVES)
def gives_pairs(params):
    return jax.tree.map(lambda leaf: (leaf.shape, leaf.dtype), params)


@wrong("shapes_and_dtypes", cause=MORE_LEAVES)
def gives_shapes(params):
    return jax.tree.map(jnp.shape, params)


@wrong("shapes_and_dtypes", cause=MORE_LEAVES)
def gives_named_pairs(params):
    return jax.tree.map(lambda leaf: (leaf.shape, str(leaf.dtype)), params)


@wrong("shapes_and_dtypes", cause=MORE_LEAVES)
def gives_dicts(params):
    return jax.tree.map(lambda leaf: {"shape": leaf.shape, "dtype": leaf.dtype}, params)


@wrong("shapes_and_dtypes", cause="Not every leaf is a `float32`. Take the dtype from the leaf.")
def assumes_floats(params):
    return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, jnp.float32), params)


@wrong("shapes_and_dtypes", cause=STRUCTURE_LOST)
def lists_outlines(params):
    return [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(params)]


@wrong(
    "shapes_and_dtypes",
    cause="`jax.ShapeDtypeStruct` takes a shape and a dtype, not an array. Map a function that "
    "reads both from the leaf.",
)
def maps_the_class(params):
    return jax.tree.map(jax.ShapeDtypeStruct, params)


@wrong(
    "shapes_and_dtypes",
    cause="`jax.eval_shape` and `jax.tree.map` take a function first, and the tree after it.",
)
def evaluates_no_function(params):
    return jax.eval_shape(params)


@wrong(
    "shapes_and_dtypes",
    cause="A string keeps the structure, but JAX cannot read a shape from it. Use a "
    "`jax.ShapeDtypeStruct`.",
)
def gives_text(params):
    return jax.tree.map(lambda leaf: f"{leaf.shape} {leaf.dtype}", params)


@wrong(
    "shapes_and_dtypes",
    cause="The leaves are still arrays. Describe each with a `jax.ShapeDtypeStruct`, which holds "
    "no numbers.",
)
def gives_zeros(params):
    return jax.tree.map(jnp.zeros_like, params)


@wrong(
    "shapes_and_dtypes",
    cause="A scalar is described as a vector of one entry. Its shape is `()`: take `.shape` as it "
    "is.",
)
def scalars_as_vectors(params):
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape or (1,), x.dtype), params)


@wrong(
    "shapes_and_dtypes",
    cause="Each leaf is described as a flat vector. Take its `.shape`, not its `.size`.",
)
def sizes_for_shapes(params):
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct((x.size,), x.dtype), params)


@wrong(
    "shapes_and_dtypes",
    cause="An axis of length 1 is lost, as by `squeeze`. Take `.shape` as it is.",
)
def squeezed_shapes(params):
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.squeeze().shape, x.dtype), params)


@wrong("shapes_and_dtypes", cause=ONE_LEVEL)
def outlines_one_level(params):
    return {name: jax.ShapeDtypeStruct(x.shape, x.dtype) for name, x in params.items()}


@wrong("shapes_and_dtypes", cause=PLAIN_TUPLE)
def outlines_by_hand(params):
    return by_hand(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), params)


@wrong("shapes_and_dtypes", says="comes back with another structure")
def outlines_none_too(params):
    return none_as_zero(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), params)


@wrong("shapes_and_dtypes", says="another dtype is not")
def outlines_a_product(params):
    return jax.eval_shape(lambda tree: times(tree, 0), params)


@right("shapes_and_dtypes")
def evaluates_shapes(params):
    return jax.eval_shape(lambda tree: tree, params)


@right("shapes_and_dtypes")
def outlines_with_sharding(tree):
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding), tree)


@wrong(
    "zeros_from_shapes",
    cause="A tuple is a node, so the map went inside each shape and saw single numbers. Stop it "
    "at tuples with `is_leaf`.",
)
def goes_inside_shapes(shapes):
    return jax.tree.map(jnp.zeros, shapes)


@wrong("zeros_from_shapes", cause=LIST_AS_SHAPE)
def stops_at_lists_too(shapes):
    return jax.tree.map(jnp.zeros, shapes, is_leaf=lambda node: isinstance(node, tuple | list))


@wrong("zeros_from_shapes", cause=LIST_AS_SHAPE)
def stops_at_whole_numbers(shapes):
    def all_numbers(node):
        return isinstance(node, tuple | list) and all(isinstance(n, int) for n in node)

    return jax.tree.map(jnp.zeros, shapes, is_leaf=all_numbers)


@wrong(
    "zeros_from_shapes",
    cause="The empty tuple was left as it is. `()` is a shape too: that of a scalar.",
)
def skips_the_empty_shape(shapes):
    return jax.tree.map(jnp.zeros, shapes, is_leaf=lambda node: type(node) is tuple and node != ())


@wrong(
    "zeros_from_shapes",
    cause="`is_leaf` is a function that answers True or False for a node. A class such as `tuple` "
    "is no such test: ask with `isinstance`.",
)
def gives_a_class_as_the_test(shapes):
    return jax.tree.map(jnp.zeros, shapes, is_leaf=tuple)


@wrong("zeros_from_shapes", cause=LIKE_THE_TUPLE)
def zeros_like_the_tuple(shapes):
    return jax.tree.map(lambda s: jnp.zeros_like(jnp.array(s)), shapes, is_leaf=is_shape)


@wrong("zeros_from_shapes", cause=LIKE_THE_TUPLE)
def zeros_of_its_length(shapes):
    return jax.tree.map(lambda s: jnp.zeros(len(s)), shapes, is_leaf=is_shape)


@wrong("zeros_from_shapes", cause="These zeros are integers. They must be `float32`.")
def integer_zeros(shapes):
    return jax.tree.map(lambda shape: jnp.full(shape, 0), shapes, is_leaf=is_shape)


@wrong("zeros_from_shapes", cause="These are ones. Fill the arrays with zeros.")
def builds_ones(shapes):
    return jax.tree.map(jnp.ones, shapes, is_leaf=is_shape)


@wrong(
    "zeros_from_shapes",
    cause="The shape `()` gave a vector of one entry. It is the shape of a scalar, and "
    "`jnp.zeros` takes it as it is.",
)
def scalar_as_a_vector(shapes):
    return jax.tree.map(lambda shape: jnp.zeros(shape or 1), shapes, is_leaf=is_shape)


@wrong(
    "zeros_from_shapes",
    cause="The shape `()` gave None. An empty tuple counts as false in an `if`, but it is a "
    "shape: that of a scalar.",
)
def scalar_as_none(shapes):
    return jax.tree.map(lambda s: jnp.zeros(s) if s else None, shapes, is_leaf=is_shape)


@wrong("zeros_from_shapes", cause=STRUCTURE_LOST)
def lists_the_zeros(shapes):
    return [jnp.zeros(shape) for shape in jax.tree.leaves(shapes, is_leaf=is_shape)]


@wrong(
    "zeros_from_shapes",
    cause="A dict inside the tree was taken for a shape. Shapes can lie at any depth, and "
    "`jax.tree.map` with `is_leaf` reaches them all.",
)
def zeros_for_one_level(shapes):
    return {name: jnp.zeros(shape) for name, shape in shapes.items()}


@wrong(
    "zeros_from_shapes",
    cause="None was replaced by an array. It stays None, and `jax.tree.map` skips it unless "
    "`is_leaf` stops there.",
)
def zeros_for_none(shapes):
    return jax.tree.map(
        lambda s: jnp.zeros(s or ()), shapes, is_leaf=lambda n: n is None or is_shape(n)
    )


@wrong("zeros_from_shapes", says="64-bit floats")
def builds_in_numpy(shapes):
    return jax.tree.map(np.zeros, shapes, is_leaf=lambda node: isinstance(node, tuple))


@wrong("zeros_from_shapes", says="look inside the tuple")
def reads_the_first_length(shapes):
    return jax.tree.map(jnp.zeros, shapes, is_leaf=lambda n: is_shape(n) and type(n[0]) is int)


@wrong("zeros_from_shapes", says="an empty container dropped")
def empty_as_none(shapes):
    return jax.tree.map(
        lambda s: jnp.zeros(s) if is_shape(s) else None,
        shapes,
        is_leaf=lambda n: is_shape(n) or not n,
    )


@wrong("zeros_from_shapes", says="and None is not")
def drops_none(shapes):
    zeros = jax.tree.map(jnp.zeros, shapes, is_leaf=is_shape)
    if isinstance(zeros, dict):
        return {name: child for name, child in zeros.items() if child is not None}
    return zeros


@right("zeros_from_shapes")
def builds_by_recursion(shapes):
    def build(node):
        if isinstance(node, dict):
            return {name: build(child) for name, child in node.items()}
        if isinstance(node, list):
            return [build(child) for child in node]
        return None if node is None else jnp.full(node, 0.0)

    return build(shapes)


@right("zeros_from_shapes")
def builds_flat_leaves(tree):
    shapes, structure = jax.tree.flatten(tree, is_leaf=lambda node: type(node) is tuple)
    return structure.unflatten([jnp.zeros(shape, jnp.float32) for shape in shapes])


@wrong(
    "transformer_size",
    cause="Each block is short by 4·D². The MLP has two matrices of that size, and attention has "
    "four of D² each.",
)
def counts_half_the_mlp(vocab, width, depth):
    return vocab * width + depth * 8 * width**2


@wrong("transformer_size", cause="The embedding is there once, not once in each block.")
def repeats_the_embedding(vocab, width, depth):
    return depth * (vocab * width + 12 * width**2)


@wrong("transformer_size", cause=CARET)
def uses_a_caret(vocab, width, depth):
    return vocab * width + depth * 12 * (width ^ 2)


@wrong("transformer_size", cause=CARET)
def caret_without_brackets(vocab, width, depth):
    return vocab * width + depth * 12 * width ^ 2


@wrong("transformer_size", cause="Work the count out from the three sizes, and build nothing.")
def builds_the_model(vocab, width, depth):
    return sum(leaf.size for leaf in jax.tree.leaves(build_transformer(vocab, width, depth)))


@wrong("transformer_size", cause="JAX's integers end near 2.1 billion. Use plain Python's.")
def overflows(vocab, width, depth):
    return vocab * width + depth * 12 * jnp.square(width)


@wrong(
    "transformer_size", cause="Each block has six matrices, and the two in its MLP are 4·D² each."
)
def takes_all_matrices_for_square(vocab, width, depth):
    return vocab * width + depth * 6 * width**2


@wrong(
    "transformer_size",
    cause="The embedding is counted twice. This model has one, and no output layer.",
)
def adds_an_output_layer(vocab, width, depth):
    return 2 * vocab * width + depth * 12 * width**2


@wrong("transformer_size", cause="The embedding is missing.")
def without_the_embedding(vocab, width, depth):
    return depth * 12 * width**2


@wrong("transformer_size", cause="This counts one block. There are `depth` of them.")
def counts_one_block(vocab, width, depth):
    return vocab * width + 12 * width**2


@wrong("transformer_size", cause=FOUR_MATRICES)
def attention_of_three(vocab, width, depth):
    return vocab * width + depth * 11 * width**2


@wrong("transformer_size", cause=FOUR_MATRICES)
def attention_of_one(vocab, width, depth):
    return vocab * width + depth * 9 * width**2


@wrong("transformer_size", cause=FLOAT_COUNT)
def size_as_a_float(vocab, width, depth):
    return vocab * width + depth * 12 * math.pow(width, 2)


@wrong(
    "transformer_size",
    cause="Only one part of a block is multiplied by `depth`. Put attention and the MLP in "
    "brackets together.",
)
def repeats_attention_only(vocab, width, depth):
    return vocab * width + depth * 4 * width**2 + 8 * width**2


@wrong("transformer_size", cause="This counts biases too. `build_transformer` has matrices only.")
def counts_biases(vocab, width, depth):
    return vocab * width + depth * (12 * width**2 + 9 * width)


@wrong(
    "transformer_size",
    cause="With a `depth` of 0, one block was counted. Such a model is the embedding alone.",
)
def at_least_one_block(vocab, width, depth):
    return vocab * width + max(depth, 1) * 12 * width**2


@wrong("transformer_size", cause=ROUNDED)
def through_a_float(vocab, width, depth):
    return int(vocab * width + depth * 12.0 * width**2)


@wrong("transformer_size", cause=ROUNDED)
def through_float32(vocab, width, depth):
    return int(np.float32(vocab * width + depth * 12 * width**2))


@wrong("transformer_size", says="Only the last digits are wrong")
def float_for_the_blocks(vocab, width, depth):
    return vocab * width + int(12.0 * depth * width**2)


@wrong("transformer_size", says="the fault is in the blocks")
def mlp_wide_both_ways(vocab, width, depth):
    return vocab * width + depth * (4 * width**2 + 2 * (4 * width) ** 2)


@wrong("transformer_size", says="the rest is wrong")
def adds_a_final_norm(vocab, width, depth):
    return vocab * width + depth * 12 * width**2 + 2 * width


@wrong("transformer_size", says="too large for 32 bits")
def adds_in_an_array(vocab, width, depth):
    return int(jnp.array([vocab * width, depth * 12 * width**2]).sum())


@right("transformer_size")
def factors_out_the_width(v, d, layers):
    return d * (v + 12 * d * layers)


@right("transformer_size")
def adds_up_shapes(vocab, width, depth):
    block = [(width, width)] * 4 + [(width, 4 * width), (4 * width, width)]
    return sum(map(math.prod, [(vocab, width), *block * depth]))

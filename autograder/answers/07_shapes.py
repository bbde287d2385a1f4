"""Known answers for 07_shapes. The nodes, the types and the earlier rules are the notebook's."""

import functools
import math
from collections import ChainMap

import jax
import jax.numpy as jnp
import numpy as np

from jaxcourse.authoring.marks import right, wrong

WIDTH_OF_ONE = "A layer with a width of 1 was refused. A width of 1 is fine, on either side."
SAME_OBJECT = (
    "Two large widths that are equal were refused. Are they compared with `is`? Use `==`: equal "
    "integers need not be the same object."
)
OUTER_WIDTHS = (
    "An inner width is in the result. The whole takes what the first takes, and gives what the "
    "second gives."
)
OTHER_SIDE = (
    "A model next to an activation gave an activation, which forgets the widths. The result is "
    "the model's type."
)
INT32 = (
    "JAX's integers end near 2.1 billion. Keep all of the arithmetic in Python's, which have no "
    "end."
)
CATCH_BOTH = (
    "A layer's error escaped. A misfit raises TypeError or ValueError, so catch both: `except "
    "(TypeError, ValueError)`."
)
ALL_FIT = "When every layer fits, the result is None."
ONE_AXIS = "The mean runs along one axis only. It covers every entry, whatever the rank."


def need(condition, where, expected, found, problem="Type error"):
    if not condition:
        raise TypeCheckError(where, problem, expected, found)


def is_layer(found):
    return isinstance(found, Model | Activation)


@wrong(
    "type_of_tensor",
    cause="An empty tensor was accepted. A tensor needs at least one entry, and `node.entries` "
    "is then `()`, not None or `[]`.",
)
def allows_empty(node):
    return Tensor(len(node.entries))


@wrong("type_of_tensor", cause="The size of a `Tensor` is one integer, not a tuple.")
def shape_for_size(node):
    need(node.entries, node, "entries", 0)
    return Tensor(np.shape(node.entries))


@wrong("type_of_tensor", says="has to be raised")
def returns_the_error(node):
    if not node.entries:
        return TypeCheckError(node, "Empty", "entries", 0)
    return Tensor(len(node.entries))


@wrong(
    "type_of_tensor",
    cause="A tensor whose entries are all 0.0 was refused. One entry is enough, whatever its "
    "value.",
)
def zeros_count_as_empty(node):
    need(any(node.entries), node, "entries", 0)
    return Tensor(len(node.entries))


@wrong("type_of_tensor", says="are in `node.entries`")
def length_of_the_node(node):
    need(len(node), node, "entries", 0)
    return Tensor(len(node))


@right("type_of_tensor")
def by_pattern(expr):
    match expr.entries:
        case []:
            raise TypeCheckError(where=expr, problem="No entries", expected=Tensor(1), found="0")
        case [_, *rest]:
            return Tensor(size=1 + len(rest))


@right("type_of_tensor")
def by_numpy(node):
    size = np.prod(np.shape(node.entries))
    need(size >= 1, node, "1 or more entries", size)
    return Tensor(size)


@wrong("type_of_tensor", cause="This is the size alone. Wrap it in `Tensor(...)`.")
def size_alone(node):
    need(node.entries, node, "entries", 0)
    return len(node.entries)


@wrong(
    "type_of_tensor",
    cause="The type holds the entries themselves. It keeps only how many there are.",
)
def entries_for_size(node):
    need(node.entries, node, "entries", 0)
    return Tensor(node.entries)


@wrong("type_of_tensor", cause="A tensor with a single entry was refused. One is enough.")
def wants_two_entries(node):
    need(len(node.entries) > 1, node, "entries", 0)
    return Tensor(len(node.entries))


@wrong(
    "type_of_tensor",
    cause="Equal entries were counted once. Every entry counts, whatever its value.",
)
def distinct_entries(node):
    need(node.entries, node, "entries", 0)
    return Tensor(len(set(node.entries)))


@wrong("type_of_tensor", says="the number that breaks the rule")
def reports_the_entries(node):
    need(node.entries, node, "entries", node.entries)
    return Tensor(len(node.entries))


@wrong("type_of_tensor", says="Only their number counts")
def counts_entries_that_are_not_zero(node):
    need(node.entries, node, "an entry", 0)
    return Tensor(max(1, sum(entry != 0 for entry in node.entries)))


@wrong("type_of_linear", cause="A negative input width was accepted. It is as bad as 0.")
def zero_only(node):
    need(node.in_dim and node.out_dim, node, "a positive width", 0)
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", cause="The widths are swapped. The input's comes first.")
def output_first(node):
    return Model(node.out_dim, node.in_dim)


@wrong("type_of_linear", cause=WIDTH_OF_ONE)
def above_one(node):
    least = min(node.in_dim, node.out_dim)
    need(least > 1, node, "a positive width", least)
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", says="Zero and negative widths are rejected")
def positive_product(node):
    need(node.in_dim * node.out_dim > 0, node, "positive widths", min(node.in_dim, node.out_dim))
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", says="A rule refuses with")
def message_alone(node):
    if min(node.in_dim, node.out_dim) < 1:
        raise TypeCheckError("Bad width")
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", says="pass the one at fault")
def always_reports_the_output(node):
    need(min(node.in_dim, node.out_dim) > 0, node, "a positive width", node.out_dim)
    return Model(node.in_dim, node.out_dim)


@right("type_of_linear")
def by_minimum(node):
    least = min(node.in_dim, node.out_dim)
    need(least > 0, node, 1, least)
    return Model(node.in_dim, node.out_dim)


@right("type_of_linear")
def by_guards(layer):
    match layer:
        case Linear(bad, _) if bad <= 0:
            raise TypeCheckError(layer, "Input width", "> 0", bad)
        case Linear(_, bad) if bad <= 0:
            raise TypeCheckError(layer, "Output width", "> 0", bad)
    return Model(out_dim=layer.out_dim, in_dim=layer.in_dim)


@wrong(
    "type_of_linear",
    cause="An output width of 0 was accepted. Refuse if either width is below 1: test each of "
    "the two, and count 0 as bad.",
)
def tests_the_input_only(node):
    for width in (node.in_dim,):
        need(width >= 1, node, "a positive width", width)
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", cause="An input width of 0 was accepted. Test each of the two widths.")
def tests_the_output_only(node):
    for width in (node.out_dim,):
        need(width >= 1, node, "a positive width", width)
    return Model(node.in_dim, node.out_dim)


@wrong("type_of_linear", cause=WIDTH_OF_ONE)
def input_above_one(node):
    for width in (node.in_dim, node.out_dim):
        need(width >= 1, node, "a positive width", width)
    need(node.in_dim > 1, node, "a wider input", node.in_dim)
    return Model(node.in_dim, node.out_dim)


@wrong(
    "type_of_linear",
    cause="This is the type of the layer's output. The layer itself is a `Model`, with both "
    "widths.",
)
def gives_the_output(node):
    for width in (node.in_dim, node.out_dim):
        need(width >= 1, node, "a positive width", width)
    return Tensor(node.out_dim)


@wrong("type_of_linear", says="This is a node of the program")
def gives_a_node(node):
    for width in (node.in_dim, node.out_dim):
        need(width >= 1, node, "a positive width", width)
    return Linear(node.in_dim, node.out_dim)


@wrong("type_of_linear", says="Each width is judged by itself")
def square_is_an_activation(node):
    for width in (node.in_dim, node.out_dim):
        need(width > 0, node, "a positive width", width)
    return Activation() if node.in_dim == node.out_dim else Model(node.in_dim, node.out_dim)


@wrong(
    "type_of_name",
    cause="An unknown name gave a KeyError. Test whether `node.name` is in `env` before you look "
    "it up, and raise `TypeCheckError` if it is not.",
)
def bare_lookup(node, env):
    return env[node.name]


@wrong("type_of_name", says="gave no type, and raised nothing")
def none_for_unknown(node, env):
    return env.get(node.name)


@wrong(
    "type_of_name",
    cause="A name that is in `env` was refused. The keys of `env` are strings, so look for "
    "`node.name` among them.",
)
def node_as_key(node, env):
    need(node in env, node, "a bound name", node.name)
    return env[node]


@wrong("type_of_name", says="must not remove it")
def pops_the_name(node, env):
    need(node.name in env, node, "a bound name", node.name)
    return env.pop(node.name)


@wrong("type_of_name", says="the string `node.name`")
def reports_the_node(node, env):
    need(node.name in env, node, "a bound name", node)
    return env[node.name]


@right("type_of_name")
def by_catching(node, env):
    try:
        return env[node.name]
    except KeyError:
        raise TypeCheckError(node, "Unbound", sorted(env), node.name) from None


@right("type_of_name")
def by_get(expr, scope):
    found = scope.get(expr.name)
    need(found is not None, expr, "a name in scope", expr.name)
    return found


@wrong("type_of_name", cause="This is the name itself. Return the type that `env` holds for it.")
def gives_the_name(node, env):
    need(node.name in env, node, "a bound name", node.name)
    return node.name


@wrong(
    "type_of_name", cause="An unknown name was given a type. It has none, so the rule must raise."
)
def float_for_unknown(node, env):
    return env.get(node.name, Float())


@wrong("type_of_name", says="must be a node")
def points_at_the_string(node, env):
    need(node.name in env, node.name, "a bound name", node.name)
    return env[node.name]


@wrong(
    "type_of_name",
    cause="Names that differ only in case were taken for one. Look the name up exactly as it is.",
)
def ignores_the_case(node, env):
    need(node.name.lower() in env, node, "a bound name", node.name)
    return env[node.name.lower()]


@wrong("type_of_name", says="as `setdefault` does")
def leaves_none_behind(node, env):
    need(env.setdefault(node.name), node, "a bound name", node.name)
    return env[node.name]


@wrong("type_of_name", says="even `Integer(0)`")
def knows_tensors_and_models_only(node, env):
    need(isinstance(env.get(node.name), Tensor | Model), node, "a bound name", node.name)
    return env[node.name]


@wrong("type_of_name", says="Does a part of a name match")
def completes_the_name(node, env):
    matches = [name for name in env if name.startswith(node.name)]
    need(matches, node, "a bound name", node.name)
    return env[matches[0]]


def join_models(node, first, second, fits):
    need(fits, node.second, first.out_dim, second, "Shape mismatch in Seq")
    return Model(first.in_dim, second.out_dim)


def need_layers(node, first, second):
    need(is_layer(first), node.first, "a layer", first)
    need(is_layer(second), node.second, "a layer", second)


@wrong(
    "type_of_seq",
    cause="An activation lost a width here. It keeps the width, so the result is the other "
    "side's type.",
)
def wildcard_relu(node, first, second):
    need_layers(node, first, second)
    first, second = (Model(None, None) if t == Activation() else t for t in (first, second))
    inner = (first.out_dim, second.in_dim)
    return join_models(node, first, second, None in inner or inner[0] == inner[1])


@wrong(
    "type_of_seq",
    cause="A tensor next to an activation was accepted. Both parts must be layers, also when the "
    "other one is an activation.",
)
def activation_before_kinds(node, first, second):
    if Activation() in (first, second):
        return second if first == Activation() else first
    need_layers(node, first, second)
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", says="Only a `Model` has widths")
def models_only(node, first, second):
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", says="must be a node")
def blames_a_type(node, first, second):
    need(first.out_dim == second.in_dim, second, first.out_dim, second, "Shape mismatch in Seq")
    return Model(first.in_dim, second.out_dim)


@wrong("type_of_seq", cause=SAME_OBJECT)
def identical_widths(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.out_dim is second.in_dim)


@wrong("type_of_seq", says="without parentheses")
def compares_with_the_class(node, first, second):
    need_layers(node, first, second)
    if Activation in (first, second):
        return second if first == Activation else first
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong(
    "type_of_seq",
    cause="A model was refused as the first part, though it is a layer. Test the type `first`, "
    "not `node.first`, and use `isinstance`, not `== Model`.",
)
def kinds_of_the_nodes(node, first, second):
    need_layers(node, node.first, node.second)
    return join_models(node, first, second, first.out_dim == second.in_dim)


@right("type_of_seq")
def by_pairs(node, left, right):
    match left, right:
        case Model(a, b), Model(c, d) if b == c:
            return Model(a, d)
        case Model(_, b), Model(_, d):
            raise TypeCheckError(node.second, "Shape mismatch in Seq", Model(b, d), right)
        case (Activation(), Model() | Activation() as other) | (Model() as other, Activation()):
            return other
        case Model() | Activation(), _:
            raise TypeCheckError(node.second, "No layer", "a layer", right)
    raise TypeCheckError(node.first, "No layer", "a layer", left)


@right("type_of_seq")
def by_filtering(node, first, second):
    need_layers(node, first, second)
    models = [part for part in (first, second) if isinstance(part, Model)]
    if len(models) < 2:
        return models[0] if models else Activation()
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong(
    "type_of_seq",
    cause="Two models that meet were refused. The widths that must be equal are the first's "
    "output and the second's input.",
)
def compares_the_outer_widths(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.in_dim == second.out_dim)


@wrong(
    "type_of_seq",
    cause="Two models that do not meet were accepted. The first's output must be exactly as wide "
    "as the second's input.",
)
def never_compares(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, True)


@wrong("type_of_seq", says="wider, narrower and 1")
def allows_a_wider_input(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.out_dim <= second.in_dim)


@wrong("type_of_seq", cause=OUTER_WIDTHS)
def keeps_the_inner_widths(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    join_models(node, first, second, first.out_dim == second.in_dim)
    return Model(first.out_dim, second.in_dim)


@wrong("type_of_seq", cause=OUTER_WIDTHS)
def gives_the_second(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    join_models(node, first, second, first.out_dim == second.in_dim)
    return second


@wrong("type_of_seq", cause=OUTER_WIDTHS)
def gives_the_first(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    join_models(node, first, second, first.out_dim == second.in_dim)
    return first


@wrong("type_of_seq", cause=OTHER_SIDE)
def gives_the_activation(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return Activation()
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", cause=OTHER_SIDE)
def always_the_first(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return first
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong(
    "type_of_seq",
    cause="Two activations in a row were refused. They are sound, and give an activation.",
)
def refuses_two_activations(node, first, second):
    need_layers(node, first, second)
    need(first != Activation() or second != first, node.second, "a model", second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", says="on either side and next to either kind")
def tests_the_second_only(node, first, second):
    need(is_layer(second), node.second, "a layer", second)
    need(is_layer(first) or second == Activation(), node.first, "a layer", first)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", says="a part that is not at fault")
def blames_the_whole_seq(node, first, second):
    for found in (first, second):
        need(is_layer(found), node, "a layer", found)
    if Activation() in (first, second):
        return second if first == Activation() else first
    return join_models(node, first, second, first.out_dim == second.in_dim)


@wrong("type_of_seq", says="Use those very words")
def words_of_its_own(node, first, second):
    need_layers(node, first, second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    need(first.out_dim == second.in_dim, node.second, first.out_dim, second)
    return Model(first.in_dim, second.out_dim)


@wrong("type_of_seq", says="shortcut for equal types")
def equal_types_always_meet(node, first, second):
    need(is_layer(first), node.first, "a layer", first)
    need(is_layer(second), node.second, "a layer", second)
    if first == second or Activation() in (first, second):
        return second if first == Activation() else first
    need(
        first.out_dim == second.in_dim, node.second, first.out_dim, second, "Shape mismatch in Seq"
    )
    return Model(first.in_dim, second.out_dim)


@wrong("type_of_seq", says="a part that is not at fault")
def blames_a_sound_activation(node, first, second):
    match first, second:
        case Model(a, b), Model(c, d):
            if b != c:
                raise TypeCheckError(
                    node.second, "Shape mismatch in Seq", f"a model that takes {b}", second
                )
            return Model(a, d)
        case Activation(), Model() | Activation():
            return second
        case Model(), Activation():
            return first
        case Model(), _:
            raise TypeCheckError(node.second, "Not a layer", "a layer", second)
    raise TypeCheckError(node.first, "Not a layer", "a layer", first)


@wrong("type_of_seq", says="Such a model is no special case")
def round_trip_is_an_activation(node, first, second):
    need(is_layer(first), node.first, "a layer", first)
    need(is_layer(second), node.second, "a layer", second)
    if Activation() in (first, second):
        return second if first == Activation() else first
    need(
        first.out_dim == second.in_dim, node.second, first.out_dim, second, "Shape mismatch in Seq"
    )
    return Activation() if first.in_dim == second.out_dim else Model(first.in_dim, second.out_dim)


@wrong(
    "type_of_forward",
    cause="An activation was applied to a number. An activation needs a tensor too, so test `x` "
    "before you return it.",
)
def activation_takes_anything(node, model, x):
    if model == Activation():
        return x
    need(isinstance(model, Model), node.model, "a layer", model)
    need(x == Tensor(model.in_dim), node.x, Tensor(model.in_dim), x)
    return Tensor(model.out_dim)


@wrong(
    "type_of_forward",
    cause="This is the type of the input. The result is a tensor as wide as the model's output.",
)
def keeps_the_size(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if isinstance(model, Model):
        need(x.size == model.in_dim, node.x, model.in_dim, x)
    return x


@wrong(
    "type_of_forward",
    cause="An activation was refused. It can be applied: it takes a tensor of any size, and "
    "keeps that size.",
)
def no_activations(node, model, x):
    need(isinstance(model, Model), node.model, "a model", model)
    need(x == Tensor(model.in_dim), node.x, Tensor(model.in_dim), x)
    return Tensor(model.out_dim)


@wrong("type_of_forward", says="mentions the width that would fit")
def vague_error(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.in_dim, node.x, "another size", x)
    return Tensor(model.out_dim)


@wrong(
    "type_of_forward",
    cause="A model was refused, though it can be applied. Test the type `model`, not "
    "`node.model`, and use `isinstance`, not `== Model`.",
)
def kind_of_the_node(node, model, x):
    need(is_layer(node.model), node.model, "a layer", model)
    return Tensor(model.out_dim)


@wrong("type_of_forward", says="the whole type")
def reports_the_size(node, model, x):
    need(x.size == model.in_dim, node.x, model.in_dim, x.size)
    return Tensor(model.out_dim)


@right("type_of_forward")
def by_cases(node, model, x):
    match model, x:
        case Activation(), Tensor(n):
            return Tensor(n)
        case Model(i, o), Tensor(n) if i == n:
            return Tensor(o)
        case Model(i, _), _:
            raise TypeCheckError(node.x, "Bad input", f"{i} entries", x)
        case Activation(), _:
            raise TypeCheckError(node.x, "Bad input", "a tensor", x)
    raise TypeCheckError(node.model, "Cannot apply this", "a layer", model)


@right("type_of_forward")
def activation_as_square_model(node, net, vector):
    need(isinstance(vector, Tensor), node.x, "a tensor", str(vector))
    if net == Activation():
        net = Model(vector.size, vector.size)
    need(isinstance(net, Model), node.model, "a layer", str(net))
    need(net.in_dim == vector.size, node.x, net.in_dim, str(vector))
    return Tensor(net.out_dim)


@wrong(
    "type_of_forward",
    cause="A tensor that fits was refused. The `size` of the type `x` (not of `node.x`) must "
    "match the model's input width, not its output's.",
)
def compares_with_the_output(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.out_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong(
    "type_of_forward",
    cause="A tensor that is too small was accepted. Its size must equal the model's input width.",
)
def any_size(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    return Tensor(model.out_dim)


@wrong("type_of_forward", says="larger, smaller and 1")
def allows_a_larger_tensor(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size >= model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong(
    "type_of_forward",
    cause="This is the type of the model. Applying it gives a tensor, as wide as the model's "
    "output.",
)
def gives_the_model(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return model


@wrong("type_of_forward", cause="This is the width alone. Wrap it in `Tensor(...)`.")
def gives_the_width(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return model.out_dim


@wrong(
    "type_of_forward",
    cause="Applying an activation gave an activation. It gives a tensor, of the size that came in.",
)
def activation_gives_itself(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return model
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong("type_of_forward", cause=SAME_OBJECT)
def identical_sizes(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size is model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong(
    "type_of_forward",
    cause="A tensor was applied as if it were a layer. Only a model or an activation can be "
    "applied.",
)
def all_else_is_an_activation(node, model, x):
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if not isinstance(model, Model):
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong("type_of_forward", says="whichever kind of layer it goes to")
def refuses_numbers_only(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor) or model == Activation() and is_layer(x), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


@wrong("type_of_forward", says="is still a tensor")
def one_output_is_a_float(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation():
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return Float() if model.out_dim == 1 else Tensor(model.out_dim)


@wrong("type_of_forward", says="only an activation takes any size")
def square_keeps_any_size(node, model, x):
    need(is_layer(model), node.model, "a layer", model)
    need(isinstance(x, Tensor), node.x, "a tensor", x)
    if model == Activation() or model.in_dim == model.out_dim:
        return x
    need(x.size == model.in_dim, node.x, model.in_dim, x)
    return Tensor(model.out_dim)


def need_data(node, model, x, y):
    need(isinstance(model, Model), node.model, "a model", model)
    need(x == Tensor(model.in_dim), node.x, Tensor(model.in_dim), x)
    need(y == Tensor(model.out_dim), node.y, Tensor(model.out_dim), y)


def need_settings(node, epochs, lr):
    need(isinstance(epochs, Integer) and epochs.value > 0, node.epochs, "1 or more", epochs)
    need(isinstance(lr, Float), node.lr, Float(), lr)


@wrong("type_of_train", says="from its type, not its node")
def epochs_from_the_node(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need(node.epochs.value >= 1, node.epochs, "1 or more", epochs)
    need(lr == Float(), node.lr, Float(), lr)
    return model


@wrong(
    "type_of_train",
    cause="A target that is too small was accepted. `y` must match the model's output width, and "
    "a target of size 1 is no exception.",
)
def ignores_the_target(node, model, x, y, epochs, lr):
    need(isinstance(model, Model), node.model, "a model", model)
    need(x == Tensor(model.in_dim), node.x, Tensor(model.in_dim), x)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="This is the type of a prediction. `train` gives the trained model, whose widths have "
    "not changed.",
)
def gives_the_prediction(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, epochs, lr)
    return y


@wrong(
    "type_of_train",
    cause="An integer was accepted as the learning rate. It must be a `Float`, and an integer is "
    "not one.",
)
def any_number_as_rate(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, epochs, Float() if isinstance(lr, Integer) else lr)
    return model


@wrong("type_of_train", says="is its `.value`")
def compares_the_type_with_one(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need(epochs >= 1, node.epochs, "1 or more", epochs)
    return model


@wrong(
    "type_of_train",
    cause="This learning rate is fine. Its type equals `Float()`, with the parentheses, and is "
    "no `float` and no `FloatLiteral`.",
)
def wants_a_python_float(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need(isinstance(lr, float), node.lr, "a float", lr)
    return model


@right("type_of_train")
def settings_first(node, model, x, y, epochs, lr):
    need_settings(node, epochs, lr)
    need_data(node, model, x, y)
    return Model(x.size, y.size)


@right("type_of_train")
def by_table(node, *types):
    model, _, _, epochs, _ = types
    need(type(model) is Model, node.model, "a model", model)
    count = Integer(max(1, getattr(epochs, "value", 1)))
    wanted = [model, Tensor(model.in_dim), Tensor(model.out_dim), count, Float()]
    for part, expected, found in zip(node.parts().values(), wanted, types, strict=True):
        need(found == expected, part, expected, found)
    return model


@wrong(
    "type_of_train",
    cause="A model was refused, though it can be trained. Test the type `model`, not "
    "`node.model`, and use `isinstance`, not `== Model`.",
)
def kind_of_the_model_node(node, model, x, y, epochs, lr):
    need_data(node, node.model, x, y)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="An input that fits was refused. The type `x` must be a tensor of the model's input "
    "width, not its output's.",
)
def input_against_the_output(node, model, x, y, epochs, lr):
    need_data(node, model, y, x)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="A target that fits was refused. The type `y` must be a tensor of the model's output "
    "width, not its input's.",
)
def target_against_the_input(node, model, x, y, epochs, lr):
    need_data(node, Model(model.in_dim, model.in_dim), x, y)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="An input that is too large was accepted. `x` must match the model's input width.",
)
def ignores_the_input(node, model, x, y, epochs, lr):
    need_data(node, model, Tensor(getattr(model, "in_dim", 0)), y)
    need_settings(node, epochs, lr)
    return model


@wrong("type_of_train", says="exactly the model's width on that side")
def broadcasts_the_input(node, model, x, y, epochs, lr):
    if x == Tensor(1):
        x = Tensor(model.in_dim)
    need_data(node, model, x, y)
    need_settings(node, epochs, lr)
    return model


@wrong("type_of_train", cause="An activation was accepted. It has no weights to train.")
def trains_an_activation(node, model, x, y, epochs, lr):
    if model == Activation():
        return model
    need_data(node, model, x, y)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="These epochs are fine. Their type is an `Integer`, not an `int` or an `IntLiteral`, "
    "and the number is its `.value`.",
)
def wants_a_python_int(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need(isinstance(epochs, int), node.epochs, "an integer", epochs)
    need_settings(node, epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="One epoch, given by a name, was refused. One is enough, and the rule judges the type "
    "`epochs`, not its node.",
)
def wants_two_epochs(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, epochs, lr)
    need(epochs.value > 1, node.epochs, "more epochs", epochs)
    return model


@wrong(
    "type_of_train",
    cause="A learning rate that is given by a name was refused. Judge the type `lr`, not its node.",
)
def wants_a_literal_rate(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, epochs, lr)
    need(isinstance(node.lr, FloatLiteral), node.lr, "a float", lr)
    return model


@wrong("type_of_train", cause="Zero epochs were accepted. Their `value` must be at least 1.")
def allows_zero_epochs(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, Integer(1) if epochs == Integer(0) else epochs, lr)
    return model


@wrong("type_of_train", cause="A float was accepted as the epochs. They must be an `Integer`.")
def allows_float_epochs(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, Integer(1) if epochs == Float() else epochs, lr)
    return model


@wrong(
    "type_of_train", cause="Negative epochs were accepted. Refuse every value below 1, not just 0."
)
def allows_negative_epochs(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, Integer(abs(epochs.value)) if isinstance(epochs, Integer) else epochs, lr)
    return model


@wrong(
    "type_of_train",
    cause="A tensor was accepted as the learning rate. A `Float` is the only type that it can "
    "have.",
)
def refuses_integer_rates_only(node, model, x, y, epochs, lr):
    need_data(node, model, x, y)
    need_settings(node, epochs, lr if isinstance(lr, Integer) else Float())
    return model


@wrong("type_of_train", says="of one type were accepted")
def keeps_its_rules_by_type(node, model, x, y, epochs, lr):
    if not isinstance(model, Model):
        raise TypeCheckError(node.model, "Bad part", "a model", model)
    rules = {
        y: (node.y, Tensor(model.out_dim)),
        x: (node.x, Tensor(model.in_dim)),
        lr: (node.lr, Float()),
    }
    for t, (n, want) in rules.items():
        if t != want:
            raise TypeCheckError(n, "Bad part", want, t)
    if not isinstance(epochs, Integer) or epochs.value < 1:
        raise TypeCheckError(node.epochs, "Bad part", "a positive integer", epochs)
    return model


@wrong("type_of_train", says="Keep each node together with its type")
def finds_the_part_by_its_type(node, model, x, y, epochs, lr):
    parts = {lr: node.lr, epochs: node.epochs, y: node.y, x: node.x}
    need(isinstance(model, Model), node.model, "a model", model)
    need(x == Tensor(model.in_dim), parts[x], model.in_dim, x)
    need(y == Tensor(model.out_dim), parts[y], model.out_dim, y)
    need(isinstance(epochs, Integer) and epochs.value > 0, parts[epochs], "epochs", epochs)
    need(lr == Float(), parts[lr], "a float", lr)
    return model


@wrong("type_of_let", says="Give the body a new one")
def assigns_into_env(node, env, check):
    env[node.name] = check(node.bound, env)
    return check(node.body, env)


@wrong(
    "type_of_let",
    cause="The body still sees the older binding of the name. A new binding shadows an older "
    "one, so it goes into the dict last.",
)
def oldest_wins(node, env, check):
    return check(node.body, {node.name: check(node.bound, env), **env})


@wrong("type_of_let", cause="The body sees the new name alone. It sees all the older names too.")
def forgets_outer_names(node, env, check):
    return check(node.body, {node.name: check(node.bound, env)})


@wrong("type_of_let", says="skips the code that would undo")
def restores_only_on_success(node, env, check):
    saved = dict(env)
    env[node.name] = check(node.bound, env)
    result = check(node.body, env)
    env.clear()
    env.update(saved)
    return result


@right("type_of_let")
def by_chain(node, env, check):
    return check(node.body, ChainMap({node.name: check(node.bound, env)}, env))


@right("type_of_let")
def by_copy(expr, scope, recurse):
    inner = scope.copy()
    inner[expr.name] = recurse(expr=expr.bound, env=inner)
    return recurse(expr=expr.body, env=inner)


@wrong("type_of_let", cause="This is the type of `node.bound`. A `let` has the type of its body.")
def type_of_the_bound(node, env, check):
    check(node.body, {**env, node.name: check(node.bound, env)})
    return check(node.bound, env)


@wrong(
    "type_of_let",
    cause="The name is bound to the node `node.bound`. Bind it to that node's type, which "
    "`check` gives.",
)
def binds_the_node(node, env, check):
    return check(node.body, {**env, node.name: node.bound})


@wrong(
    "type_of_let",
    cause="The body is checked without the new name. Give it an environment that also binds "
    "`node.name`.",
)
def binds_nothing(node, env, check):
    return check(node.body, env)


@wrong(
    "type_of_let", cause='The new binding is called `"name"`. Its key is the value of `node.name`.'
)
def binds_the_word_name(node, env, check):
    return check(node.body, dict(env, name=check(node.bound, env)))


@wrong("type_of_let", says="is checked in the caller's environment")
def bound_sees_nothing(node, env, check):
    return check(node.body, {**env, node.name: check(node.bound, {})})


@wrong("type_of_let", says="an error of the whole `let`")
def swallows_the_error(node, env, check):
    try:
        return check(node.body, {**env, node.name: check(node.bound, env)})
    except TypeCheckError:
        return None


@wrong("type_of_let", says="let it pass through")
def wraps_the_error(node, env, check):
    try:
        return check(node.body, {**env, node.name: check(node.bound, env)})
    except TypeCheckError as error:
        raise TypeCheckError(node, "Bad let", error.expected, error.found) from error


@wrong("type_of_let", says="`dict.update` returns None")
def passes_what_update_returns(node, env, check):
    return check(node.body, dict(env).update({node.name: check(node.bound, env)}))


@wrong("type_of_let", says="the body gets all of it")
def binds_only_where_there_are_names(node, env, check):
    bound = check(node.bound, env)
    return check(node.body, env and {**env, node.name: bound})


def dispatch(expr, env, recurse):
    """Every form but `let`, with the types of the parts from `recurse`."""
    types = [recurse(part, env) for part in expr.parts().values()]
    rules = {
        IntLiteral: lambda node: Integer(node.value),
        FloatLiteral: lambda node: Float(),
        Relu: lambda node: Activation(),
        Name: lambda node: type_of_name(node, env),
        TensorLiteral: type_of_tensor,
        Linear: type_of_linear,
        Seq: type_of_seq,
        Forward: type_of_forward,
        Train: type_of_train,
    }
    return rules[type(expr)](expr, *types)


@wrong(
    "typecheck",
    cause="`forward` refused its model, though it is one. Hand each rule the types of the parts, "
    "in order, each worked out by `typecheck` in `env`.",
)
def hands_over_nodes(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    return dispatch(expr, env, lambda part, env: part)


@wrong("typecheck", says="Is a case missing")
def no_case_for_let(expr, env):
    if not isinstance(expr, Let):
        return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A name was accepted after its `let` had ended. A binding ends with the body of its "
    "`let`, so the body needs a new dict.",
)
def one_shared_env(expr, env):
    if isinstance(expr, Let):
        env[expr.name] = typecheck(expr.bound, env)
        return typecheck(expr.body, env)
    return dispatch(expr, env, typecheck)


@wrong("typecheck", says="a program with a `linear` with a width below 1")
def skips_the_linear_rule(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Linear):
        return Model(expr.in_dim, expr.out_dim)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A name kept its older type inside a `let` that binds it again. The newest binding wins.",
)
def first_binding_stays(expr, env):
    if isinstance(expr, Let):
        return typecheck(expr.body, {expr.name: typecheck(expr.bound, env)} | env)
    return dispatch(expr, env, typecheck)


@wrong("typecheck", says="the name `check` belongs to the tests")
def hands_over_the_wrong_check(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, check)
    return dispatch(expr, env, typecheck)


@right("typecheck")
def by_dict_of_rules(expr, env=None):
    env = env or {}
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    return dispatch(expr, env, typecheck)


@right("typecheck")
def lets_in_a_loop(node, scope):
    while isinstance(node, Let):
        node, scope = node.body, scope | {node.name: typecheck(node.bound, scope)}
    return dispatch(node, scope, typecheck)


@wrong("typecheck", says="the body needs a new dict")
def binds_in_the_callers_dict(expr, env):
    if isinstance(expr, Let):
        env[expr.name] = typecheck(expr.bound, dict(env))
        return typecheck(expr.body, env)
    return dispatch(expr, env, lambda part, env: typecheck(part, dict(env)))


@wrong("typecheck", cause="The `Integer` holds the whole node. It holds the number, `expr.value`.")
def integer_holds_the_node(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, IntLiteral):
        return Integer(expr)
    return dispatch(expr, env, typecheck)


@wrong("typecheck", cause="This is the number itself. Its type is `Integer(value)`.")
def number_for_type(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, IntLiteral):
        return expr.value
    return dispatch(expr, env, typecheck)


@wrong("typecheck", cause="`Float()` takes no value. Only an `Integer` keeps its number.")
def float_with_a_value(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, FloatLiteral):
        return Float(expr.value)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="The number 0 was refused. Any number is a sound expression: only `train` asks for a "
    "positive integer.",
)
def positive_integers_only(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, IntLiteral):
        need(expr.value > 0, expr, "a positive integer", expr.value)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A name that is in scope was refused inside a larger expression. Pass `env` on to "
    "every part.",
)
def parts_see_no_names(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    return dispatch(expr, env, lambda part, _: typecheck(part, {}))


@wrong(
    "typecheck",
    cause="A `seq` of two models that meet was refused. Does its rule get the two types in "
    "order, the first part's first?",
)
def seq_parts_exchanged(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Seq):
        return type_of_seq(expr, typecheck(expr.second, env), typecheck(expr.first, env))
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A `train` refused an input that fits. Does its rule get the types of all five parts, "
    "in order?",
)
def train_data_exchanged(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Train):
        model, x, y, *rest = (typecheck(part, env) for part in expr.parts().values())
        return type_of_train(expr, model, y, x, *rest)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A `train` refused epochs that are sound. Does its rule get the types of the epochs "
    "and the rate, in that order, each worked out in `env`?",
)
def settings_as_nodes(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Train):
        data = (typecheck(part, env) for part in (expr.model, expr.x, expr.y))
        return type_of_train(expr, *data, expr.epochs, expr.lr)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A `train` of zero epochs was accepted. Hand all five parts to its rule: the epochs "
    "must be at least 1, also when they come through a `let`.",
)
def skips_the_train_rule(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Train):
        return typecheck(expr.model, env)
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="An empty tensor that is never used was accepted. Every part goes through its rule, "
    "also one that is never used.",
)
def skips_the_tensor_rule(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, TensorLiteral):
        return Tensor(len(expr.entries))
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="Two layers whose widths do not meet were accepted, with a `relu` between them. Every "
    "`seq` goes through its rule, and a width must be carried through `relu`.",
)
def skips_the_seq_rule(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Seq):
        models = [t for p in expr.parts().values() if (t := typecheck(p, env)) != Activation()]
        return Model(models[0].in_dim, models[-1].out_dim) if models else Activation()
    return dispatch(expr, env, typecheck)


@wrong(
    "typecheck",
    cause="A name that is in scope was refused as the learning rate. Pass `env` on to every "
    "part of a `train`.",
)
def settings_see_no_names(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Train):
        data = [typecheck(part, env) for part in (expr.model, expr.x, expr.y, expr.epochs)]
        return type_of_train(expr, *data, typecheck(expr.lr, {}))
    return dispatch(expr, env, typecheck)


@wrong("typecheck", says="no type remembered from an earlier call")
def remembers_each_name(expr, env):
    known = vars(remembers_each_name).setdefault("known", {})
    if isinstance(expr, Name):
        return known.setdefault(expr.name, type_of_name(expr, env))
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    return dispatch(expr, env, typecheck)


@wrong("typecheck", says="whatever its type must be")
def guesses_the_rate_of_a_let(expr, env):
    if isinstance(expr, Let):
        return type_of_let(expr, env, typecheck)
    if isinstance(expr, Train) and isinstance(expr.lr, Let) and isinstance(expr.lr.body, Let):
        data = [typecheck(part, env) for part in (expr.model, expr.x, expr.y, expr.epochs)]
        return type_of_train(expr, *data, Float())
    return dispatch(expr, env, typecheck)


@wrong("typecheck", says="Do not catch it")
def blames_the_whole_expression(expr, env):
    try:
        if isinstance(expr, Let):
            return type_of_let(expr, env, typecheck)
        return dispatch(expr, env, typecheck)
    except TypeCheckError as error:
        raise TypeCheckError(expr, error.problem, error.expected, error.found) from None


@wrong(
    "typecheck",
    cause="A float with a whole value was given the type of an integer. The kind of literal "
    "decides, not its value.",
)
def takes_a_whole_float_for_an_integer(expr, env):
    match expr:
        case IntLiteral(v) | FloatLiteral(v):
            return Integer(int(v)) if v == int(v) else Float()
        case Relu():
            return Activation()
        case TensorLiteral():
            return type_of_tensor(expr)
        case Linear():
            return type_of_linear(expr)
        case Name():
            return type_of_name(expr, env)
        case Let():
            return type_of_let(expr, env, typecheck)
        case Seq(a, b):
            return type_of_seq(expr, typecheck(a, env), typecheck(b, env))
        case Forward(a, b):
            return type_of_forward(expr, typecheck(a, env), typecheck(b, env))
        case Train(m, x, y, n, lr):
            return type_of_train(expr, *[typecheck(p, env) for p in (m, x, y, n, lr)])


@wrong("typecheck", says="would undo a binding")
def undoes_the_binding_on_success(expr, env):
    if not isinstance(expr, Let):
        return dispatch(expr, env, typecheck)
    before = dict(env)
    env[expr.name] = typecheck(expr.bound, env)
    result = typecheck(expr.body, env)
    env.clear()
    env.update(before)
    return result


def described_leaves(init, key, sizes):
    return jax.tree.leaves(jax.eval_shape(functools.partial(init, sizes=sizes), key))


@wrong("param_bytes", says="really run")
def allocates(init, key, sizes):
    return sum(leaf.nbytes for leaf in jax.tree.leaves(init(key, sizes)))


@wrong("param_bytes", says="really run")
def allocates_under_jit(init, key, sizes):
    params = jax.jit(init, static_argnums=1)(key, sizes)
    return sum(leaf.nbytes for leaf in jax.tree.leaves(params))


@wrong(
    "param_bytes",
    cause="If `sizes` is an argument of `eval_shape`, it is traced, and cannot make a shape. "
    "Keep it inside a function that takes only the key.",
)
def traces_the_sizes(init, key, sizes):
    leaves = jax.tree.leaves(jax.eval_shape(init, key, sizes))
    return sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", cause="Not every entry has 4 bytes. Ask the leaf's dtype for its `itemsize`.")
def four_bytes_each(init, key, sizes):
    return 4 * sum(leaf.size for leaf in described_leaves(init, key, sizes))


@wrong("param_bytes", cause=INT32)
def sums_in_int32(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return jnp.sum(jnp.array([leaf.size * leaf.dtype.itemsize for leaf in leaves]))


@wrong(
    "param_bytes",
    cause="A description has no `nbytes`. Work that out from its `size` and its dtype's "
    "`itemsize`.",
)
def asks_for_nbytes(init, key, sizes):
    return sum(leaf.nbytes for leaf in described_leaves(init, key, sizes))


@wrong(
    "param_bytes",
    cause="`jnp.sum` takes no list, and its integers end near 2.1 billion. Use Python's `sum`.",
)
def sums_a_list_in_jax(init, key, sizes):
    return jnp.sum([leaf.size * leaf.dtype.itemsize for leaf in described_leaves(init, key, sizes)])


@right("param_bytes")
def by_jaxpr(init, key, sizes):
    outputs = jax.make_jaxpr(init, static_argnums=1)(key, sizes).out_avals
    return sum(math.prod(out.shape) * np.dtype(out.dtype).itemsize for out in outputs)


@right("param_bytes")
def closes_over_everything(make, rng, dims):
    shapes = jax.eval_shape(lambda: make(rng, dims))
    return jax.tree.reduce(lambda total, leaf: total + leaf.size * leaf.dtype.itemsize, shapes, 0)


@wrong("param_bytes", cause=INT32)
def multiplies_in_int32(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(int(jnp.prod(jnp.array(leaf.shape, int))) * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", cause="This counts entries. Multiply each leaf's by the bytes in one entry.")
def counts_entries(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(leaf.size for leaf in leaves)


@wrong("param_bytes", cause="This counts bits. A byte has eight of them.")
def counts_bits(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return 8 * sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)


@wrong(
    "param_bytes",
    cause="Only the first axis of each leaf counts here. Its number of entries is its `size`.",
)
def first_axis_only(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(leaf.shape[0] * leaf.dtype.itemsize for leaf in leaves)


@wrong(
    "param_bytes",
    cause="The lengths of a leaf's axes were added. Its number of entries is their product, "
    "`size`.",
)
def adds_the_axes(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(sum(leaf.shape) * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", cause="Every entry was counted as 2 bytes. Each leaf has its own dtype.")
def one_dtype_for_all(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(leaf.size * leaves[0].dtype.itemsize for leaf in leaves)


@wrong(
    "param_bytes",
    cause="The count is right, but it is a float. `np.prod(())` is 1.0, so a scalar leaf does "
    "that. Use `leaf.size`.",
)
def bytes_as_a_float(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(np.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves)


@wrong(
    "param_bytes",
    cause="The result of `init` may be nested. `jax.tree.leaves` reaches the leaves at any depth.",
)
def top_level_only(init, key, sizes):
    leaves = jax.eval_shape(lambda key: init(key, sizes), key).values()
    return sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", cause="Integer leaves were left out. Every leaf counts, with its own dtype.")
def floats_only(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(
        leaf.size * leaf.dtype.itemsize
        for leaf in leaves
        if jnp.issubdtype(leaf.dtype, jnp.floating)
    )


@wrong("param_bytes", cause="`init` takes `sizes` as one tuple. Pass it without a star.")
def spreads_the_sizes(init, key, sizes):
    leaves = jax.tree.leaves(jax.eval_shape(lambda key: init(key, *sizes), key))
    return sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", cause="A description has no `itemsize`. Its `dtype` has.")
def itemsize_of_the_leaf(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(leaf.size * leaf.itemsize for leaf in leaves)


@wrong(
    "param_bytes",
    cause="`init` was called, and `eval_shape` got its result. Hand it a function, which it then "
    "traces without running.",
)
def calls_init_first(init, key, sizes):
    leaves = jax.tree.leaves(jax.eval_shape(init(key, sizes)))
    return sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)


@wrong("param_bytes", says="in a dict by name")
def counts_each_name_once(init, key, sizes):
    leaves = jax.tree.leaves_with_path(jax.eval_shape(lambda key: init(key, sizes), key))
    return sum({path[-1]: leaf.size * leaf.dtype.itemsize for path, leaf in leaves}.values())


@wrong("param_bytes", says="Each takes its own memory")
def counts_each_form_once(init, key, sizes):
    return sum(leaf.size * leaf.dtype.itemsize for leaf in set(described_leaves(init, key, sizes)))


@wrong("param_bytes", says="Does a scalar count as one entry")
def scalars_take_no_room(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(leaf.size * leaf.dtype.itemsize for leaf in leaves if leaf.shape)


@wrong("param_bytes", says="a boolean, complex or empty leaf")
def empty_counts_as_one(init, key, sizes):
    return sum(
        (leaf.size or 1) * leaf.dtype.itemsize for leaf in described_leaves(init, key, sizes)
    )


@wrong("param_bytes", says="one of several gigabytes")
def stops_at_the_largest_int32(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return int(jnp.float32(sum(leaf.size * leaf.dtype.itemsize for leaf in leaves)).astype(int))


@wrong("param_bytes", says="a huge one is not exact")
def multiplies_in_float32(init, key, sizes):
    leaves = described_leaves(init, key, sizes)
    return sum(int(np.prod(np.float32(leaf.shape))) * leaf.dtype.itemsize for leaf in leaves)


def search(layers, x, step, errors=(TypeError, ValueError)):
    for index, layer in enumerate(layers):
        try:
            x = step(layer, x)
        except errors:
            return index


@wrong("first_misfit", cause=CATCH_BOTH)
def type_errors_only(layers, x):
    return search(layers, x, jax.eval_shape, TypeError)


@wrong("first_misfit", says="a bug is not reported as a misfit")
def catches_everything(layers, x):
    return search(layers, x, jax.eval_shape, Exception)


@wrong("first_misfit", cause="Each layer takes the output of the one before, not the first `x`.")
def same_input_for_all(layers, x):
    return search(layers, x, lambda layer, _: jax.eval_shape(layer, x))


@wrong("first_misfit", says="really run")
def runs_on_zeros(layers, x):
    return search(layers, jnp.zeros(x.shape, x.dtype), lambda layer, x: layer(x))


@wrong(
    "first_misfit",
    cause="A layer got floats where it needed integers. Pass on both the shape and the dtype: "
    "the whole description.",
)
def forgets_the_dtype(layers, x):
    return search(layers, x, lambda layer, x: jax.eval_shape(layer, spec(*x.shape)))


@wrong(
    "first_misfit",
    cause="Layer 1 fits. Hand it the whole description that layer 0 gave, not its `.shape`.",
)
def passes_on_the_shape(layers, x):
    return search(layers, x, lambda layer, x: jax.eval_shape(layer, x).shape)


@right("first_misfit")
def by_prefixes(layers, x):
    for end in range(len(layers)):
        chain = functools.partial(functools.reduce, lambda h, f: f(h), layers[: end + 1])
        try:
            jax.eval_shape(chain, x)
        except (ValueError, TypeError):
            return end


@right("first_misfit")
def in_one_trace(functions, start):
    found = []
    jax.eval_shape(lambda x: found.append(search(functions, x, lambda f, h: f(h))), start)
    return found[0]


@wrong("first_misfit", cause=CATCH_BOTH)
def value_errors_only(layers, x):
    index = search(layers, x, jax.eval_shape, ValueError)
    return index


@wrong(
    "first_misfit",
    cause="Layer 0 fits. A description cannot be computed with, so call each layer through "
    "`jax.eval_shape(layer, x)`.",
)
def calls_the_layers(layers, x):
    index = search(layers, x, lambda layer, x: layer(x))
    return index


@wrong("first_misfit", cause="This is the layer after the first misfit. Count from 0.")
def counts_from_one(layers, x):
    index = search(layers, x, jax.eval_shape)
    return None if index is None else index + 1


@wrong("first_misfit", cause=ALL_FIT)
def minus_one_for_none(layers, x):
    index = search(layers, x, jax.eval_shape)
    return -1 if index is None else index


@wrong("first_misfit", cause=ALL_FIT)
def length_for_none(layers, x):
    index = search(layers, x, jax.eval_shape)
    return len(layers) if index is None else index


@wrong("first_misfit", cause="This is the layer itself. Return its index.")
def gives_the_layer(layers, x):
    index = search(layers, x, jax.eval_shape)
    return None if index is None else layers[index]


@wrong(
    "first_misfit",
    cause="It finds no misfit. Try every layer in turn: return the index from the `except`, and "
    "None only after the loop.",
)
def first_layer_only(layers, x):
    index = search(layers[:1], x, jax.eval_shape)
    return index


@wrong("first_misfit", cause="A misfit in the last layer is missed. Try every layer.")
def skips_the_last_layer(layers, x):
    index = search(layers[:-1], x, jax.eval_shape)
    return index


@wrong(
    "first_misfit",
    cause="A misfit in the first layer gives None. The index 0 is a proper result, though Python "
    "counts it as false.",
)
def zero_is_false(layers, x):
    index = search(layers, x, jax.eval_shape)
    return index or None


@wrong("first_misfit", says="Catch TypeError and ValueError only")
def catches_index_errors(layers, x):
    index = search(layers, x, jax.eval_shape, (TypeError, ValueError, IndexError))
    return index


@wrong("first_misfit", cause="This is the last misfit. Stop at the first one.")
def keeps_searching(layers, x):
    found = None
    for index, layer in enumerate(layers):
        try:
            x = jax.eval_shape(layer, x)
        except (TypeError, ValueError):
            found = index
    return found


@wrong(
    "first_misfit",
    cause="Every layer is given the dtype of the first input. A layer may change the dtype, so "
    "pass on all of what `eval_shape` returns.",
)
def keeps_the_first_dtype(layers, x):
    for index, layer in enumerate(layers):
        try:
            x = jax.ShapeDtypeStruct(jax.eval_shape(layer, x).shape, x.dtype)
        except (TypeError, ValueError):
            return index
    return None


@wrong("first_misfit", says="Is an axis dropped, fixed or added")
def keeps_two_axes(layers, x):
    for index, layer in enumerate(layers):
        try:
            x = jax.eval_shape(lambda x, layer=layer: jnp.atleast_2d(layer(x)), x)
        except (TypeError, ValueError):
            return index
    return None


@wrong("first_misfit", says="Use `enumerate`")
def looks_the_layer_up(layers, x):
    for layer in layers:
        try:
            x = jax.eval_shape(layer, x)
        except (TypeError, ValueError):
            return layers.index(layer)
    return None


@wrong("first_misfit", says="Is the error's text examined")
def reads_the_message(layers, x):
    for index, layer in enumerate(layers):
        try:
            x = jax.eval_shape(layer, x)
        except (TypeError, ValueError) as error:
            if not any(word in str(error) for word in ("shape", "dimension")):
                raise
            return index
    return None


def mse_if(fits, predictions, targets):
    if not fits:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    return jnp.square(predictions - targets).mean()


@wrong("strict_mse", says="same size and length")
def compares_sizes(predictions, targets):
    return mse_if(predictions.size == targets.size, predictions, targets)


@wrong("strict_mse", says="same length on every axis")
def compares_ranks(predictions, targets):
    return mse_if(predictions.ndim == targets.ndim, predictions, targets)


@wrong("strict_mse", says="skip an `assert`")
def asserts(predictions, targets):
    assert predictions.shape == targets.shape
    return jnp.mean((predictions - targets) ** 2)


@wrong("strict_mse", says="Put both `.shape`s")
def bare_message(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError("The shapes differ")
    return jnp.mean((predictions - targets) ** 2)


@wrong("strict_mse", cause="This squares the mean. Square each difference first.")
def squares_last(predictions, targets):
    return jnp.mean(predictions - targets) ** 2


@wrong("strict_mse", says="returned, not raised")
def returns_the_refusal(predictions, targets):
    if predictions.shape != targets.shape:
        return ValueError(f"{predictions.shape} against {targets.shape}")
    return jnp.mean((predictions - targets) ** 2)


@right("strict_mse")
@jax.jit
def jitted(a, b):
    return mse_if(jnp.shape(a) == jnp.shape(b), a, b)


@right("strict_mse")
def by_dot_product(predictions, targets):
    if len(shapes := {predictions.shape, targets.shape}) > 1:
        raise ValueError(f"Two shapes: {shapes}")
    errors = (predictions - targets).ravel()
    return errors @ errors / errors.size


@wrong("strict_mse", cause="This is the sum. The loss is the mean.")
def sums_the_squares(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.sum(errors**2)


@wrong("strict_mse", cause="The differences are not squared.")
def not_squared(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(errors)


@wrong("strict_mse", cause="This is the mean of the absolute differences. Square them.")
def absolute_errors(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(abs(errors))


@wrong("strict_mse", cause="This is the root of the loss. Take no root.")
def root_of_the_mean(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(errors**2) ** 0.5


@wrong(
    "strict_mse",
    cause="This is half of the loss, as Optax's `l2_loss` gives. Here there is no factor.",
)
def half_the_mean(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(errors**2) / 2


@wrong(
    "strict_mse",
    cause="This is the norm of the differences over their number. The norm is a root, so it "
    "needs squaring.",
)
def norm_not_squared(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.linalg.norm(errors.ravel()) / errors.size


@wrong("strict_mse", cause="These are the squared differences. Return their mean, a scalar.")
def no_mean(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return errors**2


@wrong(
    "strict_mse",
    cause="The sum was divided by the number of rows. The mean covers every entry, whatever the "
    "rank.",
)
def divides_by_the_rows(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.sum(errors**2) / len(errors)


@wrong("strict_mse", cause=ONE_AXIS)
def last_axis_only(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(errors**2, axis=-1)


@wrong("strict_mse", cause=ONE_AXIS)
def first_axis_mean(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    errors = predictions - targets
    return jnp.mean(errors**2, axis=0)


@wrong("strict_mse", says="Put both `.shape`s")
def one_shape_in_the_message(predictions, targets):
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} does not fit")
    errors = predictions - targets
    return jnp.mean(errors**2)


@wrong(
    "strict_mse",
    cause="Shapes that cannot broadcast gave JAX's own TypeError. Compare the shapes first, "
    "before any arithmetic.",
)
def subtracts_first(predictions, targets):
    errors = predictions - targets
    if predictions.shape != targets.shape:
        raise ValueError(f"{predictions.shape} against {targets.shape}")
    return jnp.mean(errors**2)


@wrong("strict_mse", says="count on a certain rank")
def divides_by_the_last_axis(predictions, targets):
    mean = mse_if(predictions.shape == targets.shape, predictions, targets)
    return mean * targets.size / jnp.atleast_1d(targets).shape[-1]

"""Known answers to the exercises on keys and initialisation."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

from jaxcourse.authoring.marks import right, wrong

# Causes that several answers share.
BIAS_AS_A_ROW = "The bias has two axes. It is a plain vector, with one entry for each output."
MATRIX_ON_THE_LEFT = (
    "The product pairs `x` with the wrong axis of `w`. Unlike PyTorch's, this `w` has a row for "
    "each input, so `x` goes on the left of `@`, with no transpose."
)
SINGLE_VECTOR_ONLY = (
    "For a batch, the product pairs `w` with an axis of `x` that is not the last. With `x` on "
    "the left and no transposes, `@` works on the last axis and keeps the others."
)
WITH_RELU = "A linear layer has no activation function: negative outputs stay as they are."
NO_NUMBER = (
    "A key is no number, so adding to it makes no new key. New keys come from "
    "`jax.random.split` or `jax.random.fold_in`."
)
LAYERS_IN_A_LIST = 'The layers have no names. Return a dict, with the keys `"up"` and `"down"`.'
TOO_FEW_KEYS = (
    "There are more names than keys. `jax.random.split(key, n)` gives `n` keys, and two if you "
    "leave `n` out."
)
DOWN_FIRST = (
    'A matrix meets a vector of the other size. `"up"` comes first, `"down"` takes GELU\'s '
    "output, and each `w` goes on the right of `@` with no transpose. Which of these is not so?"
)
LAYERS_IN_WRITTEN_ORDER = (
    "One vector goes through, but a batch does not fit. Are the layers read by name, and is `x` "
    "on the left of `@`?"
)
NORMS_OF_ZEROS = (
    "The scale of a norm is all zeros, which lets no signal pass. A norm starts with a scale of "
    "ones and a bias of zeros."
)
MLP_DOES_NOT_WIDEN = "The hidden size of the MLP is not `4 * dim`."


def dense(key, rows, columns, std=0.02):
    return {"w": random.normal(key, (rows, columns)) * std, "b": jnp.zeros(columns)}


# init_linear


@wrong("init_linear", says="The key argument is ignored")
def fixed_seed(key, in_dim, out_dim, scale=0.02):
    return dense(random.key(0), in_dim, out_dim, scale)


@wrong("init_linear", says="Something besides the key")
def numpy_generator(key, in_dim, out_dim, scale=0.02):
    return {"w": jnp.array(np.random.normal(0, scale, (in_dim, out_dim))), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="These numbers are uniform")
def uniform_weights(key, in_dim, out_dim, scale=0.02):
    w = random.uniform(key, (in_dim, out_dim), minval=-scale, maxval=scale)
    return {"w": w, "b": jnp.zeros(out_dim)}


@wrong(
    "init_linear",
    cause="The axes of `w` are swapped, as PyTorch keeps them. Here it has a row for each input, "
    "and a column for each output.",
)
def output_axis_first(key, in_dim, out_dim, scale=0.02):
    return {"w": scale * random.normal(key, (out_dim, in_dim)), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="the `scale` argument is not used")
def constant_scale(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim)


@wrong("init_linear", says="Biases start at zero")
def bias_of_ones(key, in_dim, out_dim, scale=0.02):
    return {"w": scale * random.normal(key, (in_dim, out_dim)), "b": jnp.ones(out_dim)}


@wrong(
    "init_linear",
    cause="A shape is one tuple, as in `jax.random.normal(key, (2, 3))`. Here its second number "
    "was taken for a dtype.",
)
def sizes_as_two_arguments(key, in_dim, out_dim, scale=0.02):
    return {"w": scale * random.normal(key, in_dim, out_dim), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="`loc` and `scale` are NumPy's")
def scale_as_in_numpy(key, in_dim, out_dim, scale=0.02):
    return {"w": random.normal(key, (in_dim, out_dim), scale=scale), "b": jnp.zeros(out_dim)}


@wrong(
    "init_linear",
    cause="Unlike NumPy's, this `normal` takes no `loc`, `scale` or `size`. Give it a key and a "
    "shape, and multiply its result.",
)
def size_as_in_numpy(key, in_dim, out_dim, scale=0.02):
    return {"w": scale * random.normal(key, size=(in_dim, out_dim)), "b": jnp.zeros(out_dim)}


@wrong("init_linear", cause="The bias has one entry for each input. It needs one for each output.")
def bias_for_each_input(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale) | {"b": jnp.zeros(in_dim)}


@wrong("init_linear", cause=BIAS_AS_A_ROW)
def bias_as_a_row(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale) | {"b": jnp.zeros((1, out_dim))}


@wrong("init_linear", cause=BIAS_AS_A_ROW)
def bias_as_a_column(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale) | {"b": jnp.zeros((out_dim, 1))}


@wrong(
    "init_linear",
    cause="The bias is a single number. It is a vector, with one entry for each output.",
)
def bias_as_a_number(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale) | {"b": 0.0}


@wrong(
    "init_linear",
    cause="The bias holds integers, which `grad` cannot train. Make it of floats, as `jnp.zeros` "
    "does.",
)
def bias_of_integers(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale) | {"b": jnp.array([0] * out_dim)}


@wrong("init_linear", cause='This is a tuple. Return a dict, with the keys `"w"` and `"b"`.')
def layer_as_a_tuple(key, in_dim, out_dim, scale=0.02):
    return tuple(dense(key, in_dim, out_dim, scale).values())


@wrong("init_linear", cause='The weights are under `"W"`. The key is a small `"w"`.')
def capital_name(key, in_dim, out_dim, scale=0.02):
    return dict(zip("Wb", dense(key, in_dim, out_dim, scale).values(), strict=True))


@wrong(
    "init_linear",
    cause="`key` is a key already, and was used as a seed. Pass it straight to "
    "`jax.random.normal`.",
)
def key_as_a_seed(key, in_dim, out_dim, scale=0.02):
    return dense(random.PRNGKey(key), in_dim, out_dim, scale)


@wrong(
    "init_linear",
    cause="A scale of 0 is replaced by another, as `scale or 0.02` does. Use `scale` as it is "
    "given.",
)
def zero_means_default(key, in_dim, out_dim, scale=None):
    return dense(key, in_dim, out_dim, scale or 0.02)


@wrong("init_linear", says="over the root of `in_dim`")
def also_by_fan_in(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, scale / math.sqrt(in_dim))


@wrong("init_linear", says="square root of the right spread")
def scale_as_a_variance(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, math.sqrt(scale))


@wrong("init_linear", says="were divided by")
def divides_by_the_scale(key, in_dim, out_dim, scale=0.02):
    return {"w": random.normal(key, (in_dim, out_dim)) / scale, "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="is the default in the signature")
def other_default(key, in_dim, out_dim, scale=0.01):
    return dense(key, in_dim, out_dim, scale)


@wrong("init_linear", says="The tails are cut off")
def truncated_weights(key, in_dim, out_dim, scale=0.02):
    return {
        "w": scale * random.truncated_normal(key, -2, 2, (in_dim, out_dim)),
        "b": jnp.zeros(out_dim),
    }


@wrong(
    "init_linear",
    cause="An axis of length 1 is lost, as by `squeeze`. The weights are a matrix, even for one"
    " output.",
)
def squeezes_one_output(key, in_dim, out_dim, scale=0.02):
    return {"w": scale * random.normal(key, (in_dim, out_dim)).squeeze(), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="the tails are cut off")
def truncated_and_widened(key, in_dim, out_dim, scale=0.02):
    draw = jax.nn.initializers.variance_scaling(scale**2 * in_dim, "fan_in", "truncated_normal")
    return {"w": draw(key, (in_dim, out_dim)), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="tied to each other")
def standardised_weights(key, in_dim, out_dim, scale=0.02):
    w = random.normal(key, (in_dim, out_dim))
    return {"w": scale * w / w.std(), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="The variance is `scale / in_dim`")
def scales_the_variance(key, in_dim, out_dim, scale=0.02):
    init = jax.nn.initializers.variance_scaling(scale, "fan_in", "normal")
    return {"w": init(key, (in_dim, out_dim)), "b": jnp.zeros(out_dim)}


@wrong("init_linear", says="a scale of 0 does not give zeros")
def floor_under_the_scale(key, in_dim, out_dim, scale=0.02):
    return dense(key, in_dim, out_dim, max(scale, 1e-3))


@right("init_linear")
def by_initializer(rng, n_in, n_out, scale=0.02):
    return {"b": jnp.zeros((n_out,)), "w": jax.nn.initializers.normal(scale)(rng, (n_in, n_out))}


@right("init_linear")
def split_then_transposed(key, in_dim, out_dim, scale=0.02):
    _, weight_key = random.split(key)
    return {"w": random.normal(weight_key, (out_dim, in_dim)).T * scale, "b": jnp.zeros(out_dim)}


# linear


@wrong("linear", cause="The bias is missing. Add it after the product.")
def no_bias(params, x):
    return x @ params["w"]


@wrong("linear", cause=MATRIX_ON_THE_LEFT)
def matrix_on_the_left(params, x):
    return params["w"] @ x + params["b"]


@wrong("linear", cause=SINGLE_VECTOR_ONLY)
def single_vector_only(params, x):
    return params["w"].T @ x + params["b"]


@wrong("linear", cause=WITH_RELU)
def with_relu(params, x):
    return jax.nn.relu(x @ params["w"] + params["b"])


@wrong(
    "linear",
    cause="A name was used as an array. Unpacking a dict gives its names; read the arrays as "
    '`params["w"]` and `params["b"]`.',
)
def unpacks_the_dict(params, x):
    w, b = params
    return x @ w + b


@wrong("linear", cause="`*` multiplies entry by entry. The matrix product is `@`.")
def star_for_product(params, x):
    return x * params["w"] + params["b"]


@wrong("linear", cause=MATRIX_ON_THE_LEFT)
def weights_as_in_pytorch(params, x):
    return x @ params["w"].T + params["b"]


@wrong("linear", cause=SINGLE_VECTOR_ONLY)
def one_batch_axis(params, x):
    return (
        params["w"].T @ x + params["b"]
        if x.ndim == 1
        else jax.vmap(lambda row: params["w"].T @ row + params["b"])(x)
    )


@wrong("linear", cause=WITH_RELU)
def with_gelu(params, x):
    return jax.nn.gelu(x @ params["w"] + params["b"])


@wrong("linear", cause="The bias is subtracted. Add it.")
def bias_subtracted(params, x):
    return x @ params["w"] - params["b"]


@wrong("linear", cause="The product is multiplied by the bias. Add the bias.")
def bias_multiplied(params, x):
    return (x @ params["w"]) * params["b"]


@wrong("linear", cause="The bias is added to `w`, before the product. Add it to the result.")
def bias_inside(params, x):
    return x @ (params["w"] + params["b"])


@wrong(
    "linear",
    cause="The bias is added to `x`. It has one entry for each output, so add it after the "
    "product.",
)
def bias_first(params, x):
    return (x + params["b"]) @ params["w"]


@wrong(
    "linear",
    cause="`w` and `b` have changed places. The order of a dict is no guide, so read them by name.",
)
def in_written_order(params, x):
    w, b = params.values()
    return x @ w + b


@wrong(
    "linear",
    cause="The leading axes are merged into one. They must come out as they went in, and `@` "
    "needs no reshape.",
)
def merges_the_batch(params, x):
    result = x.reshape(-1, x.shape[-1]) @ params["w"] + params["b"]
    return result[0] if x.ndim == 1 else result


@wrong("linear", cause="A single vector gives a matrix of one row. It must give a vector.")
def always_a_matrix(params, x):
    return jnp.atleast_2d(x) @ params["w"] + params["b"]


@wrong(
    "linear",
    cause="Axes of length 1 are lost, as `squeeze` loses them. Every leading axis of `x` stays.",
)
def squeezes_the_batch(params, x):
    return (jnp.atleast_2d(x) @ params["w"] + params["b"]).squeeze()


@wrong(
    "linear",
    cause="A square `w` is used transposed. It always has a row for each input, so do not guess "
    "from its shape.",
)
def guesses_the_layout(params, x):
    w = params["w"]
    return x @ (w.T if w.shape[1] == x.shape[-1] else w) + params["b"]


@wrong("linear", says="the right shape but other values")
def reshapes_the_columns(params, x):
    columns = params["w"].T @ x.reshape(-1, x.shape[-1]).T
    return columns.reshape(*x.shape[:-1], -1) + params["b"]


@right("linear")
def by_einsum(params, x):
    return jnp.einsum("...i,io->...o", x, params["w"]) + params["b"]


@right("linear")
@jax.jit
def by_broadcasting(layer, inputs):
    return layer["b"] + jnp.sum(inputs[..., None] * layer["w"], axis=-2)


# init_mlp


@wrong("init_mlp", says="One key was used for two draws")
def one_key_for_both(key, dim, hidden_dim):
    return {"up": dense(key, dim, hidden_dim), "down": dense(key, hidden_dim, dim)}


@wrong("init_mlp", says="One key was used for two draws")
def split_beside_fold_in(key, dim, hidden_dim):
    up = dense(random.split(key)[1], dim, hidden_dim)
    return {"up": up, "down": dense(random.fold_in(key, 1), hidden_dim, dim)}


@wrong("init_mlp", says="The key argument is ignored")
def second_key_from_a_seed(key, dim, hidden_dim):
    return {"up": dense(key, dim, hidden_dim), "down": dense(random.key(1), hidden_dim, dim)}


@wrong(
    "init_mlp",
    cause="Both layers go from `dim` to `hidden_dim`. The down layer goes back: swap its two "
    "sizes.",
)
def both_widen(key, dim, hidden_dim):
    first, second = random.split(key)
    return {"up": dense(first, dim, hidden_dim), "down": dense(second, dim, hidden_dim)}


@wrong("init_mlp", cause=NO_NUMBER)
def adds_one_to_the_key(key, dim, hidden_dim):
    return {"up": dense(key, dim, hidden_dim), "down": dense(key + 1, hidden_dim, dim)}


def two_layers(key, up, down, std=0.02):
    first, second = random.split(key)
    return {"up": dense(first, *up, std), "down": dense(second, *down, std)}


@wrong(
    "init_mlp",
    cause='The sizes are swapped in both layers. `"up"` goes from `dim` to `hidden_dim`, and '
    '`"down"` back.',
)
def narrows_first(key, dim, hidden_dim):
    return two_layers(key, (hidden_dim, dim), (dim, hidden_dim))


@wrong("init_mlp", cause="The down layer ends at `hidden_dim`. It must end at `dim`.")
def stays_wide(key, dim, hidden_dim):
    return two_layers(key, (dim, hidden_dim), (hidden_dim, hidden_dim))


@wrong("init_mlp", cause="The hidden size is `4 * dim`. Use the `hidden_dim` that is passed in.")
def always_four_times(key, dim, hidden_dim):
    return two_layers(key, (dim, 4 * dim), (4 * dim, dim))


@wrong("init_mlp", cause=LAYERS_IN_A_LIST)
def layers_in_a_list(key, dim, hidden_dim):
    return list(two_layers(key, (dim, hidden_dim), (hidden_dim, dim)).values())


@wrong("init_mlp", cause=LAYERS_IN_A_LIST)
def layers_in_a_tuple(key, dim, hidden_dim):
    return tuple(two_layers(key, (dim, hidden_dim), (hidden_dim, dim)).values())


@wrong(
    "init_mlp",
    cause='Each layer is a bare matrix. It must be a dict of `"w"` and `"b"`, as `init_linear` '
    "gives.",
)
def bare_matrices(key, dim, hidden_dim):
    layers = two_layers(key, (dim, hidden_dim), (hidden_dim, dim))
    return {name: layer["w"] for name, layer in layers.items()}


@wrong(
    "init_mlp",
    cause="A layer was given the whole array of keys. `jax.random.split` returns several: give "
    "each layer one of them.",
)
def passes_both_keys(key, dim, hidden_dim):
    keys = random.split(key)
    return {"up": dense(keys, dim, hidden_dim), "down": dense(keys, hidden_dim, dim)}


@wrong("init_mlp", cause=TOO_FEW_KEYS)
def three_names_for_two_keys(key, dim, hidden_dim):
    key, first, second = random.split(key)
    return {"up": dense(first, dim, hidden_dim), "down": dense(second, hidden_dim, dim)}


@wrong("init_mlp", says="Is this one given another?")
def scaled_by_width(key, dim, hidden_dim):
    return two_layers(key, (dim, hidden_dim), (hidden_dim, dim), dim**-0.5)


@wrong("init_mlp", says="Draw both layers")
def down_of_zeros(key, dim, hidden_dim):
    return {"up": dense(key, dim, hidden_dim), "down": dense(random.key(0), hidden_dim, dim, 0.0)}


@wrong("init_mlp", says="the transpose of the other")
def ties_the_weights(key, dim, hidden_dim):
    up = dense(key, dim, hidden_dim)
    return {"up": up, "down": {"w": up["w"].T, "b": jnp.zeros(dim)}}


@right("init_mlp")
def by_fold_in(key, dim, hidden_dim):
    up = dense(random.fold_in(key, 0), dim, hidden_dim)
    return {"down": dense(random.fold_in(key, 1), hidden_dim, dim), "up": up}


@right("init_mlp")
def by_chain(key, dim, hidden_dim):
    key, subkey = random.split(key)
    up = dense(subkey, dim, hidden_dim)
    key, subkey = random.split(key)
    return {"up": up, "down": dense(subkey, hidden_dim, dim)}


@right("init_mlp")
def draws_and_then_splits(key, dim, hidden_dim):
    return {"up": dense(key, dim, hidden_dim), "down": dense(random.split(key)[1], hidden_dim, dim)}


# mlp


def affine(layer, x):
    return x @ layer["w"] + layer["b"]


@wrong("mlp", cause="There is no GELU between the layers.")
def no_activation(params, x):
    return affine(params["down"], affine(params["up"], x))


@wrong("mlp", cause="This is ReLU. Use `jax.nn.gelu`.")
def relu_between(params, x):
    return affine(params["down"], jax.nn.relu(affine(params["up"], x)))


@wrong("mlp", cause="GELU is applied after the down layer too. It goes between the layers only.")
def gelu_after_each(params, x):
    return jax.nn.gelu(affine(params["down"], jax.nn.gelu(affine(params["up"], x))))


@wrong("mlp", cause="Both biases are missing. Each layer adds its own.")
def no_biases(params, x):
    return jax.nn.gelu(x @ params["up"]["w"]) @ params["down"]["w"]


@wrong(
    "mlp",
    cause='A whole layer was used as a matrix. `params["up"]` and `params["down"]` are dicts, '
    'each with its own `"w"` and `"b"`: pass them to `linear`.',
)
def layers_as_matrices(params, x):
    return jax.nn.gelu(x @ params["up"]) @ params["down"]


@wrong("mlp", cause="`jnp` has no `gelu`. It is `jax.nn.gelu`.")
def gelu_from_numpy(params, x):
    return affine(params["down"], jnp.gelu(affine(params["up"], x)))


def with_activation(activation, params, x):
    return affine(params["down"], activation(affine(params["up"], x)))


@wrong("mlp", cause="GELU comes after the down layer. It belongs between the two layers.")
def gelu_last(params, x):
    return jax.nn.gelu(affine(params["down"], affine(params["up"], x)))


@wrong(
    "mlp", cause="GELU is applied to `x`, before the up layer. It belongs between the two layers."
)
def gelu_first(params, x):
    return affine(params["down"], affine(params["up"], jax.nn.gelu(x)))


@wrong("mlp", cause="The down layer's bias is missing.")
def no_down_bias(params, x):
    return jax.nn.gelu(affine(params["up"], x)) @ params["down"]["w"]


@wrong("mlp", cause="The up layer's bias is missing.")
def no_up_bias(params, x):
    return affine(params["down"], jax.nn.gelu(x @ params["up"]["w"]))


@wrong(
    "mlp",
    cause="The up layer's bias is added after GELU. It belongs to the layer, so add it before.",
)
def bias_after_gelu(params, x):
    return affine(params["down"], jax.nn.gelu(x @ params["up"]["w"]) + params["up"]["b"])


@wrong(
    "mlp",
    cause="`x` is added to the result. That residual connection belongs to the block, and not to "
    "the MLP.",
)
def adds_the_input(params, x):
    return x + with_activation(jax.nn.gelu, params, x)


@wrong("mlp", cause="This is SiLU, `x * sigmoid(x)`. Use `jax.nn.gelu`.")
def silu_between(params, x):
    return with_activation(jax.nn.silu, params, x)


@wrong("mlp", cause="This is tanh itself. Use `jax.nn.gelu`, whose default form has a tanh inside.")
def tanh_between(params, x):
    return with_activation(jnp.tanh, params, x)


@wrong("mlp", cause="This is the rough form of GELU, by a sigmoid. Use `jax.nn.gelu`.")
def quick_gelu(params, x):
    return with_activation(lambda h: h * jax.nn.sigmoid(1.702 * h), params, x)


@wrong("mlp", cause=DOWN_FIRST)
def down_first(params, x):
    return affine(params["up"], jax.nn.gelu(affine(params["down"], x)))


@wrong("mlp", cause=DOWN_FIRST)
def transposed_as_in_pytorch(params, x):
    h = jax.nn.gelu(x @ params["up"]["w"].T + params["up"]["b"])
    return h @ params["down"]["w"].T + params["down"]["b"]


@wrong("mlp", cause="The down layer is missing, so the result has the hidden size.")
def no_down_layer(params, x):
    return jax.nn.gelu(affine(params["up"], x))


@wrong(
    "mlp",
    cause='`params` has no `"w"` of its own. It holds two layers, `"up"` and `"down"`: pass one '
    "of them to `linear`.",
)
def passes_the_whole_tree(params, x):
    return affine(params, jax.nn.gelu(affine(params, x)))


@wrong("mlp", cause=LAYERS_IN_WRITTEN_ORDER)
def layers_in_written_order(params, x):
    up, down = params.values()
    return affine(down, jax.nn.gelu(affine(up, x)))


@wrong("mlp", cause=LAYERS_IN_WRITTEN_ORDER)
def matrices_on_the_left(params, x):
    h = jax.nn.gelu(params["up"]["w"].T @ x + params["up"]["b"])
    return params["down"]["w"].T @ h + params["down"]["b"]


@wrong(
    "mlp", cause="An axis of length 1 is lost, as by `squeeze`. The result has the shape of `x`."
)
def squeezes_the_result(params, x):
    return linear(params["down"], jax.nn.gelu(linear(params["up"], x))).squeeze()


@wrong("mlp", says="the function between them is not GELU")
def erf_without_the_root(params, x):
    return with_activation(lambda h: h * (1 + jax.lax.erf(h)) / 2, params, x)


@wrong("mlp", says="the function between them is not GELU")
def tanh_that_overflows(params, x):
    def gelu(h):
        grown = jnp.exp(2 * math.sqrt(2 / math.pi) * (h + 0.044715 * h**3))
        return h * grown / (grown + 1)

    return with_activation(gelu, params, x)


@wrong("mlp", says="the layers around it are not")
def down_bias_twice(params, x):
    return with_activation(jax.nn.gelu, params, x) + params["down"]["b"]


@right("mlp")
def exact_gelu(params, x):
    return affine(params["down"], jax.nn.gelu(affine(params["up"], x), approximate=False))


@right("mlp")
@jax.jit
def gelu_by_erf(params, x):
    h = affine(params["up"], x)
    return affine(params["down"], h * (1 + jax.lax.erf(h / math.sqrt(2))) / 2)


# init_layers


def stack_of(keys, sizes, std):
    pairs = zip(keys, sizes, sizes[1:], strict=False)
    return [dense(key, n_in, n_out, std(n_in, n_out)) for key, n_in, n_out in pairs]


def he(fan_in, fan_out):
    return math.sqrt(2 / fan_in)


@wrong("init_layers", says="multiplied by the variance")
def variance_as_scale(key, sizes):
    return stack_of(random.split(key, len(sizes) - 1), sizes, lambda n_in, n_out: 2 / n_in)


@wrong("init_layers", says="comes from the fan-out")
def by_fan_out(key, sizes):
    return stack_of(random.split(key, len(sizes) - 1), sizes, lambda n_in, n_out: he(n_out, n_in))


@wrong("init_layers", says="One key was used for two draws")
def key_never_advances(key, sizes):
    return stack_of([random.split(key)[1] for _ in sizes], sizes, he)


@wrong("init_layers", says="One key was used for two draws")
def folds_in_the_sizes(key, sizes):
    pairs = zip(sizes, sizes[1:], strict=False)
    return stack_of([random.fold_in(key, 1000 * a + b) for a, b in pairs], sizes, he)


@wrong(
    "init_layers",
    cause="The last layer is missing. There is one layer fewer than there are sizes: check the "
    "range of the loop, and that you make enough keys, since `zip` stops at its shortest "
    "input.",
)
def only_two_keys(key, sizes):
    return stack_of(random.split(key), sizes, he)


@wrong(
    "init_layers",
    cause="A long list of sizes gets only three layers. Make a key and a layer for every pair, "
    "however many.",
)
def only_three_keys(key, sizes):
    return stack_of(random.split(key, 3), sizes, he)


def scaled_stack(key, sizes, std):
    return stack_of(random.split(key, len(sizes) - 1), sizes, std)


@wrong("init_layers", cause="The layers are in a tuple. Return a list.")
def stack_as_a_tuple(key, sizes):
    return tuple(scaled_stack(key, sizes, he))


@wrong(
    "init_layers",
    cause="Each `w` has its axes swapped, as PyTorch keeps them. It has a row for each input.",
)
def stack_transposed(key, sizes):
    return [layer | {"w": layer["w"].T} for layer in scaled_stack(key, sizes, he)]


@wrong(
    "init_layers",
    cause="Each layer goes from the next size back to its own. Swap the input size and the output "
    "size.",
)
def stack_backwards(key, sizes):
    keys = random.split(key, len(sizes) - 1)
    return [dense(k, b, a, he(a, b)) for k, a, b in zip(keys, sizes, sizes[1:], strict=False)]


@wrong(
    "init_layers", cause="Each bias has the layer's input size. It needs one entry for each output."
)
def biases_by_fan_in(key, sizes):
    return [layer | {"b": jnp.zeros(len(layer["w"]))} for layer in scaled_stack(key, sizes, he)]


@wrong("init_layers", cause='Each layer is a tuple. It must be a dict of `"w"` and `"b"`.')
def stack_of_pairs(key, sizes):
    return [(layer["w"], layer["b"]) for layer in scaled_stack(key, sizes, he)]


@wrong(
    "init_layers",
    cause="Sizes are paired two by two, so every other layer is missing. Each size but the last "
    "starts a layer.",
)
def pairs_do_not_overlap(key, sizes):
    pairs = zip(random.split(key, len(sizes)), sizes[::2], sizes[1::2], strict=False)
    return [dense(k, a, b, he(a, b)) for k, a, b in pairs]


@wrong(
    "init_layers",
    cause="An index runs past the end of a list. There is one layer fewer than there are sizes.",
)
def one_layer_too_many(key, sizes):
    return [dense(random.fold_in(key, i), n, sizes[i + 1], he(n, 1)) for i, n in enumerate(sizes)]


@wrong("init_layers", cause=NO_NUMBER)
def adds_the_layer_number(key, sizes):
    return stack_of([key + i for i in range(len(sizes))], sizes, he)


@wrong("init_layers", says="default scale of `init_linear`")
def keeps_the_default(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: 0.02)


@wrong("init_layers", says="multiplied by the default")
def scales_twice(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: 0.02 * he(a, b))


@wrong("init_layers", says="variance of 1 / fan-in")
def by_lecun(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: a**-0.5)


@wrong("init_layers", says="fan-in + fan-out")
def by_glorot(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: he(a + b, 1))


@wrong("init_layers", says="The 2 stands outside")
def two_outside_the_root(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: 2 / math.sqrt(a))


@wrong("init_layers", says="The fan-in stands outside")
def fan_in_outside_the_root(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: math.sqrt(2) / a)


@wrong("init_layers", says="Turn the fraction over")
def fraction_upside_down(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: math.sqrt(a / 2))


@wrong("init_layers", says="has the scale of the first")
def one_scale_for_all(key, sizes):
    return scaled_stack(key, sizes, lambda a, b: he(sizes[0], 1))


@wrong("init_layers", says="Cutting off the tails")
def truncates_by_hand(key, sizes):
    return [
        {
            "w": he(a, b) * random.truncated_normal(random.fold_in(key, i), -2, 2, (a, b)),
            "b": jnp.zeros(b),
        }
        for i, (a, b) in enumerate(zip(sizes, sizes[1:], strict=False))
    ]


@wrong("init_layers", says="the mean of fan-in and fan-out")
def by_the_mean_fan(key, sizes):
    layers = zip(random.split(key, len(sizes) - 1), sizes[:-1], sizes[1:], strict=True)
    return [init_linear(k, i, o, (4 / (i + o)) ** 0.5) for k, i, o in layers]


@wrong("init_layers", says="for the last layer too")
def last_layer_by_lecun(key, sizes):
    *layers, last = scaled_stack(key, sizes, he)
    return [*layers, last | {"w": last["w"] / math.sqrt(2)}]


@right("init_layers")
def threaded(key, sizes):
    layers = []
    for index in range(1, len(sizes)):
        key, subkey = random.split(key)
        layers.append(dense(subkey, sizes[index - 1], sizes[index], jnp.sqrt(2 / sizes[index - 1])))
    return layers


@right("init_layers")
def by_he_normal(key, sizes):
    draw = jax.nn.initializers.he_normal()
    return [
        {"w": draw(random.fold_in(key, index), shape), "b": jnp.zeros(shape[1])}
        for index, shape in enumerate(zip(sizes, sizes[1:], strict=False))
    ]


# dropout


@wrong("dropout", says="one minus the right share")
def keeps_at_the_rate(key, x, rate):
    return jnp.where(random.bernoulli(key, rate, x.shape), x / (1 - rate), 0.0)


@wrong("dropout", cause="The entries that stay are not scaled up. Divide them by `1 - rate`.")
def no_rescaling(key, x, rate):
    return x * random.bernoulli(key, 1 - rate, x.shape)


@wrong("dropout", says="One random number serves several entries")
def one_mask_for_all_rows(key, x, rate):
    return jnp.where(random.bernoulli(key, 1 - rate, x.shape[-1:]), x / (1 - rate), 0.0)


@wrong(
    "dropout",
    cause="Python tests `rate`, as in `if rate == 0`, but under jit the value is a tracer. The "
    "general formula is right for a rate of 0 too, so drop the test.",
)
def shortcut_for_zero(key, x, rate):
    if rate == 0:
        return x
    return jnp.where(random.bernoulli(key, 1 - rate, x.shape), x / (1 - rate), 0.0)


@wrong(
    "dropout",
    cause="The shape of `x` is unpacked as if it were a matrix. Give the mask all of `x.shape`.",
)
def matrices_only(key, x, rate):
    rows, columns = x.shape
    return jnp.where(random.bernoulli(key, 1 - rate, (rows, columns)), x / (1 - rate), 0.0)


@wrong("dropout", says="Normal numbers do not give")
def mask_from_normal_numbers(key, x, rate):
    return jnp.where(random.normal(key, x.shape) > rate, x / (1 - rate), 0.0)


@wrong("dropout", says="with normal numbers")
def keeps_below_a_normal_number(key, x, rate):
    return jnp.where(random.normal(key, x.shape) < 1 - rate, x / (1 - rate), 0.0)


def masked(key, kept, rate, shape=None):
    return jnp.where(random.bernoulli(key, 1 - rate, shape or kept.shape), kept, 0.0)


@wrong("dropout", cause="The entries that stay are multiplied by `1 - rate`. Divide them by it.")
def multiplies_by_the_share(key, x, rate):
    return masked(key, x * (1 - rate), rate)


@wrong("dropout", cause="The entries that stay are divided by `rate`. Divide them by `1 - rate`.")
def divides_by_the_rate(key, x, rate):
    return masked(key, x / rate, rate)


@wrong(
    "dropout",
    cause="The entries that stay are multiplied by `1 + rate`, which only comes close to dividing "
    "by `1 - rate`.",
)
def multiplies_by_one_more(key, x, rate):
    return masked(key, x * (1 + rate), rate)


@wrong(
    "dropout",
    cause="`rate` is subtracted from the entries that stay. `x / 1 - rate` needs brackets.",
)
def divides_by_one(key, x, rate):
    return masked(key, x / 1 - rate, rate)


@wrong("dropout", cause="The entries that stay are divided by `1 - rate` twice.")
def rescales_twice(key, x, rate):
    return masked(key, x / (1 - rate) ** 2, rate)


@wrong("dropout", says="One random number serves several entries")
def one_mask_for_the_batch(key, x, rate):
    return masked(key, x / (1 - rate), rate, x.shape[-2:])


@wrong("dropout", says="One random number serves several entries")
def one_coin(key, x, rate):
    return jnp.where(random.bernoulli(key, 1 - rate), x / (1 - rate), 0.0)


@wrong("dropout", says="Half of the entries are dropped")
def fair_coin(key, x, rate):
    return jnp.where(random.bernoulli(key, shape=x.shape), x / (1 - rate), 0.0)


@wrong("dropout", says="the share that happened to stay")
def rescales_by_the_mask(key, x, rate):
    keep = random.bernoulli(key, 1 - rate, x.shape)
    return x * keep / keep.mean()


@wrong("dropout", says="A fixed count")
def drops_a_fixed_count(key, x, rate):
    keep = random.permutation(key, x.size).reshape(x.shape) >= rate * x.size
    return x * keep / (1 - rate)


@wrong("dropout", says="No entry ever becomes 0")
def never_zeroes(key, x, rate):
    return jnp.where(random.bernoulli(key, 1 - rate, x.shape), x / (1 - rate), x)


@wrong("dropout", says="slightly more than")
def adds_to_the_share(key, x, rate):
    return jnp.where(random.bernoulli(key, 1 - rate, x.shape), x / (1 - rate + 1e-3), 0.0)


@wrong("dropout", says="used as its floor")
def floor_under_the_share(key, x, rate):
    return jnp.where(
        random.bernoulli(key, 1 - rate, x.shape), x / (jnp.maximum(1 - rate, 0.01)), 0.0
    )


@wrong("dropout", says="compared with random integers")
def in_whole_percentages(key, x, rate):
    return x * (random.randint(key, x.shape, 0, 100) >= 100 * rate - 1e-4) / (1 - rate)


@wrong("dropout", says="become 0 with every key")
def drops_by_a_maximum(key, x, rate):
    return jnp.maximum(masked(key, x / (1 - rate), rate), 0.0)


@wrong("dropout", says="a rate of 0 changes the entries")
def floor_under_the_rate(key, x, rate):
    rate = jnp.maximum(rate, 1e-3)
    return masked(key, x / (1 - rate), rate)


@right("dropout")
def by_uniform(key, x, rate):
    return x * (random.uniform(key, x.shape) > rate) / (1 - rate)


@right("dropout")
@jax.jit
def true_means_drop(rng, x, p):
    return jnp.where(random.bernoulli(rng, p, x.shape), 0, x) * (1 / (1 - p))


# perturb_params


def jitter(key, leaf, std):
    return leaf + std * random.normal(key, leaf.shape)


@wrong("perturb_params", says="One key was used for two draws")
def one_key_for_all_leaves(key, params, std):
    return jax.tree.map(lambda leaf: jitter(key, leaf, std), params)


@wrong(
    "perturb_params",
    cause="These are the bare leaves. `jax.tree.unflatten` puts them back in their tree.",
)
def never_unflattens(key, params, std):
    leaves = jax.tree.leaves(params)
    return [jitter(random.fold_in(key, i), leaf, std) for i, leaf in enumerate(leaves)]


@wrong(
    "perturb_params",
    cause="`params` is treated as a flat dict. The tree may nest lists, tuples and dicts, and "
    "`jax.tree.flatten` reaches every leaf.",
)
def flat_dicts_only(key, params, std):
    items = enumerate(params.items())
    return {name: jitter(random.fold_in(key, i), leaf, std) for i, (name, leaf) in items}


@wrong("perturb_params", says="This is the noise alone")
def replaces_the_leaves(key, params, std):
    keys = iter(random.split(key, len(jax.tree.leaves(params))))
    return jax.tree.map(lambda leaf: std * random.normal(next(keys), leaf.shape), params)


@wrong("perturb_params", says="Every entry gets the same random number")
def one_number_for_each_leaf(key, params, std):
    keys = iter(random.split(key, len(jax.tree.leaves(params))))
    return jax.tree.map(lambda leaf: leaf + std * random.normal(next(keys)), params)


@wrong(
    "perturb_params",
    cause="What is mapped together with `params` must be a tree of the same structure, and an "
    "array or a list of keys is not. Pair the keys with the flat list of leaves.",
)
def maps_over_the_key_array(key, params, std):
    keys = random.split(key, len(jax.tree.leaves(params)))
    return jax.tree.map(lambda leaf, leaf_key: jitter(leaf_key, leaf, std), params, keys)


@wrong("perturb_params", cause="`jax.tree.unflatten` takes the treedef first, and then the leaves.")
def leaves_before_treedef(key, params, std):
    leaves, treedef = jax.tree.flatten(params)
    noisy = [jitter(random.fold_in(key, i), leaf, std) for i, leaf in enumerate(leaves)]
    return jax.tree.unflatten(noisy, treedef)


def leaf_by_leaf(change, key, params):
    leaves, treedef = jax.tree.flatten(params)
    return treedef.unflatten(map(change, random.split(key, len(leaves)), leaves))


@wrong(
    "perturb_params",
    cause="There are fewer keys than leaves, so `zip` stops early. Count the leaves of the whole "
    "tree, and split into that many.",
)
def two_keys_for_any_tree(key, params, std):
    leaves, treedef = jax.tree.flatten(params)
    pairs = zip(random.split(key), leaves, strict=False)
    return treedef.unflatten([jitter(k, leaf, std) for k, leaf in pairs])


@wrong("perturb_params", cause=NO_NUMBER)
def adds_the_leaf_number(key, params, std):
    leaves, treedef = jax.tree.flatten(params)
    return treedef.unflatten([jitter(key + i, leaf, std) for i, leaf in enumerate(leaves)])


@wrong("perturb_params", says="themselves are multiplied by `std`")
def scales_the_sum(key, params, std):
    return leaf_by_leaf(lambda k, leaf: std * jitter(k, leaf, 1.0), key, params)


@wrong("perturb_params", says="The noise grows with the parameter")
def relative_noise(key, params, std):
    return leaf_by_leaf(lambda k, leaf: jitter(k, leaf, std * leaf), key, params)


@wrong("perturb_params", says="whatever its name, its rank")
def matrices_alone(key, params, std):
    return leaf_by_leaf(
        lambda k, leaf: jitter(k, leaf, std) if leaf.ndim > 1 else leaf, key, params
    )


@wrong("perturb_params", says="One key was used for two draws")
def folds_in_the_size(key, params, std):
    return jax.tree.map(lambda leaf: jitter(random.fold_in(key, leaf.size), leaf, std), params)


@wrong("perturb_params", says="still adds noise")
def floor_under_the_noise(key, params, std):
    leaves, treedef = jax.tree.flatten(params)
    pairs = zip(leaves, random.split(key, len(leaves)), strict=True)
    return treedef.unflatten([x + max(std, 1e-3) * random.normal(k, x.shape) for x, k in pairs])


@wrong("perturb_params", says="drawn for some axes only")
def noise_of_two_axes(key, params, std):
    return leaf_by_leaf(lambda k, leaf: leaf + std * random.normal(k, leaf.shape[-2:]), key, params)


@wrong("perturb_params", says="the tails are cut off")
def clipped_noise(key, params, std):
    return leaf_by_leaf(
        lambda k, leaf: leaf + std * random.normal(k, leaf.shape).clip(-3, 3), key, params
    )


@wrong("perturb_params", says="One key was used for two draws")
def folds_in_the_letters(key, params, std):
    def noisy(path, leaf):
        return jitter(random.fold_in(key, sum(jax.tree_util.keystr(path).encode())), leaf, std)

    return jax.tree.map_with_path(noisy, params)


@right("perturb_params")
def by_tree_of_keys(key, params, std):
    treedef = jax.tree.structure(params)
    keys = treedef.unflatten([random.fold_in(key, i) for i in range(treedef.num_leaves)])
    return jax.tree.map(partial(jitter, std=std), keys, params)


@right("perturb_params")
def by_one_vector(key, params, std):
    from jax.flatten_util import ravel_pytree

    flat, unravel = ravel_pytree(params)
    return unravel(jitter(key, flat, std))


# random_walk


def positions(keys, start):
    path = [start]
    for key in keys:
        path.append(path[-1] + random.normal(key, start.shape))
    return jnp.stack(path[1:])


@wrong("random_walk", says="The key that you return was already used")
def returns_its_argument(key, start, steps):
    return key, positions(random.split(key, steps), start)


@wrong("random_walk", says="The key that you return was already used")
def returns_the_last_step_key(key, start, steps):
    keys = random.split(key, steps)
    return keys[-1], positions(keys, start)


@wrong("random_walk", says="One key was used for two draws")
def same_step_each_time(key, start, steps):
    key, step_key = random.split(key)
    return key, positions([step_key] * steps, start)


@wrong(
    "random_walk",
    cause="The path has one row too many. It holds the position after each step, and not the "
    "start.",
)
def includes_the_start(key, start, steps):
    key, *keys = random.split(key, steps + 1)
    return key, jnp.concatenate([start[None], positions(keys, start)])


@wrong("random_walk", says="goes on from the last position")
def never_leaves_the_start(key, start, steps):
    key, *keys = random.split(key, steps + 1)
    return key, jnp.stack([start + random.normal(k, start.shape) for k in keys])


@wrong("random_walk", says="Sum along the steps only")
def cumsum_without_axis(key, start, steps):
    key, walk_key = random.split(key)
    moves = random.normal(walk_key, (steps, *start.shape))
    return key, start + jnp.cumsum(moves).reshape(moves.shape)


@wrong("random_walk", says="Every entry gets the same random number")
def one_number_for_each_step(key, start, steps):
    key, *keys = random.split(key, steps + 1)
    return key, jnp.stack([start + total for total in positions(keys, jnp.zeros(()))])


def walk(key, start, steps):
    key, *keys = random.split(key, steps + 1)
    return key, positions(keys, start)


def key_and_moves(key, start, steps):
    key, walk_key = random.split(key)
    return key, random.normal(walk_key, (steps, *start.shape))


@wrong(
    "random_walk", cause="The two results are swapped. The new key comes first, and then the path."
)
def path_first(key, start, steps):
    return walk(key, start, steps)[::-1]


@wrong(
    "random_walk",
    cause="The path is a Python list. Join the positions into one array, with `jnp.stack`.",
)
def path_as_a_list(key, start, steps):
    key, path = walk(key, start, steps)
    return key, list(path)


@wrong(
    "random_walk",
    cause="The positions are joined end to end. `jnp.stack` gives them a new first axis.",
)
def path_concatenated(key, start, steps):
    key, path = walk(key, start, steps)
    return key, jnp.concatenate(path)


@wrong(
    "random_walk",
    cause="This is only the last position. The path holds the position after every step.",
)
def last_position_only(key, start, steps):
    key, path = walk(key, start, steps)
    return key, path[-1]


@wrong(
    "random_walk", cause="The path has one row too few. It has a row for each of the `steps` steps."
)
def one_step_short(key, start, steps):
    key, path = walk(key, start, steps)
    return key, path[:-1]


@wrong("random_walk", cause="The steps run along the last axis. They must run along the first.")
def steps_last(key, start, steps):
    key, path = walk(key, start, steps)
    return key, jnp.moveaxis(path, 0, -1)


@wrong(
    "random_walk",
    cause="The path is one flat vector. Without `axis=0`, `cumsum` runs through the whole array.",
)
def flat_path(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, jnp.cumsum(moves.at[0].add(start))


@wrong(
    "random_walk",
    cause="The first item is an array of keys, as `jax.random.split` gives. Return one of them.",
)
def returns_two_keys(key, start, steps):
    key, path = walk(key, start, steps)
    return random.split(key), path


@wrong(
    "random_walk",
    cause="The first item holds the key and the position together, as the carry of a `scan` does. "
    "Return the key alone.",
)
def returns_the_whole_carry(key, start, steps):
    key, path = walk(key, start, steps)
    return (key, path[-1]), path


@wrong("random_walk", says="Move first, and then record")
def records_before_moving(key, start, steps):
    key, path = walk(key, start, steps)
    return key, jnp.concatenate([start[None], path[:-1]])


@wrong("random_walk", says="The path lies around 0")
def forgets_the_start(key, start, steps):
    return walk(key, jnp.zeros_like(start), steps)


@wrong("random_walk", says="is added at every step")
def sums_the_start_too(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, jnp.cumsum(start + moves, axis=0)


@wrong("random_walk", says="Sum along the steps only")
def cumsum_along_the_entries(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, start + jnp.cumsum(moves, axis=-1)


@wrong("random_walk", says="however many steps there are")
def four_keys_for_any_walk(key, start, steps):
    keys = random.split(key, 5)
    return keys[0], positions([keys[step + 1] for step in range(steps)], start)


@wrong("random_walk", says="and not from a seed")
def returns_a_fixed_key(key, start, steps):
    return random.key(0), walk(key, start, steps)[1]


@wrong("random_walk", says="The key that you return was already used")
def returns_a_child_that_drew(key, start, steps):
    return random.fold_in(key, 1), positions(random.split(key, steps), start)


@wrong("random_walk", says="Every move is +1 or -1")
def tosses_a_coin(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, start + jnp.sign(moves).cumsum(axis=0)


@wrong("random_walk", says="divided by the root of `steps`")
def brownian_in_unit_time(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, start + moves.cumsum(axis=0) / math.sqrt(steps)


@wrong("random_walk", says="A short walk is right")
def sums_a_window(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, start + jnp.tensordot(jnp.tri(steps) - jnp.tri(steps, k=-3), moves, 1)


@wrong("random_walk", says="The key that you return was already used")
def returns_a_fixed_child(key, start, steps):
    return random.fold_in(key, 5), positions(random.split(key, steps), start)


@right("random_walk")
def by_scan(key, start, steps):
    def step(carry, _):
        key, subkey = random.split(carry[0])
        position = carry[1] + random.normal(subkey, start.shape)
        return (key, position), position

    (key, _), path = jax.lax.scan(step, (key, start), length=steps)
    return key, path


@right("random_walk")
def by_step_number(key, start, steps):
    keys = [random.fold_in(key, step) for step in range(steps)]
    return random.fold_in(key, steps), positions(keys, start)


@right("random_walk")
def by_one_draw(key, start, steps):
    key, moves = key_and_moves(key, start, steps)
    return key, start + moves.cumsum(axis=0)


# init_ensemble


@wrong("init_ensemble", says="One key was used for two draws")
def repeats_one_member(key, init, count):
    return jax.vmap(lambda _: init(key))(jnp.arange(count))


@wrong(
    "init_ensemble",
    cause="This is a list of trees. Return one tree whose leaves are stacked, as `vmap` does.",
)
def list_of_members(key, init, count):
    return [init(member_key) for member_key in random.split(key, count)]


@wrong("init_ensemble", says="A Python loop is unrolled")
def loops_and_stacks(key, init, count):
    members = [init(member_key) for member_key in random.split(key, count)]
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *members)


@wrong("init_ensemble", says="The key argument is ignored")
def member_numbers_as_seeds(key, init, count):
    return jax.vmap(lambda seed: init(random.key(seed)))(jnp.arange(count))


@wrong(
    "init_ensemble",
    cause="`vmap` takes the function itself, not the result of a call. It returns a new function, "
    "which you then call.",
)
def maps_a_result(key, init, count):
    return jax.vmap(init(key))(random.split(key, count))


@wrong(
    "init_ensemble",
    cause="`vmap` makes one call for each row, and a single key has no rows. Pass the mapped "
    "`init` an array of `count` keys, and nothing else.",
)
def never_splits(key, init, count):
    return jax.vmap(init)(key)


@wrong("init_ensemble", cause=NO_NUMBER)
def seeds_by_adding(key, init, count):
    return jax.vmap(init)(jax.vmap(jax.random.key)(jnp.arange(count) + key))


@wrong("init_ensemble", cause=NO_NUMBER)
def keys_by_adding(key, init, count):
    return jax.vmap(lambda member: init(key + member))(jnp.arange(count))


@wrong(
    "init_ensemble",
    cause="There are two members, where `count` asks for three. `jax.random.split` gives two keys "
    "unless you say how many: ask for `count`, and use them all.",
)
def always_two(key, init, count):
    return jax.vmap(init)(random.split(key))


@wrong("init_ensemble", cause="There is one member too many. Pass `init` exactly `count` keys.")
def one_member_too_many(key, init, count):
    return jax.vmap(init)(random.split(key, count + 1))


@wrong(
    "init_ensemble",
    cause="The members run along the last axis of each leaf. They must run along the first.",
)
def members_last(key, init, count):
    return jax.vmap(init, out_axes=-1)(random.split(key, count))


@wrong(
    "init_ensemble",
    cause="This is a single member, with no leading axis. Map `init` over `count` keys.",
)
def one_member(key, init, count):
    return init(key)


@wrong(
    "init_ensemble",
    cause="`init` was given all the keys at once. It takes one, so map it with `jax.vmap`.",
)
def never_maps(key, init, count):
    return init(random.split(key, count))


@wrong(
    "init_ensemble",
    cause="With a `count` of 1, the leading axis is missing. It is always there, even with length "
    "1.",
)
def one_is_special(key, init, count):
    return init(key) if count == 1 else jax.vmap(init)(random.split(key, count))


@wrong(
    "init_ensemble",
    cause="This always builds the linear layer of the example. Use the `init` that is passed in.",
)
def ignores_init(key, init, count):
    return jax.vmap(lambda k: dense(k, 2, 3))(random.split(key, count))


@wrong("init_ensemble", says="are still loops")
def maps_in_turn(key, init, count):
    return jax.lax.map(init, random.split(key, count))


@wrong(
    "init_ensemble",
    cause="The keys are reshaped as if each were one entry, but a legacy key is two numbers. "
    "Map over what `split` gives, as it is.",
)
def reshapes_the_keys(key, init, count):
    return jax.vmap(init)(random.split(key, count).reshape(count))


@wrong(
    "init_ensemble",
    cause="The keys are reshaped as if each were two numbers, but a typed key is one entry. Map"
    " over what `split` gives, as it is.",
)
def takes_every_key_for_two_numbers(key, init, count):
    return jax.vmap(init)(jax.random.split(key, count + 1)[1:].reshape(count, 2))


@wrong("init_ensemble", says="a small set of keys")
def seeds_from_a_small_range(key, init, count):
    return jax.vmap(lambda seed: init(random.key(seed)))(random.randint(key, (count,), 0, 10_000))


@right("init_ensemble")
def seeds_of_random_bits(key, init, count):
    return jax.vmap(lambda seed: init(random.key(seed)))(random.bits(key, (count,)))


@right("init_ensemble")
def folds_in_the_member(key, init, count):
    return jax.vmap(lambda member: init(random.fold_in(key, member)))(jnp.arange(count))


@right("init_ensemble")
@partial(jax.jit, static_argnums=(1, 2))
def keeps_a_spare_key(key, init_one, n):
    return jax.vmap(init_one, in_axes=0)(random.split(key, n + 1)[1:])


# init_block_params


def block_of(attention_keys, mlp_keys, dim, hidden_dim, norm_scale=1.0):
    def norm():
        return {"scale": jnp.full(dim, norm_scale), "bias": jnp.zeros(dim)}

    up_key, down_key = mlp_keys
    return {
        "norm1": norm(),
        "attention": {name: dense(attention_keys[i], dim, dim) for i, name in enumerate("qkvo")},
        "norm2": norm(),
        "mlp": {"up": dense(up_key, dim, hidden_dim), "down": dense(down_key, hidden_dim, dim)},
    }


@wrong("init_block_params", says="The attention and the MLP share a key")
def splits_one_key_twice(key, dim):
    return block_of(random.split(key, 4), random.split(key), dim, 4 * dim)


@wrong("init_block_params", says="One key was used for two draws")
def one_key_for_attention(key, dim):
    attention_key, mlp_key = random.split(key)
    return block_of([attention_key] * 4, random.split(mlp_key), dim, 4 * dim)


@wrong("init_block_params", cause=NORMS_OF_ZEROS)
def norms_of_zeros(key, dim):
    keys = random.split(key, 6)
    return block_of(keys[:4], keys[4:], dim, 4 * dim, norm_scale=0.0)


@wrong("init_block_params", cause="The hidden size is 24 for any `dim`. It is `4 * dim`.")
def hidden_size_from_the_example(key, dim):
    keys = random.split(key, 6)
    return block_of(keys[:4], keys[4:], dim, 24)


@wrong("init_block_params", cause=TOO_FEW_KEYS)
def split_without_a_count(key, dim):
    q, k, v, o, up, down = random.split(key)
    return block_of([q, k, v, o], [up, down], dim, 4 * dim)


@wrong("init_block_params", says="An index past the end")
def index_past_the_keys(key, dim):
    keys = random.split(key, 5)
    return block_of([keys[i] for i in (1, 2, 3, 5)], [keys[0], keys[4]], dim, 4 * dim)


@wrong("init_block_params", cause=NORMS_OF_ZEROS)
def norms_swapped(key, dim):
    return with_norms(key, dim, jnp.zeros(dim), jnp.ones(dim))


@wrong("init_block_params", cause=TOO_FEW_KEYS)
def five_names_for_two_keys(key, dim):
    q, k, v, o, rest = random.split(key)
    return block_of([q, k, v, o], random.split(rest), dim, 4 * dim)


def sound_block(key, dim, widening=4):
    keys = random.split(key, 6)
    return block_of(keys[:4], keys[4:], dim, widening * dim)


def with_norms(key, dim, scale, bias):
    return sound_block(key, dim) | dict.fromkeys(["norm1", "norm2"], {"scale": scale, "bias": bias})


def with_attention(change, key, dim):
    block = sound_block(key, dim)
    return block | {"attention": {name: change(part) for name, part in block["attention"].items()}}


@wrong(
    "init_block_params",
    cause="The bias of a norm is all ones. It starts at zero, and only the scale at one.",
)
def norms_of_ones(key, dim):
    return with_norms(key, dim, jnp.ones(dim), jnp.ones(dim))


@wrong(
    "init_block_params",
    cause="The scale of a norm is 0.02, which is the spread of the weights. A norm's scale is all "
    "ones.",
)
def norms_like_weights(key, dim):
    return with_norms(key, dim, jnp.full(dim, 0.02), jnp.zeros(dim))


@wrong(
    "init_block_params",
    cause="The scale and the bias of a norm are single numbers. Each has shape `(dim,)`.",
)
def norms_of_scalars(key, dim):
    return with_norms(key, dim, jnp.ones(()), jnp.zeros(()))


@wrong("init_block_params", cause=MLP_DOES_NOT_WIDEN)
def mlp_does_not_widen(key, dim):
    return sound_block(key, dim, 1)


@wrong("init_block_params", cause=MLP_DOES_NOT_WIDEN)
def mlp_only_doubles(key, dim):
    return sound_block(key, dim, 2)


@wrong(
    "init_block_params",
    cause="The attention holds bare matrices. Each of its four parts is a linear layer, with "
    '`"w"` and `"b"`.',
)
def attention_of_matrices(key, dim):
    return with_attention(lambda layer: layer["w"], key, dim)


@wrong(
    "init_block_params",
    cause='The attention has no `"o"`. It has four layers, and that one makes its output.',
)
def no_output_layer(key, dim):
    block = sound_block(key, dim)
    del block["attention"]["o"]
    return block


@wrong("init_block_params", cause='`"norm2"` is missing. A block has two norms.')
def one_norm(key, dim):
    return {name: part for name, part in sound_block(key, dim).items() if name != "norm2"}


@wrong("init_block_params", cause=NO_NUMBER)
def adds_the_part_number(key, dim):
    return block_of([key + i for i in range(4)], [key + 4, key + 5], dim, 4 * dim)


@wrong("init_block_params", says="Is this one given another?")
def attention_by_fan_in(key, dim):
    return with_attention(lambda layer: layer | {"w": layer["w"] * 50 / math.sqrt(dim)}, key, dim)


@right("init_block_params")
def by_nested_splits(key, dim):
    attention_key, mlp_key = random.split(key)
    return block_of(random.split(attention_key, 4), random.split(mlp_key), dim, 4 * dim)


@right("init_block_params")
def by_numbered_keys(key, dim):
    keys = [random.fold_in(key, number) for number in range(6)]
    return block_of(keys[:4], keys[4:], dim, 4 * dim)

"""Known answers to the exercises of 14_libraries."""

import copy

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint as ocp
from flax import nnx, traverse_util

from jaxcourse.authoring.marks import right, wrong

CLIMBS = "The step goes up the gradient. Subtract it."
SUMMED = "This loss is the sum of the squared errors. Take their mean."
HALVED = "This loss is half the mean squared error, as `optax.l2_loss` gives."
LATE_LOSS = "This is the loss after the step. Return the one from before it."


def _name(path):
    return jax.tree_util.keystr(path, simple=True, separator=".")


# clipped_adamw


def _by_rank(test):
    return lambda params: jax.tree.map(lambda leaf: test(leaf.ndim), params)


def _recipe(peak, warmup, total, max_norm, decay, clip=optax.clip_by_global_norm, **changes):
    options = {
        "learning_rate": optax.warmup_cosine_decay_schedule(0.0, peak, warmup, total),
        "weight_decay": decay,
        "mask": _by_rank(lambda rank: rank > 1),
    }
    return optax.chain(clip(max_norm), optax.adamw(**options | changes))


def _joined(peak, warmup, falling):
    return optax.join_schedules([optax.linear_schedule(0.0, peak, warmup), falling], [warmup])


@right("clipped_adamw")
def from_small_parts(peak, warmup, total, max_norm, decay):
    rate = _joined(peak, warmup, optax.cosine_decay_schedule(peak, total - warmup))
    return optax.chain(
        optax.clip_by_global_norm(max_norm),
        optax.scale_by_adam(),
        optax.masked(optax.add_decayed_weights(decay), _by_rank(lambda rank: rank > 1)),
        optax.scale_by_learning_rate(rate),
    )


@right("clipped_adamw")
def own_schedule(peak, warmup, total, max_norm, decay):
    def rate(step):
        angle = jnp.pi * jnp.clip((step - warmup) / (total - warmup), 0, 1)
        return peak * jnp.minimum(step / warmup, 1) * (1 + jnp.cos(angle)) / 2

    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong(
    "clipped_adamw",
    cause="The rate reaches 0 too early, by the length of the warm-up. The `decay_steps` of "
    "`warmup_cosine_decay_schedule` count from step 0.",
)
def ends_early(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total - warmup, max_norm, decay)


@wrong(
    "clipped_adamw",
    cause="The rate reaches 0 too late, by the length of the warm-up. `total` counts from step 0.",
)
def ends_late(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total + warmup, max_norm, decay)


@wrong(
    "clipped_adamw",
    cause="The rate is `peak` at every step. Give the optimiser a schedule in place of the number.",
)
def constant_rate(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=peak)


@wrong("clipped_adamw", cause="The rate starts at `peak`. It must rise from 0 during the warm-up.")
def no_warmup(peak, warmup, total, max_norm, decay):
    return _recipe(peak, 0, total, max_norm, decay)


@wrong(
    "clipped_adamw",
    cause="After the warm-up, the rate falls in a straight line. It must follow a cosine.",
)
def straight_decay(peak, warmup, total, max_norm, decay):
    rate = _joined(peak, warmup, optax.linear_schedule(peak, 0.0, total - warmup))
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong("clipped_adamw", cause="The vectors decay too. Give the weight decay a mask.")
def decays_everything(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, mask=None)


@wrong(
    "clipped_adamw", cause="The mask is the wrong way round. It is true for the leaves that decay."
)
def decays_vectors(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, mask=_by_rank(lambda rank: rank < 2))


@wrong(
    "clipped_adamw",
    cause="Only leaves with exactly two axes decay. Those with more must decay too.",
)
def decays_rank_two(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, mask=_by_rank(lambda rank: rank == 2))


@wrong(
    "clipped_adamw",
    cause="The matrix does not decay at all. Check that `decay` is passed on, and that the mask "
    "is true for a matrix.",
)
def never_decays(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, 0.0)


@wrong(
    "clipped_adamw",
    cause="The matrix decays at the default of `optax.adamw`. Pass `decay` as its `weight_decay`.",
)
def default_decay(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, 1e-4)


@wrong(
    "clipped_adamw",
    cause="The decay is added to the gradient before Adam rescales it. AdamW adds it afterwards.",
)
def decay_through_adam(peak, warmup, total, max_norm, decay):
    penalty = optax.add_decayed_weights(decay, _by_rank(lambda rank: rank > 1))
    return optax.chain(penalty, _recipe(peak, warmup, total, max_norm, 0.0))


@wrong(
    "clipped_adamw",
    cause="Adam saw the large gradient unclipped. A chain runs from left to right, and clipping "
    "must come first.",
)
def clips_last(peak, warmup, total, max_norm, decay):
    return optax.chain(
        _recipe(peak, warmup, total, 1e9, decay), optax.clip_by_global_norm(max_norm)
    )


@wrong(
    "clipped_adamw",
    cause="Each entry or leaf is clipped by itself, which turns the gradient. Scale all of them "
    "by one factor, from their joint norm.",
)
def clips_entries(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, clip=optax.clip)


@wrong(
    "clipped_adamw", cause="After step `total` the rate rises again. The cosine must stop there."
)
def rises_again(peak, warmup, total, max_norm, decay):
    rate = _joined(peak, warmup, lambda n: peak * (1 + jnp.cos(jnp.pi * n / (total - warmup))) / 2)
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong("clipped_adamw", cause="The rate falls to a floor above 0. It must reach 0.")
def ends_at_a_tenth(peak, warmup, total, max_norm, decay):
    rate = optax.warmup_cosine_decay_schedule(0.0, peak, warmup, total, peak / 10)
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong("clipped_adamw", cause="The gradients are clipped to the norm 1. Use `max_norm`.")
def clips_to_one(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, 1.0, decay)


@wrong("clipped_adamw", cause="Adam's `b2` is not Optax's default. Leave it out.")
def other_b2(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, b2=0.95)


@wrong(
    "clipped_adamw",
    cause="A tiny gradient gives too small a step: Adam's `eps` is larger than Optax's default, "
    "or the clipping shrinks it.",
)
def larger_eps(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, eps=1e-6)


# with_frozen


def _covers(part, name):
    return name == part or name.startswith(part + ".")


def _flags(params, frozen, covers=_covers, checked=all):
    names = [_name(path) for path, _ in jax.tree.leaves_with_path(params)]
    if frozen and not checked([any(covers(part, name) for name in names) for part in frozen]):
        raise ValueError("unknown name")
    return jax.tree.map_with_path(lambda p, _: any(covers(f, _name(p)) for f in frozen), params)


def _opposite(flags):
    return jax.tree.map(lambda flag: not flag, flags)


def _zeroed(flags):
    return optax.masked(optax.set_to_zero(), flags)


def _only_others(optimiser, flags):
    return optax.chain(optax.masked(optimiser, _opposite(flags)), _zeroed(flags))


@right("with_frozen")
def two_masks(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen))


@right("with_frozen")
def boolean_labels(optimiser, params, frozen):
    return optax.multi_transform({False: optimiser, True: optax.scale(0.0)}, _flags(params, frozen))


@wrong(
    "with_frozen",
    cause="The frozen leaf moved by its raw gradient. `optax.masked` passes on what it leaves "
    "out, unchanged: those updates must be set to zero.",
)
def one_mask(optimiser, params, frozen):
    return optax.masked(optimiser, _opposite(_flags(params, frozen)))


@wrong(
    "with_frozen",
    cause="The frozen leaf still decays. A zero gradient is not enough: the optimiser must not "
    "see that leaf at all.",
)
def zeroes_gradients(optimiser, params, frozen):
    return optax.chain(_zeroed(_flags(params, frozen)), optimiser)


@wrong(
    "with_frozen",
    cause="The frozen gradients still count in the norm that is clipped. Zeroing their updates "
    "afterwards is too late: hide them from the optimiser.",
)
def zeroes_updates(optimiser, params, frozen):
    return optax.chain(optimiser, _zeroed(_flags(params, frozen)))


@wrong("with_frozen", says="keeps state for a frozen leaf")
def zeroes_both(optimiser, params, frozen):
    flags = _flags(params, frozen)
    return optax.chain(_zeroed(flags), optimiser, _zeroed(flags))


@wrong(
    "with_frozen",
    cause="This is the wrong way round: the named leaves train, and the others are frozen.",
)
def freezes_the_others(optimiser, params, frozen):
    return _only_others(optimiser, _opposite(_flags(params, frozen)))


@wrong("with_frozen", cause="Nothing was frozen. A name also stands for all the leaves below it.")
def exact_names_only(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, str.__eq__, bool))


FIRST_LETTERS = (
    'A name matches a path that only begins with the same letters, as "blocks.10" does with '
    '"blocks.1". Compare whole steps of the path, both to freeze and to check the names.'
)


@wrong("with_frozen", cause=FIRST_LETTERS)
def by_first_letters(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, lambda part, name: name.startswith(part)))


@wrong(
    "with_frozen",
    cause="A name froze leaves that have it anywhere in their path. It must match from the root.",
)
def anywhere_in_the_name(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, lambda part, name: part in name))


@wrong("with_frozen", cause="No name is checked. A misspelt one would silently freeze nothing.")
def accepts_any_name(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


@wrong("with_frozen", cause="One good name hides a bad one. Check each name by itself.")
def one_good_name_is_enough(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, checked=any))


@wrong("with_frozen", cause=FIRST_LETTERS)
def checks_first_letters(optimiser, params, frozen):
    _flags(params, frozen, lambda part, name: name.startswith(part))
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


# NormedClassifier


class _Layers(nnx.Module):
    MOMENTUM, BIAS = 0.9, False

    def __init__(self, features, width, classes, rate, rngs):
        self.hidden = nnx.Linear(features, width, use_bias=self.BIAS, rngs=rngs)
        self.norm = nnx.BatchNorm(width, momentum=self.MOMENTUM, rngs=rngs)
        self.out = nnx.Linear(width, classes, rngs=rngs)
        self.dropout = nnx.Dropout(rate, rngs=rngs)

    def __call__(self, x):
        return self.out(self.dropout(jnp.maximum(self.norm(self.hidden(x)), 0)))


@right("NormedClassifier")
class OtherNames(_Layers):
    pass


@right("NormedClassifier")
class KeepsTheRngs(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.dropout, self.rngs = nnx.Dropout(rate), rngs

    def __call__(self, x):
        return self.out(self.dropout(nnx.relu(self.norm(self.hidden(x))), rngs=self.rngs))


@wrong(
    "NormedClassifier",
    cause="The statistics moved 90% of the way. Flax's `momentum` is the share of the old value "
    "that is kept, the opposite of PyTorch's.",
)
class TorchMomentum(_Layers):
    MOMENTUM = 0.1


@wrong(
    "NormedClassifier",
    cause="The statistics moved 1% of the way, which is Flax's default. Set `momentum`.",
)
class DefaultMomentum(_Layers):
    MOMENTUM = 0.99


@wrong(
    "NormedClassifier",
    cause="`hidden` has a bias. The batch norm would subtract it again: pass `use_bias=False`.",
)
class HiddenBias(_Layers):
    BIAS = True


@wrong(
    "NormedClassifier",
    cause="The hidden units can be negative: the ReLU is missing.",
)
class NoRelu(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(self.norm(self.hidden(x))))


@wrong("NormedClassifier", cause="The ReLU comes before the batch norm. It belongs after it.")
class NormAfterRelu(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(self.norm(nnx.relu(self.hidden(x)))))


@wrong(
    "NormedClassifier",
    cause="These are probabilities. Return the logits: the loss applies the softmax.",
)
class Probabilities(_Layers):
    def __call__(self, x):
        return nnx.softmax(super().__call__(x))


@wrong(
    "NormedClassifier",
    cause="Nothing is dropped in training. Make an `nnx.Dropout` with `rate`, and call it.",
)
class NoDropout(_Layers):
    def __call__(self, x):
        return self.out(nnx.relu(self.norm(self.hidden(x))))


@wrong("NormedClassifier", cause="Dropout acts on the logits. It belongs before the last layer.")
class DropsLogits(_Layers):
    def __call__(self, x):
        return self.dropout(self.out(nnx.relu(self.norm(self.hidden(x)))))


@wrong("NormedClassifier", says="changed in evaluation")
class AlwaysBatchStatistics(_Layers):
    def __call__(self, x):
        return self.out(
            self.dropout(nnx.relu(self.norm(self.hidden(x), use_running_average=False)))
        )


@wrong("NormedClassifier", says="Dropout is still on")
class AlwaysDrops(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(nnx.relu(self.norm(self.hidden(x))), deterministic=False))


@wrong("NormedClassifier", says="comes from a fixed key")
class FixedMask(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(nnx.relu(self.norm(self.hidden(x))), rngs=nnx.Rngs(0)))


@wrong("NormedClassifier", says="make none of your own")
class OwnSeed(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, nnx.Rngs(0))


@wrong(
    "NormedClassifier",
    cause="Dropout keeps the share `rate`. `nnx.Dropout` takes the share that it drops.",
)
class KeepsTheRate(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate and 1 - rate, rngs)


# evaluation_output


@right("evaluation_output")
def through_a_view(model, x):
    return nnx.view(model, deterministic=True, use_running_average=True, raise_if_not_found=False)(
        x
    )


@right("evaluation_output")
def deep_copy(model, x):
    other = copy.deepcopy(model)
    other.eval()
    return other(x)


@right("evaluation_output")
def split_and_merge(model, x):
    other = nnx.merge(*nnx.split(model))
    other.eval()
    return other(x)


@wrong("evaluation_output", says="changed in evaluation")
def just_calls(model, x):
    return model(x)


@wrong(
    "evaluation_output",
    cause="The model is left in evaluation mode, so training would go on without dropout. Switch "
    "a copy.",
)
def stays_in_evaluation(model, x):
    model.eval()
    return model(x)


@wrong(
    "evaluation_output",
    cause="Every layer ends in training mode, even one that was not in it before. Switch a copy, "
    "and there is nothing to put back.",
)
def back_to_training(model, x):
    model.eval()
    output = model(x)
    model.train()
    return output


@wrong(
    "evaluation_output",
    cause="This is the output in training mode. The model that you call was never switched.",
)
def copy_not_switched(model, x):
    return nnx.clone(model)(x)


@wrong(
    "evaluation_output",
    cause="Dropout is off, but the batch norm used this batch's statistics. `eval()` switches "
    "both.",
)
def dropout_only(model, x):
    other = nnx.clone(model)
    other.set_attributes(deterministic=True, raise_if_not_found=False)
    return other(x)


@wrong(
    "evaluation_output",
    cause="`eval()` changes the model in place and returns None, unlike in PyTorch. Call it on a "
    "line of its own.",
)
def chains_eval(model, x):
    return nnx.clone(model).eval()(x)


# split_step


def _mean_square(error):
    return jnp.mean(error**2)


def _run(graphdef, params, rest, x, y, measure=_mean_square, copied=True):
    model = nnx.merge(graphdef, params, rest, copy=copied)
    return measure(model(x) - y), nnx.state(model, nnx.Not(nnx.Param))


def _descend(graphdef, params, rest, x, y, rate, **options):
    run = jax.value_and_grad(lambda p: _run(graphdef, p, rest, x, y, **options), has_aux=True)
    (loss, new_rest), grads = run(params)
    return jax.tree.map(lambda p, g: p - rate * g, params, grads), new_rest, loss


@right("split_step")
def by_negated_filter(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate)


@right("split_step")
def by_nnx_grad(graphdef, params, rest, x, y, rate):
    model = nnx.merge(graphdef, params, rest)
    loss, grads = nnx.value_and_grad(lambda m: optax.squared_error(m(x), y).mean())(model)
    _, params, rest = nnx.split(model, nnx.Param, ...)
    return optax.apply_updates(params, jax.tree.map(lambda g: -rate * g, grads)), rest, loss


@wrong("split_step", says="statistics did not update")
def old_rest(graphdef, params, rest, x, y, rate):
    params, _, loss = _descend(graphdef, params, rest, x, y, rate)
    return params, rest, loss


@wrong("split_step", says="counter is part of `rest`")
def statistics_only(graphdef, params, rest, x, y, rate):
    params, new, loss = _descend(graphdef, params, rest, x, y, rate)
    return params, nnx.merge_state(rest, nnx.filter_state(new, nnx.BatchStat)), loss


@wrong("split_step", says="split with the same filters")
def whole_state_as_rest(graphdef, params, rest, x, y, rate):
    params, new, loss = _descend(graphdef, params, rest, x, y, rate)
    return params, nnx.merge_state(params, new), loss


@wrong("split_step", says="`copy=True`")
def merges_outer_variables(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, copied=False)


@wrong(
    "split_step",
    cause="The statistics were updated twice, so the model was called twice. `value_and_grad` "
    "gives loss and gradient from one call.",
)
def calls_twice(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, _run(graphdef, params, rest, x, y)[1], x, y, rate)


@wrong("split_step", cause=CLIMBS)
def split_climbs(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, -rate)


@wrong("split_step", cause="The parameters did not move. Return the new ones.")
def old_params(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, 0.0)


@wrong("split_step", cause=SUMMED)
def split_sums(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, measure=lambda e: jnp.sum(e**2))


@wrong("split_step", cause=HALVED)
def split_halves(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, measure=lambda e: optax.l2_loss(e).mean())


@wrong("split_step", cause=LATE_LOSS)
def split_late_loss(graphdef, params, rest, x, y, rate):
    params, new, _ = _descend(graphdef, params, rest, x, y, rate)
    return params, new, _run(graphdef, params, rest, x, y)[0]


# linen_forward


def _applied(module, variables, key, x, train, mutable="batch_stats"):
    return module.apply(variables, x, train=train, rngs={"dropout": key}, mutable=mutable)


@right("linen_forward")
def two_branches(module, variables, key, x, train):
    if not train:
        return module.apply(variables, x, False), variables
    output, changed = _applied(module, variables, key, x, True)
    return output, dict(variables, **changed)


@right("linen_forward")
def all_known_collections(module, variables, key, x, train):
    return _applied(module, variables, key, x, train, mutable=list(variables))


@wrong(
    "linen_forward",
    cause='Only "batch_stats" came back. `apply` returns just the collections that may change: '
    "join them with the others.",
)
def loses_params(module, variables, key, x, train):
    return _applied(module, variables, key, x, train)


@wrong("linen_forward", says="statistics did not update")
def old_variables(module, variables, key, x, train):
    return _applied(module, variables, key, x, train)[0], variables


@wrong("linen_forward", says="changed in evaluation")
def always_trains(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, True)
    return output, variables | changed


@wrong("linen_forward", says="changed its argument")
def updates_in_place(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    variables.update(changed)
    return output, variables


@wrong("linen_forward", says="comes from a fixed key")
def fixed_key(module, variables, key, x, train):
    output, changed = _applied(module, variables, jax.random.key(0), x, train)
    return output, variables | changed


@wrong(
    "linen_forward",
    cause='The batch norm may not write its statistics. Name "batch_stats" in the `mutable` '
    "argument of `apply`.",
)
def nothing_mutable(module, variables, key, x, train):
    return _applied(module, variables, key, x, train, mutable=False), variables


@wrong(
    "linen_forward",
    cause='Dropout got no key. Give `apply` the argument `rngs`, with the stream "dropout".',
)
def no_stream(module, variables, key, x, train):
    output, changed = module.apply(variables, x, train, mutable=["batch_stats"])
    return output, variables | changed


@wrong(
    "linen_forward",
    cause="The new statistics lie one level too deep. What `apply` returns already has the key "
    '"batch_stats".',
)
def nests_the_statistics(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    return output, variables | {"batch_stats": changed}


@wrong(
    "linen_forward",
    cause='This takes for granted that there is a collection "batch_stats". A model may have none.',
)
def expects_statistics(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    return output, variables | {"batch_stats": changed["batch_stats"]}


@wrong(
    "linen_forward",
    cause="A new collection came back. With `mutable=True`, a module may write anything: name "
    'only "batch_stats".',
)
def everything_mutable(module, variables, key, x, train):
    return _applied(module, variables, key, x, train, mutable=True)


@wrong(
    "linen_forward",
    cause="Dropout gets no key in a model without batch statistics. Pass `rngs` in every "
    "training call.",
)
def key_only_with_statistics(module, variables, key, x, train):
    if "batch_stats" not in variables:
        return module.apply(variables, x, train), variables
    output, changed = _applied(module, variables, key, x, train)
    return output, variables | changed


# equinox_step


def _loss(model, x, y, measure=_mean_square):
    return measure(jax.vmap(model)(x) - y)


def _partitioned(model, frozen, x, y, rate, trainable=eqx.is_inexact_array, **options):
    spec = jax.tree.map(trainable, model)
    if frozen:
        spec = eqx.tree_at(
            frozen, spec, replace_fn=lambda part: jax.tree.map(lambda _: False, part)
        )
    moving, fixed = eqx.partition(model, spec)
    loss, grads = jax.value_and_grad(lambda m: _loss(eqx.combine(m, fixed), x, y, **options))(
        moving
    )
    return eqx.combine(jax.tree.map(lambda p, g: p - rate * g, moving, grads), fixed), loss


@right("equinox_step")
def by_partition(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate)


@right("equinox_step")
def by_stop_gradient(model, frozen, x, y, rate):
    def loss(model):
        return _loss(eqx.tree_at(frozen, model, replace_fn=jax.lax.stop_gradient), x, y)

    value, grads = eqx.filter_value_and_grad(loss)(model)
    return eqx.apply_updates(model, jax.tree.map(lambda g: -rate * g, grads)), value


@wrong(
    "equinox_step",
    cause="The frozen part took a step too. Leave it out of the update, or put it back afterwards.",
)
def ignores_frozen(model, frozen, x, y, rate):
    return _partitioned(model, None, x, y, rate)


@wrong(
    "equinox_step",
    cause="The first layer is frozen, whatever `frozen` says. Let that function choose the part.",
)
def always_the_first_layer(model, frozen, x, y, rate):
    return _partitioned(model, lambda m: m.layers[0], x, y, rate)


@wrong("equinox_step", cause="This is the wrong way round: only the frozen part took a step.")
def trains_the_frozen_part(model, frozen, x, y, rate):
    stepped, loss = _partitioned(model, None, x, y, rate)
    return eqx.tree_at(frozen, model, frozen(stepped)), loss


@wrong("equinox_step", cause=CLIMBS)
def equinox_climbs(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, -rate)


@wrong(
    "equinox_step",
    cause="The whole gradient was added to the model. `eqx.apply_updates` only adds: multiply by "
    "`-rate` first.",
)
def adds_the_gradient(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, -1.0)


@wrong(
    "equinox_step",
    cause="The model did not change. Equinox returns a new model, and leaves the old one as it is.",
)
def old_model(model, frozen, x, y, rate):
    return model, _loss(model, x, y)


@wrong("equinox_step", cause=SUMMED)
def equinox_sums(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate, measure=lambda e: jnp.sum(e**2))


@wrong(
    "equinox_step",
    cause="The squared errors are summed over the outputs, and averaged only over the examples. "
    "Average all of them.",
)
def sums_the_outputs(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate, measure=lambda e: jnp.sum(e**2) / len(e))


@wrong("equinox_step", cause=LATE_LOSS)
def equinox_late_loss(model, frozen, x, y, rate):
    stepped, _ = _partitioned(model, frozen, x, y, rate)
    return stepped, _loss(stepped, x, y)


@wrong(
    "equinox_step",
    cause="The model was given the whole batch. It takes one example: use `jax.vmap(model)`.",
)
def no_vmap(model, frozen, x, y, rate):
    return model, _mean_square(model(x) - y)


@wrong(
    "equinox_step",
    cause="`grad` was given an integer array. `eqx.is_array` lets those through, where "
    "`eqx.is_inexact_array` keeps only floats.",
)
def all_arrays(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate, eqx.is_array)


@wrong("equinox_step", says="`eqx.combine` joins the halves")
def trained_half(model, frozen, x, y, rate):
    stepped, loss = _partitioned(model, frozen, x, y, rate)
    return eqx.filter(stepped, eqx.is_inexact_array), loss


@wrong(
    "equinox_step",
    cause="This takes the frozen part for a layer with a bias. It may be any part of the model, "
    "so freeze all its leaves.",
)
def expects_a_bias(model, frozen, x, y, rate):
    return _partitioned(model, lambda m: (frozen(m).weight, frozen(m).bias), x, y, rate)


@wrong("equinox_step", cause=HALVED)
def equinox_halves(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate, measure=lambda e: optax.l2_loss(e).mean())


# load_matching


def _saved(path):
    return traverse_util.flatten_dict(ocp.StandardCheckpointer().restore(path), sep=".")


def _same_shape(new, own):
    return new.shape == own.shape


def _cast(new, own):
    return new.astype(own.dtype)


def _matched(saved, params, fits=_same_shape, take=_cast):
    own = traverse_util.flatten_dict(params, sep=".")
    taken = {n: take(saved[n], own[n]) for n in own if n in saved and fits(saved[n], own[n])}
    return traverse_util.unflatten_dict(own | taken, sep="."), sorted(own.keys() - taken.keys())


@right("load_matching")
def by_flat_dicts(path, params):
    return _matched(_saved(path), params)


@right("load_matching")
def by_recursion(path, params):
    fresh = []

    def walk(own, saved, names):
        if isinstance(own, dict):
            below = saved if isinstance(saved, dict) else {}
            return {key: walk(own[key], below.get(key), [*names, key]) for key in own}
        if getattr(saved, "shape", None) == own.shape:
            return jnp.array(saved, own.dtype)
        fresh.append(".".join(names))
        return own

    return walk(params, ocp.PyTreeCheckpointer().restore(path), []), sorted(fresh)


@wrong(
    "load_matching",
    cause="A loaded array kept the checkpoint's dtype. Cast it to the dtype of the leaf that it "
    "replaces.",
)
def stored_dtype(path, params):
    return _matched(_saved(path), params, take=lambda new, own: new)


@wrong(
    "load_matching",
    cause="Every loaded array became `float32`. Each takes the dtype of the leaf that it replaces.",
)
def always_float32(path, params):
    return _matched(_saved(path), params, take=lambda new, own: new.astype("float32"))


@wrong(
    "load_matching",
    cause="An array of another shape was loaded. The name and the shape must both fit.",
)
def any_shape(path, params):
    return _matched(_saved(path), params, lambda new, own: True)


@wrong(
    "load_matching",
    cause="An array with as many entries, but another shape, was loaded. Compare the shapes.",
)
def same_size(path, params):
    return _matched(_saved(path), params, lambda new, own: new.size == own.size)


@wrong(
    "load_matching",
    cause="An array was left out because its dtype differs. Only the name and the shape must fit.",
)
def same_dtype_too(path, params):
    return _matched(
        _saved(path), params, lambda new, own: _same_shape(new, own) and new.dtype == own.dtype
    )


@wrong(
    "load_matching",
    cause="The leaves were paired by their order, so values landed in other layers. Pair them by "
    "name.",
)
def by_position(path, params):
    names = [_name(keys) for keys, _ in jax.tree.leaves_with_path(params)]
    return _matched(dict(zip(names, jax.tree.leaves(_saved(path)), strict=False)), params)


@wrong(
    "load_matching",
    cause="The list names the leaves that were loaded. It must name those that were not.",
)
def lists_the_loaded(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, sorted(traverse_util.flatten_dict(params, sep=".").keys() - set(fresh))


@wrong(
    "load_matching",
    cause="A leaf whose shape differs is missing from `fresh`. It kept its own values too.",
)
def lists_only_new_names(path, params):
    saved = _saved(path)
    loaded, fresh = _matched(saved, params)
    return loaded, [name for name in fresh if name not in saved]


@wrong(
    "load_matching",
    cause="The names are in the tree's order, which is not always their order as text. Sort them.",
)
def tree_order(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, sorted(fresh, key=lambda name: name.split("."))


@wrong(
    "load_matching",
    cause="The names are written with brackets. Give `keystr` the arguments `simple=True, "
    'separator="."`.',
)
def bracket_names(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, ["".join(f"[{key!r}]" for key in name.split(".")) for name in fresh]


@wrong(
    "load_matching",
    cause="Orbax was given a target that the checkpoint does not fit. Restore what was saved, and "
    "then choose from it.",
)
def params_as_target(path, params):
    return ocp.StandardCheckpointer().restore(path, params), []


@wrong(
    "load_matching",
    cause="A leaf that the checkpoint lacks is missing from `fresh`. It kept its own values too.",
)
def lists_only_new_shapes(path, params):
    saved = _saved(path)
    loaded, fresh = _matched(saved, params)
    return loaded, [name for name in fresh if name in saved]


@wrong(
    "load_matching", cause="The names are in the order in which the dicts were filled. Sort them."
)
def insertion_order(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, [n for n in traverse_util.flatten_dict(params, sep=".") if n in fresh]


# port_convnet


def _channels_first(x):
    return jnp.moveaxis(x, -1, 1).reshape(len(x), -1)


def _ported(
    state, order=(2, 3, 1, 0), flatten=_channels_first, padding=0, epsilon=1e-3, mode="eval"
):
    def given(value):
        return lambda *_: jnp.asarray(value)

    kernel, matrix, rngs = state["0.weight"].transpose(order), state["4.weight"].T, nnx.Rngs(0)
    conv = nnx.Conv(
        *kernel.shape[2:],
        kernel.shape[:2],
        padding=padding,
        kernel_init=given(kernel),
        bias_init=given(state["0.bias"]),
        rngs=rngs,
    )
    norm = nnx.BatchNorm(
        kernel.shape[3],
        epsilon=epsilon,
        scale_init=given(state["1.weight"]),
        bias_init=given(state["1.bias"]),
        rngs=rngs,
    )
    norm.mean[...], norm.var[...] = state["1.running_mean"], state["1.running_var"]
    linear = nnx.Linear(
        *matrix.shape, kernel_init=given(matrix), bias_init=given(state["4.bias"]), rngs=rngs
    )
    model = nnx.Sequential(conv, norm, nnx.relu, flatten, linear)
    getattr(model, mode)()
    return model


@right("port_convnet")
def by_initialisers(state):
    return _ported(state)


@right("port_convnet")
def reorders_the_matrix(state):
    matrix, filters = state["4.weight"], len(state["0.bias"])
    matrix = matrix.reshape(len(matrix), filters, -1).swapaxes(1, 2).reshape(matrix.shape)
    return _ported(state | {"4.weight": matrix}, flatten=lambda x: x.reshape(len(x), -1))


@wrong(
    "port_convnet",
    cause="The features are flattened with the channels last. The linear layer was trained with "
    "the channels first.",
)
def flattens_channels_last(state):
    return _ported(state, flatten=lambda x: x.reshape(len(x), -1))


@wrong(
    "port_convnet",
    cause="Before flattening, height and width changed places. PyTorch's order is channels, "
    "height, width.",
)
def swaps_to_flatten(state):
    return _ported(state, flatten=lambda x: x.swapaxes(1, 3).reshape(len(x), -1))


@wrong(
    "port_convnet",
    cause="The filters' height and width changed places, as `.T` makes them do. Flax wants `(kh, "
    "kw, channels, filters)`.",
)
def reverses_the_kernel(state):
    return _ported(state, order=(3, 2, 1, 0))


@wrong(
    "port_convnet",
    cause="The filters were reshaped, which keeps the numbers in their old order. Transpose them.",
)
def reshapes_the_kernel(state):
    kernel = state["0.weight"]
    return _ported(
        state | {"0.weight": kernel.reshape(*kernel.shape[2:], *kernel.shape[1::-1])},
        order=(0, 1, 2, 3),
    )


@wrong(
    "port_convnet",
    cause="The linear layer's matrix was reshaped, which keeps the numbers in their old order. "
    "Transpose it.",
)
def reshapes_the_matrix(state):
    return _ported(state | {"4.weight": state["4.weight"].reshape(state["4.weight"].shape[::-1]).T})


@wrong(
    "port_convnet",
    cause="The convolution kept the size of the image, so too many features reach the linear "
    'layer. Flax pads by default: ask for "VALID".',
)
def pads_the_images(state):
    return _ported(state, padding="SAME")


@wrong(
    "port_convnet",
    cause="The batch norm uses Flax's default `epsilon`. This model was trained with another.",
)
def default_epsilon(state):
    return _ported(state, epsilon=1e-5)


@wrong(
    "port_convnet",
    cause="The running mean and variance were not loaded. They are no parameters, but the output "
    "needs them.",
)
def fresh_statistics(state):
    ones = np.ones_like(state["1.bias"])
    return _ported(state | {"1.running_mean": 0 * ones, "1.running_var": ones})


@wrong(
    "port_convnet", cause='The batch norm\'s scale was not loaded. Flax calls "1.weight" `scale`.'
)
def fresh_scale(state):
    return _ported(state | {"1.weight": np.ones_like(state["1.bias"])})


@wrong("port_convnet", cause="The convolution's bias was not loaded.")
def no_conv_bias(state):
    return _ported(state | {"0.bias": 0 * state["0.bias"]})


@wrong("port_convnet", says="changed in evaluation")
def left_in_training(state):
    return _ported(state, mode="train")


@wrong(
    "port_convnet",
    cause="The filters are mirrored. Both libraries slide them the same way, so only their axes "
    "move.",
)
def mirrors_the_kernel(state):
    return _ported(state | {"0.weight": state["0.weight"][..., ::-1, ::-1]})


@wrong("port_convnet", cause="The batch norm's bias was not loaded.")
def no_norm_bias(state):
    return _ported(state | {"1.bias": 0 * state["1.bias"]})


@wrong("port_convnet", cause="The linear layer's bias was not loaded.")
def no_linear_bias(state):
    return _ported(state | {"4.bias": 0 * state["4.bias"]})


@wrong(
    "port_convnet",
    cause="The root of the running variance was stored. Both libraries keep the variance itself.",
)
def stores_the_spread(state):
    return _ported(state | {"1.running_var": np.sqrt(state["1.running_var"])})


@wrong(
    "with_frozen",
    cause="A name was refused because an earlier one covers the same leaves. Test each name by "
    "itself: it must freeze something, but need not be the first to.",
)
def credits_the_first_name(optimiser, params, frozen):
    def first_cover(path, _):
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        return next((part for part in frozen if f"{name}.".startswith(f"{part}.")), "")

    covers = jax.tree.map_with_path(first_cover, params)
    if unused := set(frozen) - set(jax.tree.leaves(covers)):
        raise ValueError(unused.pop())
    labels = jax.tree.map(lambda part: "frozen" if part else "train", covers)
    return optax.partition({"train": optimiser, "frozen": optax.set_to_zero()}, labels)


@wrong(
    "linen_forward",
    cause="A model with no batch statistics is run as in evaluation, so its dropout is off. Pass "
    "`train` on as it is.",
)
def trains_only_with_statistics(module, variables, key, x, train):
    train = train and "batch_stats" in variables
    output, new = module.apply(variables, x, train, rngs={"dropout": key}, mutable=["batch_stats"])
    return output, {**variables, **new}

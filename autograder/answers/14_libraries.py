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
ROOTED = "This loss is the root of the mean squared error. Leave the root out."
WHOLE_GRADIENT = "The whole gradient was subtracted. Multiply it by `rate` first."
PER_EXAMPLE = (
    "The squared errors are summed over the outputs, and averaged only over the examples. "
    "Average all of them."
)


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


@wrong(
    "clipped_adamw",
    cause="The rate starts at `peak` and falls at once. It must rise from 0 during the warm-up.",
)
def no_warmup(peak, warmup, total, max_norm, decay):
    return _recipe(peak, 0, total, max_norm, decay)


@wrong(
    "clipped_adamw",
    cause="After the warm-up, the rate falls in a straight line. It must follow a cosine.",
)
def straight_decay(peak, warmup, total, max_norm, decay):
    rate = _joined(peak, warmup, optax.linear_schedule(peak, 0.0, total - warmup))
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong(
    "clipped_adamw",
    cause="The vectors decay too. The weight decay needs a mask that is false for them.",
)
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
    cause="A matrix of shape (1, 1) does not decay at all. Check that `decay` is passed on, and"
    " that the mask is true for every leaf with two axes.",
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
    cause="Adam saw the large gradient unclipped. The chain needs `clip_by_global_norm`, and "
    "needs it first: a chain runs from left to right.",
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


@wrong(
    "clipped_adamw",
    cause="The clipped gradient is right, but Adam's `b2` is not Optax's default. Leave it out.",
)
def other_b2(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, b2=0.95)


@wrong(
    "clipped_adamw",
    cause="A tiny gradient gives too small a step: Adam's `eps` is larger than Optax's default, "
    "or the clipping shrinks it.",
)
def larger_eps(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, eps=1e-6)


@right("clipped_adamw")
def injects_the_rate(peak, warmup, total, max_norm, decay):
    adamw = optax.inject_hyperparams(optax.adamw, static_args="mask")(
        optax.warmup_cosine_decay_schedule(0.0, peak, warmup, total),
        weight_decay=decay,
        mask=_by_rank(lambda rank: rank > 1),
    )
    return optax.named_chain(("clip", optax.clip_by_global_norm(max_norm)), ("adamw", adamw))


@wrong(
    "clipped_adamw",
    cause="The schedule runs one step ahead. The first update is step 0, and has the rate 0.",
)
def one_step_ahead(peak, warmup, total, max_norm, decay):
    rate = optax.warmup_cosine_decay_schedule(0.0, peak, warmup, total)
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=lambda n: rate(n + 1))


@wrong("clipped_adamw", cause="The rate is `peak` all through the warm-up. It must start from 0.")
def flat_warmup(peak, warmup, total, max_norm, decay):
    rate = optax.warmup_cosine_decay_schedule(peak, peak, warmup, total)
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong(
    "clipped_adamw",
    cause="The rate stays at `peak` after the warm-up. It must then follow a cosine down to 0.",
)
def never_falls(peak, warmup, total, max_norm, decay):
    rate = optax.linear_schedule(0.0, peak, warmup)
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong(
    "clipped_adamw",
    cause="The cosine starts at step 0, so the rate never reaches `peak`. It must start where "
    "the warm-up ends.",
)
def cosine_from_step_zero(peak, warmup, total, max_norm, decay):
    falling = optax.cosine_decay_schedule(peak, total)
    rate = _joined(peak, warmup, lambda n: falling(n + warmup))
    return _recipe(peak, warmup, total, max_norm, decay, learning_rate=rate)


@wrong(
    "clipped_adamw",
    cause="The updates have the wrong sign. They are added to the parameters, so the rate must "
    "be negated exactly once, which `optax.adamw` does itself.",
)
def adamw_climbs(peak, warmup, total, max_norm, decay):
    return optax.chain(_recipe(peak, warmup, total, max_norm, decay), optax.scale(-1.0))


@wrong(
    "clipped_adamw",
    cause="The weight decay is not multiplied by the learning rate. In AdamW it is added before"
    " the rate is applied.",
)
def decay_skips_the_rate(peak, warmup, total, max_norm, decay):
    shrink = optax.add_decayed_weights(-decay, _by_rank(lambda rank: rank > 1))
    return optax.chain(_recipe(peak, warmup, total, max_norm, 0.0), shrink)


@wrong(
    "clipped_adamw",
    cause="The matrix grows: the decay is added after the learning rate and its minus sign. It "
    "belongs before them.",
)
def decay_comes_last(peak, warmup, total, max_norm, decay):
    grow = optax.add_decayed_weights(decay, _by_rank(lambda rank: rank > 1))
    return optax.chain(_recipe(peak, warmup, total, max_norm, 0.0), grow)


@wrong(
    "clipped_adamw",
    cause="The vectors get their raw gradients as updates. The mask is for the weight decay "
    "alone: give it to `optax.adamw` as `mask`.",
)
def masks_all_of_adamw(peak, warmup, total, max_norm, decay):
    return optax.masked(_recipe(peak, warmup, total, max_norm, decay), _by_rank(lambda n: n > 1))


@wrong("clipped_adamw", says="because of its name")
def masks_by_name(peak, warmup, total, max_norm, decay):
    def mask(params):
        return jax.tree.map_with_path(lambda path, _: path[-1].key in ("w", "kernel"), params)

    return _recipe(peak, warmup, total, max_norm, decay, mask=mask)


@wrong("clipped_adamw", cause="A scalar decays too. Only leaves with two or more axes do.")
def decays_scalars(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, mask=_by_rank(lambda rank: rank != 1))


@wrong(
    "clipped_adamw",
    cause="The mask's function is given the whole tree of parameters, and not one leaf. Use "
    "`jax.tree.map` inside it.",
)
def mask_of_one_leaf(peak, warmup, total, max_norm, decay):
    return _recipe(peak, warmup, total, max_norm, decay, mask=lambda leaf: leaf.ndim > 1)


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


@wrong(
    "with_frozen",
    cause='"body" froze nothing. Print the names that you compare it with: each is a path with '
    "dots, and a name also stands for all the leaves below it.",
)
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


@wrong("with_frozen", says="accepts a name that matches nothing")
def accepts_any_name(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


@wrong("with_frozen", says="One good name hides a bad one")
def one_good_name_is_enough(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, checked=any))


@wrong("with_frozen", says="only some letters of a step")
def checks_first_letters(optimiser, params, frozen):
    _flags(params, frozen, lambda part, name: name.startswith(part))
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


@wrong("with_frozen", says="another one covers the same leaves")
def credits_the_first_name(optimiser, params, frozen):
    def first_cover(path, _):
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        return next((part for part in frozen if f"{name}.".startswith(f"{part}.")), "")

    covers = jax.tree.map_with_path(first_cover, params)
    if unused := set(frozen) - set(jax.tree.leaves(covers)):
        raise ValueError(unused.pop())
    labels = jax.tree.map(lambda part: "frozen" if part else "train", covers)
    return optax.partition({"train": optimiser, "frozen": optax.set_to_zero()}, labels)


@right("with_frozen")
def by_flat_lists(optimiser, params, frozen):
    flags = jax.tree.leaves(_flags(params, frozen))

    def trained(tree):
        return [leaf for leaf, flag in zip(jax.tree.leaves(tree), flags, strict=True) if not flag]

    def update(grads, state, params):
        updates, state = optimiser.update(trained(grads), state, trained(params))
        leaves, structure = jax.tree.flatten(grads)
        pairs = zip(leaves, flags, strict=True)
        return structure.unflatten([0 * g if flag else updates.pop(0) for g, flag in pairs]), state

    return optax.GradientTransformation(lambda tree: optimiser.init(trained(tree)), update)


@wrong("with_frozen", says="The frozen parameter `body.w` moved")
def tiny_rate(optimiser, params, frozen):
    return optax.partition({False: optimiser, True: optax.sgd(1e-12)}, _flags(params, frozen))


@wrong("with_frozen", says='"body" was refused')
def refuses_groups(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, str.__eq__))


@wrong("with_frozen", says='"body.w" was refused')
def refuses_leaves(optimiser, params, frozen):
    return _only_others(optimiser, _flags(params, frozen, lambda p, name: name.startswith(p + ".")))


@wrong(
    "with_frozen",
    cause='The whole name of a leaf, such as "body.w", froze nothing. A name covers itself, as '
    "well as what is below it.",
)
def misses_leaves(optimiser, params, frozen):
    _flags(params, frozen)
    flags = _flags(params, frozen, lambda part, name: name.startswith(part + "."), bool)
    return _only_others(optimiser, flags)


@wrong("with_frozen", says="written as its bare number")
def brackets_for_positions(optimiser, params, frozen):
    def covers(part, name):
        return _covers(part, ".".join(f"[{s}]" if s.isdigit() else s for s in name.split(".")))

    return _only_others(optimiser, _flags(params, frozen, covers))


@wrong(
    "with_frozen",
    cause="Every step of a path is taken for a dict's key. A position in a list has no `.key`: "
    "`jax.tree_util.keystr` names both.",
)
def dicts_only(optimiser, params, frozen):
    jax.tree.map_with_path(lambda path, _: [step.key for step in path], params)
    return _only_others(optimiser, _flags(params, frozen))


@wrong("with_frozen", says="An empty list was refused")
def refuses_no_names(optimiser, params, frozen):
    flags = _flags(params, frozen)
    if not any(jax.tree.leaves(flags)):
        raise ValueError("nothing is frozen")
    return _only_others(optimiser, flags)


@wrong(
    "with_frozen",
    cause="Only the last name in the list freezes anything. A leaf is frozen if any of them "
    "covers it.",
)
def last_name_only(optimiser, params, frozen):
    _flags(params, frozen)
    return _only_others(optimiser, _flags(params, frozen[-1:]))


@wrong(
    "with_frozen",
    cause="Only the first name in the list freezes anything. A leaf is frozen if any of them "
    "covers it.",
)
def first_name_only(optimiser, params, frozen):
    _flags(params, frozen)
    return _only_others(optimiser, _flags(params, frozen[:1]))


@wrong("with_frozen", cause="A leaf is frozen only if every name covers it. One name is enough.")
def every_name_at_once(optimiser, params, frozen):
    _flags(params, frozen)
    flags = jax.tree.map_with_path(lambda p, _: all(_covers(f, _name(p)) for f in frozen), params)
    return _only_others(optimiser, flags)


@wrong("with_frozen", says="ends in another error")
def raises_key_error(optimiser, params, frozen):
    try:
        return _only_others(optimiser, _flags(params, frozen))
    except ValueError as error:
        raise KeyError(frozen) from error


@wrong("with_frozen", says="matches the end of a path")
def checks_either_end(optimiser, params, frozen):
    _flags(params, frozen, lambda part, name: f".{part}." in f".{name}.")
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


@wrong("with_frozen", says="only its first steps exist")
def checks_the_first_step(optimiser, params, frozen):
    _flags(params, [part.split(".")[0] for part in frozen])
    return _only_others(optimiser, _flags(params, frozen, checked=bool))


@wrong(
    "with_frozen", cause="The optimiser's state never advances. `update` must return the new one."
)
def keeps_the_old_state(optimiser, params, frozen):
    made = _only_others(optimiser, _flags(params, frozen))
    return optax.GradientTransformation(made.init, lambda g, s, p: (made.update(g, s, p)[0], s))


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
    cause="The hidden units can be negative: no ReLU comes between the batch norm and the last "
    "layer.",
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
    cause="Nothing is dropped in training. Make an `nnx.Dropout` with `rate`, leave "
    "`deterministic` out, and use what its call returns.",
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
    cause="With `rate=0.0` every unit is dropped. `nnx.Dropout` takes the share that it drops, "
    "and not the share that it keeps.",
)
class KeepsTheRate(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, 1 - rate, rngs)


@right("NormedClassifier")
class DropsBeforeRelu(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.out = nnx.Linear(width, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, x):
        return self.out(np.maximum(self.dropout(self.norm(self.hidden(x))), 0))


@wrong("NormedClassifier", says="a rate of your own")
class FixedRate(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.dropout = nnx.Dropout(0.5, rngs=rngs)


@wrong("NormedClassifier", says="Dropout belongs after")
class DropsBeforeNorm(_Layers):
    def __call__(self, x):
        return self.out(nnx.relu(self.norm(self.dropout(self.hidden(x)))))


@wrong("NormedClassifier", says="needs its own draw")
class OneMaskForTheBatch(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.dropout = nnx.Dropout(rate, broadcast_dims=[0], rngs=rngs)


@wrong("NormedClassifier", says="make none of your own")
class OwnDropoutSeed(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.dropout = nnx.Dropout(rate, rngs=nnx.Rngs(0))


@wrong(
    "NormedClassifier",
    cause="The dropout has no source of keys. Give `nnx.Dropout` the `rngs` too.",
)
class DropoutWithoutRngs(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.dropout = nnx.Dropout(rate)


NOT_NORMALISED = (
    "A new model does not normalise the hidden units over the batch. Use what `self.norm` returns, "
    "and leave `use_running_average` out, so that it starts in training mode."
)


@wrong("NormedClassifier", cause=NOT_NORMALISED)
class StartsInEvaluation(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.norm.eval()


@wrong("NormedClassifier", cause=NOT_NORMALISED)
class NoNorm(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(nnx.relu(self.hidden(x))))


@wrong(
    "NormedClassifier",
    cause="Each example is normalised over its own units, as a layer norm does. Use "
    "`nnx.BatchNorm`.",
)
class LayerNormInstead(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.norm = nnx.LayerNorm(width, rngs=rngs)


@wrong("NormedClassifier", cause="`out` has no bias. Only `hidden` goes without one.")
class NoOutputBias(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.out = nnx.Linear(width, classes, use_bias=False, rngs=rngs)


@wrong(
    "NormedClassifier",
    cause="The batch norm is made for `features` numbers. It comes after `hidden`, so it gets "
    "`width`.",
)
class NormOfTheInputs(_Layers):
    def __init__(self, features, width, classes, rate, *, rngs):
        super().__init__(features, width, classes, rate, rngs)
        self.norm = nnx.BatchNorm(features, momentum=0.9, rngs=rngs)


@wrong(
    "NormedClassifier",
    cause="The logits are never negative: a ReLU follows the last layer. Return what `self.out`"
    " gives.",
)
class ReluOnLogits(_Layers):
    def __call__(self, x):
        return nnx.relu(super().__call__(x))


@wrong(
    "NormedClassifier",
    cause="These are log-probabilities. Return the logits: the loss applies the softmax.",
)
class LogProbabilities(_Layers):
    def __call__(self, x):
        return nnx.log_softmax(super().__call__(x))


@wrong("NormedClassifier", cause="The activation is a GELU. Use a ReLU.")
class GeluInstead(_Layers):
    def __call__(self, x):
        return self.out(self.dropout(nnx.gelu(self.norm(self.hidden(x)))))


@wrong(
    "NormedClassifier",
    cause="The model cannot be called. Where PyTorch has `forward`, an NNX module has `__call__`.",
)
class HasForward(nnx.Module):
    __init__, forward = _Layers.__init__, _Layers.__call__
    MOMENTUM, BIAS = 0.9, False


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
    cause="The model is left in evaluation mode, so training would go on without dropout. "
    "Switch a copy from `nnx.clone`: modes are no part of `nnx.state`, and a shallow copy"
    " shares its layers.",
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


def _flags_of(layers):
    names = "deterministic", "use_running_average"
    return [(m, name, getattr(m, name)) for m in layers for name in names if hasattr(m, name)]


def _modules(model, kinds=nnx.Module):
    return [node for _, node in nnx.iter_graph(model) if isinstance(node, kinds)]


def _putting_back(flags, model, x):
    model.eval()
    output = model(x)
    for layer, name, value in flags:
        setattr(layer, name, value)
    return output


@right("evaluation_output")
def puts_each_flag_back(model, x):
    return _putting_back(_flags_of(_modules(model)), model, x)


@wrong("evaluation_output", says="modes of only some layers")
def puts_two_kinds_back(model, x):
    return _putting_back(_flags_of(_modules(model, nnx.Dropout | nnx.BatchNorm)), model, x)


@wrong(
    "evaluation_output",
    cause="All layers end in the mode that the batch norm had. They may be in different modes: "
    "switch a copy, and there is nothing to put back.",
)
def one_mode_for_all(model, x):
    flags = _flags_of(_modules(model))
    off = any(value for _, name, value in flags if name == "use_running_average")
    return _putting_back([(layer, name, off) for layer, name, _ in flags], model, x)


@wrong(
    "evaluation_output",
    cause="All layers end in the mode that the dropout had. They may be in different modes: "
    "switch a copy, and there is nothing to put back.",
)
def mode_of_the_dropout(model, x):
    flags = _flags_of(_modules(model))
    off = any(value for _, name, value in flags if name == "deterministic")
    return _putting_back([(layer, name, off) for layer, name, _ in flags], model, x)


@wrong(
    "evaluation_output",
    cause="A model whose layers were in different modes ends all in training mode. Switch a "
    "copy, and there is nothing to put back.",
)
def trains_if_any_layer_did(model, x):
    flags = _flags_of(_modules(model))
    off = all(value for _, _, value in flags)
    return _putting_back([(layer, name, off) for layer, name, _ in flags], model, x)


@wrong(
    "evaluation_output",
    cause="The dropout inside an attention layer is still on. `eval()` reaches every kind of "
    "layer.",
)
def switches_two_kinds(model, x):
    other = nnx.clone(model)
    for layer in _modules(other, nnx.Dropout | nnx.BatchNorm):
        layer.eval()
    return other(x)


@wrong(
    "evaluation_output",
    cause="The batch norm uses its running statistics, but dropout is still on. `eval()` "
    "switches both.",
)
def norm_only(model, x):
    other = nnx.clone(model)
    other.set_attributes(use_running_average=True, raise_if_not_found=False)
    return other(x)


@wrong(
    "evaluation_output",
    cause="An NNX module has no flag `training`, unlike in PyTorch: each layer has its own "
    "mode. Switch a copy.",
)
def asks_for_training(model, x):
    was_training = model.training
    model.eval()
    output = model(x)
    if was_training:
        model.train()
    return output


@wrong(
    "evaluation_output",
    cause="This needs the model to have both dropout and a batch norm. `eval()` also accepts "
    "one that lacks them.",
)
def strict_attributes(model, x):
    other = nnx.clone(model)
    other.set_attributes(deterministic=True, use_running_average=True)
    return other(x)


@wrong(
    "evaluation_output",
    cause="The dropout gets its mode back, but the batch norm stays in evaluation. Switch a "
    "copy from `nnx.clone`, which covers every kind of layer.",
)
def restores_only_dropout(model, x):
    saved = [(m, m.deterministic) for _, m in nnx.iter_graph(model) if isinstance(m, nnx.Dropout)]
    model.eval()
    output = model(x)
    for m, flag in saved:
        m.deterministic = flag
    return output


@wrong(
    "evaluation_output",
    cause="This needs the model to have both dropout and a batch norm. `eval()` also accepts "
    "one that lacks them.",
)
def strict_view(model, x):
    return nnx.view(model, deterministic=True, use_running_average=True)(x)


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


@right("split_step")
def by_vjp(graphdef, params, rest, x, y, rate):
    loss, pull, new = jax.vjp(lambda p: _run(graphdef, p, rest, x, y), params, has_aux=True)
    return optax.apply_updates(params, pull(-rate * jnp.ones(()))[0]), new, loss


@wrong("split_step", says="called more than once")
def calls_again_for_the_state(graphdef, params, rest, x, y, rate):
    new_params, _, loss = _descend(graphdef, params, rest, x, y, rate)
    return new_params, _run(graphdef, params, rest, x, y)[1], loss


@wrong("split_step", says="called more than once")
def state_after_the_step(graphdef, params, rest, x, y, rate):
    params, _, loss = _descend(graphdef, params, rest, x, y, rate)
    return params, _run(graphdef, params, rest, x, y)[1], loss


@wrong("split_step", cause=WHOLE_GRADIENT)
def split_without_rate(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, 1.0)


@wrong(
    "split_step",
    cause="The whole gradient was added to the parameters. Multiply it by `-rate` first.",
)
def split_adds_the_gradient(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, -1.0)


@wrong("split_step", cause="The size of the step does not follow `rate`.")
def split_fixed_rate(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, 0.1)


@wrong("split_step", cause="These are the gradients, and not the new parameters. Take the step.")
def returns_the_gradient(graphdef, params, rest, x, y, rate):
    stepped, new, loss = _descend(graphdef, params, rest, x, y, 1.0)
    return jax.tree.map(jnp.subtract, params, stepped), new, loss


@wrong("split_step", cause=ROOTED)
def split_takes_the_root(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, measure=lambda e: _mean_square(e) ** 0.5)


@wrong(
    "split_step",
    cause="This loss is the square of the mean error. Square first, and then take the mean.",
)
def squares_the_mean(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, measure=lambda e: e.mean() ** 2)


@wrong("split_step", cause=PER_EXAMPLE)
def split_sums_the_outputs(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y, rate, measure=lambda e: jnp.sum(e**2) / len(e))


@wrong(
    "split_step",
    cause="Every output is compared with every target. `y` has the output's shape already: if "
    "one of them loses an axis, they broadcast.",
)
def flattens_one_side(graphdef, params, rest, x, y, rate):
    return _descend(graphdef, params, rest, x, y.squeeze(), rate)


@wrong(
    "split_step",
    cause="The model ran in evaluation mode, with its running statistics. Leave it in training "
    "mode.",
)
def steps_in_evaluation(graphdef, params, rest, x, y, rate):
    model = nnx.merge(graphdef, params, rest)
    model.eval()
    return _descend(nnx.graphdef(model), params, rest, x, y, rate)


@wrong(
    "split_step",
    cause="The loss function returns the new state too, so `jax.value_and_grad` needs "
    "`has_aux=True`.",
)
def no_aux(graphdef, params, rest, x, y, rate):
    return jax.value_and_grad(lambda p: _run(graphdef, p, rest, x, y))(params)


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


@wrong(
    "linen_forward",
    cause="A model with no batch statistics is run as in evaluation, so its dropout is off. Pass "
    "`train` on as it is.",
)
def trains_only_with_statistics(module, variables, key, x, train):
    train = train and "batch_stats" in variables
    output, new = module.apply(variables, x, train, rngs={"dropout": key}, mutable=["batch_stats"])
    return output, {**variables, **new}


@right("linen_forward")
def mutable_only_if_needed(module, variables, key, x, train):
    mutable = ["batch_stats"] if train and "batch_stats" in variables else []
    streams = {"dropout": key} if train else None
    output, changed = module.apply(
        copy.deepcopy(variables), x, train, rngs=streams, mutable=mutable
    )
    return output, {name: changed.get(name, old) for name, old in variables.items()}


@wrong(
    "linen_forward",
    cause="With `mutable=False`, `apply` returns the output alone, and here its rows were taken"
    " for a pair.",
)
def unpacks_in_evaluation(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train, train and ["batch_stats"])
    return output, {**variables, **changed}


@wrong(
    "linen_forward",
    cause="With `mutable=False`, `apply` returns the output alone, and here its rows were taken"
    " for a pair.",
)
def joins_rows_in_evaluation(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train, train and ["batch_stats"])
    return output, variables | changed


@wrong(
    "linen_forward",
    cause="In evaluation the output is a pair. Unless `mutable` is False, `apply` returns the "
    "changed collections too, even for an empty list.",
)
def pair_as_output(module, variables, key, x, train):
    if not train:
        return _applied(module, variables, key, x, False, []), variables
    output, changed = _applied(module, variables, key, x, True)
    return output, variables | changed


@wrong(
    "linen_forward",
    cause="In evaluation only the output comes back. Return the variables with it in both modes.",
)
def output_alone_in_evaluation(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    return (output, variables | changed) if train else output


@wrong(
    "linen_forward",
    cause='An empty "batch_stats" was added to a model that has none. Join in only what `apply`'
    " returned.",
)
def adds_empty_statistics(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    return output, variables | {"batch_stats": changed.get("batch_stats", {})}


@wrong(
    "linen_forward",
    cause='Only "params" and "batch_stats" come back. Every other collection must too.',
)
def returns_two_collections(module, variables, key, x, train):
    output, changed = _applied(module, variables, key, x, train)
    return output, {"params": variables["params"], **changed}


@wrong(
    "linen_forward",
    cause='The module is given only "params" and "batch_stats". Pass all of `variables` to '
    "`apply`.",
)
def passes_two_collections(module, variables, key, x, train):
    known = {name: variables[name] for name in ("params", "batch_stats") if name in variables}
    output, changed = _applied(module, known, key, x, train)
    return output, variables | changed


@wrong(
    "linen_forward",
    cause="The module is not given its batch statistics. Pass all of `variables` to `apply`.",
)
def passes_params_only(module, variables, key, x, train):
    output, changed = _applied(module, {"params": variables["params"]}, key, x, train)
    return output, variables | changed


@wrong("linen_forward", says="a collection that `variables` lacks")
def keeps_what_was_sown(module, variables, key, x, train):
    if not train:
        return module.apply(variables, x, False), dict(variables)
    output, changed = module.apply(variables, x, True, rngs={"dropout": key}, mutable=True)
    return output, variables | changed


@wrong(
    "linen_forward",
    cause='An empty "batch_stats" was added to a model that has none. Join in only what `apply`'
    " returned.",
)
def adds_empty_statistics_in_training(module, variables, key, x, train):
    if not train:
        return module.apply(variables, x, False), dict(variables)
    output, new = module.apply(variables, x, True, rngs={"dropout": key}, mutable=["batch_stats"])
    return output, {**variables, "batch_stats": new.get("batch_stats", {})}


@wrong("linen_forward", says="other than `key`")
def mixes_in_numpy(module, variables, key, x, train):
    key = jax.random.fold_in(key, np.random.default_rng().integers(2**31))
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


@wrong("equinox_step", cause=PER_EXAMPLE)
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


@right("equinox_step")
def drops_the_frozen_gradient(model, frozen, x, y, rate):
    loss, grads = eqx.filter_value_and_grad(_loss)(model, x, y)
    grads = eqx.tree_at(frozen, grads, replace_fn=lambda g: jax.tree.map(lambda _: None, g))
    return eqx.apply_updates(
        model, optax.sgd(rate).update(grads, optax.sgd(rate).init(grads))[0]
    ), loss


@wrong("equinox_step", cause=WHOLE_GRADIENT)
def equinox_without_rate(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, 1.0)


@wrong("equinox_step", cause=ROOTED)
def equinox_takes_the_root(model, frozen, x, y, rate):
    return _partitioned(model, frozen, x, y, rate, measure=lambda e: _mean_square(e) ** 0.5)


@wrong("equinox_step", cause="The frozen part became zero. It is its update that must be zero.")
def zeroes_the_part(model, frozen, x, y, rate):
    stepped, loss = _partitioned(model, frozen, x, y, rate)
    return eqx.tree_at(frozen, stepped, jax.tree.map(jnp.zeros_like, frozen(model))), loss


@wrong(
    "equinox_step",
    cause="The bias of the frozen part took a step. Every array in that part stays as it is.",
)
def freezes_the_weight_only(model, frozen, x, y, rate):
    return _partitioned(model, lambda m: getattr(frozen(m), "weight", frozen(m)), x, y, rate)


@wrong(
    "equinox_step",
    cause="This takes the frozen part for a layer with a weight. It may be any part of the "
    "model, even one array, so freeze all its leaves.",
)
def expects_a_layer(model, frozen, x, y, rate):
    return _partitioned(model, lambda m: frozen(m).weight, x, y, rate)


@wrong(
    "equinox_step",
    cause="A plain Python number in the model took a step. Only float arrays do: filter with "
    "`eqx.is_inexact_array`.",
)
def trains_plain_numbers(model, frozen, x, y, rate):
    def is_float(leaf):
        return eqx.is_inexact_array(leaf) or isinstance(leaf, float)

    return _partitioned(model, frozen, x, y, rate, is_float)


@wrong(
    "equinox_step",
    cause="JAX's own `grad` was given the whole model, with its functions and integers. Use "
    "`eqx.filter_value_and_grad`.",
)
def plain_grad(model, frozen, x, y, rate):
    loss, grads = jax.value_and_grad(_loss)(model, x, y)
    return eqx.apply_updates(model, grads), loss


@wrong(
    "equinox_step",
    cause="The frozen part is taken to be a layer with a `weight`. It may be any part of the "
    "model, and every array in it stays.",
)
def freezes_only_the_weight(model, frozen, x, y, rate):
    loss, grads = eqx.filter_value_and_grad(lambda m: ((jax.vmap(m)(x) - y) ** 2).mean())(model)
    new = eqx.apply_updates(model, jax.tree.map(lambda g: -rate * g, grads))
    return eqx.tree_at(lambda m: frozen(m).weight, new, frozen(model).weight), loss


@wrong(
    "equinox_step",
    cause="The gradient is None for each leaf that is not a float array, and the step was "
    "applied to those too. `eqx.apply_updates` skips them.",
)
def maps_over_every_leaf(model, frozen, x, y, rate):
    loss, grads = eqx.filter_value_and_grad(_loss)(model, x, y)
    return jax.tree.map(lambda p, g: p - rate * g, model, grads), loss


# load_matching


def _saved(path):
    return traverse_util.flatten_dict(ocp.StandardCheckpointer().restore(path), sep=".")


def _same_shape(new, own):
    return new.shape == own.shape


def _cast(new, own):
    return jnp.asarray(new, own.dtype)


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


@wrong("load_matching", says="Convert with `jnp.asarray`")
def stays_numpy(path, params):
    return _matched(_saved(path), params, take=lambda new, own: new.astype(own.dtype))


@wrong(
    "load_matching",
    cause="An array of another shape was loaded. The name and the shape must both fit.",
)
def same_rank(path, params):
    return _matched(_saved(path), params, lambda new, own: new.ndim == own.ndim)


@wrong(
    "load_matching",
    cause="An array that differs after its first axis was loaded. Compare the whole shapes.",
)
def same_length(path, params):
    return _matched(_saved(path), params, lambda new, own: new.shape[:1] == own.shape[:1])


@wrong(
    "load_matching",
    cause="A loaded leaf is listed in `fresh` because its values are the same as before. Go by "
    "name and shape alone.",
)
def fresh_if_equal(path, params):
    loaded = _matched(_saved(path), params)[0]
    pairs = zip(jax.tree.leaves_with_path(params), jax.tree.leaves(loaded), strict=True)
    return loaded, sorted(_name(keys) for (keys, own), new in pairs if np.array_equal(own, new))


@wrong("load_matching", cause="The steps of a name are joined with slashes. Use dots.")
def slashes(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, [name.replace(".", "/") for name in fresh]


@wrong(
    "load_matching",
    cause="A name holds only the last step of its path. Join all the steps with dots.",
)
def last_step_only(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, sorted(name.split(".")[-1] for name in fresh)


@wrong(
    "load_matching",
    cause="`fresh` names arrays that only the checkpoint has. It lists leaves of `params` alone.",
)
def lists_the_unused_too(path, params):
    saved = _saved(path)
    loaded, fresh = _matched(saved, params)
    unused = saved.keys() - traverse_util.flatten_dict(params, sep=".").keys()
    return loaded, sorted([*fresh, *unused])


@wrong(
    "load_matching",
    cause="Arrays that only the checkpoint has are in the result. It has the structure of "
    "`params`.",
)
def keeps_the_unused(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return ocp.StandardCheckpointer().restore(path) | loaded, fresh


@wrong(
    "load_matching", cause="The result is one flat dict of names. It must be nested as `params` is."
)
def stays_flat(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return traverse_util.flatten_dict(loaded, sep="."), fresh


@wrong(
    "load_matching",
    cause="No leaf took the checkpoint's values, though `fresh` is right. Return the tree that "
    "holds them.",
)
def returns_the_old_values(path, params):
    return params, _matched(_saved(path), params)[1]


@wrong("load_matching", cause="`fresh` is None. A list's `.sort()` returns nothing: use `sorted`.")
def sorts_in_place(path, params):
    loaded, fresh = _matched(_saved(path), params)
    return loaded, fresh.sort()


@wrong(
    "load_matching",
    cause="An array with as many entries was loaded, though its shape differs. Compare whole "
    "shapes, and do not reshape.",
)
def reshapes_an_equal_size(path, params):
    def name_of(p):
        return jax.tree_util.keystr(p, simple=True, separator=".")

    saved = {
        name_of(p): a
        for p, a in jax.tree.leaves_with_path(ocp.StandardCheckpointer().restore(path))
    }
    fresh = []

    def choose(p, leaf):
        name = name_of(p)
        if name in saved and saved[name].size == leaf.size:
            return jnp.asarray(saved[name], leaf.dtype).reshape(leaf.shape)
        fresh.append(name)
        return jnp.asarray(leaf)

    return jax.tree.map_with_path(choose, params), sorted(fresh)


@wrong(
    "load_matching",
    cause="A branch that the checkpoint lacks is listed by its own name. List each of its "
    "leaves, by its whole path.",
)
def names_a_missing_branch(path, params):
    fresh = []

    def walk(own, saved, prefix):
        result = {}
        for key, value in own.items():
            other = saved.get(key)
            if isinstance(value, dict) and isinstance(other, dict):
                result[key] = walk(value, other, f"{prefix}{key}.")
            elif not isinstance(value, dict) and getattr(other, "shape", None) == value.shape:
                result[key] = jnp.asarray(other, value.dtype)
            else:
                result[key] = jax.tree.map(jnp.asarray, value)
                fresh.append(prefix + key)
        return result

    return walk(params, ocp.StandardCheckpointer().restore(path), ""), sorted(fresh)


@wrong(
    "load_matching",
    cause="The two trees are mapped together, which needs the same structure. Look each leaf up"
    " by its name.",
)
def maps_both_trees(path, params):
    saved = ocp.StandardCheckpointer().restore(path)
    loaded = jax.tree.map(lambda p, s: _cast(s, p) if _same_shape(s, p) else p, params, saved)
    return loaded, _matched(_saved(path), params)[1]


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


@right("port_convnet")
def folds_the_norm(state):
    gain = state["1.weight"] / np.sqrt(state["1.running_var"] + 1e-3)
    shift = (state["0.bias"] - state["1.running_mean"]) * gain + state["1.bias"]
    folded = {"0.weight": state["0.weight"] * gain[:, None, None, None], "0.bias": shift}
    conv, _, *others = _ported(state | folded).layers
    return nnx.Sequential(conv, *others)


@wrong("port_convnet", cause="No ReLU follows the batch norm.")
def no_relu(state):
    conv, norm, _, *others = _ported(state).layers
    return nnx.Sequential(conv, norm, *others)


@wrong("port_convnet", cause="The ReLU comes before the batch norm. It belongs after it.")
def relu_before_norm(state):
    conv, norm, relu, *others = _ported(state).layers
    return nnx.Sequential(conv, relu, norm, *others)


@wrong("port_convnet", cause="The running variance was not loaded. Flax calls it `var`.")
def fresh_variance(state):
    return _ported(state | {"1.running_var": np.ones_like(state["1.bias"])})


@wrong("port_convnet", cause="The running mean was not loaded. Flax calls it `mean`.")
def fresh_mean(state):
    return _ported(state | {"1.running_mean": 0 * state["1.bias"]})


@wrong(
    "port_convnet",
    cause='The batch norm\'s scale and bias were not loaded. They are "1.weight" and "1.bias".',
)
def fresh_scale_and_bias(state):
    return _ported(
        state | {"1.weight": np.ones_like(state["1.bias"]), "1.bias": 0 * state["1.bias"]}
    )


@wrong(
    "port_convnet",
    cause='The batch norm\'s scale and bias changed places. "1.weight" is the scale.',
)
def swaps_scale_and_bias(state):
    return _ported(state | {"1.weight": state["1.bias"], "1.bias": state["1.weight"]})


WRONG_ORDER = (
    "The features are reordered, but not into the order that the linear layer expects. PyTorch's "
    "is channels, height, width. Move either the image's axes or the matrix's entries, not both."
)


@wrong("port_convnet", cause=WRONG_ORDER)
def rolls_the_wrong_way(state):
    return _ported(state, flatten=lambda x: x.transpose(0, 2, 3, 1).reshape(len(x), -1))


@wrong("port_convnet", cause=WRONG_ORDER)
def reorders_twice(state):
    matrix, filters = state["4.weight"], len(state["0.bias"])
    matrix = matrix.reshape(len(matrix), filters, -1).swapaxes(1, 2).reshape(matrix.shape)
    return _ported(state | {"4.weight": matrix})


@wrong("port_convnet", cause=WRONG_ORDER)
def reorders_backwards(state):
    matrix, filters = state["4.weight"], len(state["0.bias"])
    matrix = matrix.reshape(len(matrix), -1, filters).swapaxes(1, 2).reshape(matrix.shape)
    return _ported(state | {"4.weight": matrix}, flatten=lambda x: x.reshape(len(x), -1))


@wrong(
    "port_convnet",
    cause="The sizes of the example's feature maps are written into the code. Images may have "
    "any size that fits `inputs`.",
)
def example_sizes(state):
    return _ported(state, flatten=lambda x: _channels_first(x.reshape(len(x), 3, 4, -1)))


@wrong(
    "port_convnet",
    cause="The batch norm's epsilon is added twice. Load the running variance as it is: the "
    "layer adds its own.",
)
def adds_epsilon_twice(state):
    filters, channels, kh, kw = state["0.weight"].shape
    classes, inputs = state["4.weight"].shape

    class Net(nnx.Module):
        def __init__(self, rngs):
            self.conv = nnx.Conv(channels, filters, (kh, kw), padding="VALID", rngs=rngs)
            self.norm = nnx.BatchNorm(filters, epsilon=0.001, rngs=rngs)
            self.out = nnx.Linear(inputs, classes, rngs=rngs)

        def __call__(self, x):
            h = nnx.relu(self.norm(self.conv(x)))
            return self.out(h.transpose(0, 3, 1, 2).reshape(len(x), -1))

    net = Net(nnx.Rngs(0))
    net.conv.kernel[...] = jnp.asarray(state["0.weight"].transpose(2, 3, 1, 0))
    net.conv.bias[...] = jnp.asarray(state["0.bias"])
    net.norm.scale[...] = jnp.asarray(state["1.weight"])
    net.norm.bias[...] = jnp.asarray(state["1.bias"])
    net.norm.mean[...] = jnp.asarray(state["1.running_mean"])
    net.norm.var[...] = jnp.asarray(state["1.running_var"] + 0.001)
    net.out.kernel[...] = jnp.asarray(state["4.weight"].T)
    net.out.bias[...] = jnp.asarray(state["4.bias"])
    net.eval()
    return net


@wrong("port_convnet", says="not built from NNX layers")
def own_arithmetic(state):
    def forward(x):
        x = jax.lax.conv(jnp.moveaxis(x, -1, 1), state["0.weight"], (1, 1), "VALID")
        x = jnp.moveaxis(x, 1, -1) + state["0.bias"] - state["1.running_mean"]
        x = x / jnp.sqrt(state["1.running_var"] + 1e-3) * state["1.weight"] + state["1.bias"]
        return _channels_first(nnx.relu(x)) @ state["4.weight"].T + state["4.bias"]

    return nnx.Sequential(forward)

import itertools

import numpy as np
import pytest
from differential import Case, check, const, integers, reals, refusal
from weights import CHANNELS, WEIGHT_FORMS, in_form

# Gates, states, activations and attributes.
KINDS = {
    "RNN": (1, 1, ["tanh"], {}),
    "GRU": (3, 1, ["sigmoid", "tanh"], {"linear_before_reset": False}),
    "GRU-linear": (3, 1, ["sigmoid", "tanh"], {"linear_before_reset": True}),
    "LSTM": (4, 2, ["sigmoid", "tanh", "tanh"], {}),
}


def recurrent(rng, kind, opset, form, batch, features, hidden, lengths=None, steps=None, **attributes):
    """A cell, or a sequence if there are lengths."""
    gates, state_count, activations, own = KINDS[kind]
    directions = [] if lengths is None else [2 if attributes["direction"] == "bidirectional" else 1]
    x = reals(rng, batch, *([steps] if directions else []), features)
    states = [reals(rng, batch, *directions, hidden, low=-1, high=1) for _ in range(state_count)]
    shapes = [(gates * hidden, features), (gates * hidden, hidden), ((gates + (kind == "GRU-linear")) * hidden,)]
    weights = [in_form(reals(rng, *directions, *shape) / np.float32(2 * shape[-1] ** 0.5), form) for shape in shapes]
    op = kind.split("-")[0] + ("Sequence" if directions else "Cell")
    attributes = {"hidden_size": hidden, "activations": activations} | own | attributes
    return Case(op, opset, [x, *states, *([lengths] if directions else []), *weights], **attributes)


@pytest.mark.parametrize(("kind", "opset"), [("RNN", 1), ("GRU", 3), ("GRU-linear", 3), ("LSTM", 1), ("LSTM", 4)])
def test_cell(rng, kind, opset):
    cases = [
        recurrent(rng, kind, opset, form, rng.integers(1, 4), rng.choice(CHANNELS), hidden)
        for form, hidden in itertools.product(WEIGHT_FORMS, CHANNELS)
    ]
    cases.append(recurrent(rng, kind, opset, "f32", 2, 5, 7, clip=0.4))
    cases.append(
        recurrent(rng, kind, opset, "f32", 2, 5, 7, activations=["relu", "sigmoid", "relu"][: len(KINDS[kind][2])])
    )
    check(cases)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("kind", KINDS)
def test_sequence(rng, kind, direction):
    def case(form, batch, features, hidden, steps, lengths=None, **attributes):
        lengths = const([steps] * batch, np.int32) if lengths is None else lengths
        return recurrent(rng, kind, 5, form, batch, features, hidden, lengths, steps, direction=direction, **attributes)

    cases = [
        case(form, rng.integers(1, 4), rng.choice(CHANNELS), hidden, rng.integers(1, 6))
        for form, hidden in zip(["f32", "f16"] * 3, [*CHANNELS, 128])
    ]
    cases += [case(form, 4, 5, 17, 6, integers(rng, 4, low=1, high=7)) for form in WEIGHT_FORMS]
    cases.append(case("f32", 1, 40, 70, 40))
    cases.append(case("f32", 2, 3, 5, 4, clip=0.5))
    check(cases)


def test_sequence_of_length_zero_keeps_its_state(rng):
    case = recurrent(rng, "LSTM", 5, "f32", 1, 3, 4, np.array([0]), 2, direction="forward")
    case.expected = [np.zeros([1, 1, 2, 4], np.float32), *case.inputs[1:3]]
    check([case])


def test_sequence_refuses_a_length_past_its_steps(rng):
    assert "length is 3" in refusal(recurrent(rng, "GRU", 5, "f32", 1, 3, 4, np.array([3]), 2, direction="forward"))

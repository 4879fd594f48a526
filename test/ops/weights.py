"""The ways in which weights reach an op, since plugins choose their kernels by that."""

import numpy as np
from differential import const, make_node

# Below, between and above the widths of vectors.
CHANNELS = [1, 3, 17, 40, 70]
WEIGHT_FORMS = ["input", "f32", "f16"]


def in_form(array, form):
    """An input of a Case: fed at run time, a constant, or a constant in f16 behind a Convert."""
    if form == "f16":
        return make_node("Convert", 1, [const(array.astype(np.float16))], destination_type="f32")
    return const(array) if form == "f32" else array

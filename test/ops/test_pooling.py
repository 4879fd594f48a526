import itertools

import numpy as np
import pytest
from differential import Case, check, integers, make_node, reals
from weights import CHANNELS


def random_pools(rng, roundings, dilated):
    """Data and attributes, with pads below the kernel's size as frameworks demand."""
    for rank, rounding, auto_pad in itertools.product(
        [1, 2, 3], roundings, ["explicit", "explicit", "same_upper", "same_lower", "valid"]
    ):
        kernel = rng.integers(1, 5, rank)
        attributes = {
            "kernel": kernel.tolist(),
            "strides": rng.integers(1, kernel + 1).tolist(),
            "pads_begin": rng.integers(0, kernel // 2 + 1).tolist(),
            "pads_end": rng.integers(0, (kernel + 1) // 2).tolist(),
            "rounding_type": rounding,
            "auto_pad": auto_pad,
        }
        if dilated:
            attributes["dilations"] = rng.integers(1, 3, rank).tolist()
        yield reals(rng, rng.integers(1, 3), rng.choice(CHANNELS), *rng.integers(7, 10, rank)), attributes


def square_pool(kernel, stride, pad, **attributes):
    return {
        "kernel": [kernel] * 2,
        "strides": [stride] * 2,
        "pads_begin": [pad] * 2,
        "pads_end": [pad] * 2,
    } | attributes


def maxima_only(opset, data, attributes, **options):
    """Plugins have a kernel of their own for a MaxPool whose indices nothing reads."""

    def max_pool(node):
        return make_node("MaxPool", opset, [node], **attributes).output(0)

    max_pool.__name__ += str(attributes)
    return Case(max_pool, opset, [data], **options)


@pytest.mark.parametrize("opset", [1, 8, 14])
def test_max_pool(rng, opset):
    roundings = ["floor", "ceil", "ceil_torch"] if opset == 14 else ["floor", "ceil"]
    pools = list(random_pools(rng, roundings, opset > 1))
    steps = {"dilations": [1, 1]} if opset > 1 else {}
    pools += [(reals(rng, 1, 70, 45, 38), square_pool(*pool, **steps)) for pool in [(3, 2, 1), (2, 2, 0), (13, 1, 6)]]
    # The last window of this one lies in the padding.
    pools += [(reals(rng, 1, 3, 3, 3), square_pool(2, 2, 1, rounding_type="ceil", **steps))]
    pools += [(integers(rng, 2, 3, 6, 5, dtype=np.int8), square_pool(3, 2, 1, **steps))]
    check(maxima_only(opset, data, attributes) for data, attributes in pools)


@pytest.mark.parametrize("opset", [8, 14])
def test_max_pool_indices(rng, opset):
    # The CPU plugin ignores the axis from which indices count.
    check(
        Case(
            "MaxPool",
            opset,
            [data],
            **attributes,
            expected="reference",
            axis=i % 3,
            index_element_type=f"i{32 << i % 2}",
        )
        for i, (data, attributes) in enumerate(random_pools(rng, ["floor", "ceil"], True))
    )


def test_max_pool_of_infinities():
    # The CPU plugin gives the lowest finite number for a window of -infinity.
    data = np.array([[[-np.inf, -np.inf, 1, np.inf, -np.inf, -2]]], np.float32)
    pool = {"kernel": [2], "strides": [2], "pads_begin": [0], "pads_end": [0]}
    check([Case("MaxPool", 1, [data], **pool, expected=[data[..., 1::2]])])


@pytest.mark.parametrize("exclude_pad", [False, True])
@pytest.mark.parametrize("opset", [1, 14, 16])
def test_avg_pool(rng, opset, exclude_pad):
    roundings = ["floor", "ceil", "ceil_torch"] if opset > 1 else ["floor", "ceil"]
    pools = list(random_pools(rng, roundings, opset == 16))
    steps = {"dilations": [1, 1]} if opset == 16 else {}
    special = reals(rng, 1, 3, 6, 6)
    special[0, 0, 1, 1], special[0, 1, 5, 5] = np.nan, -np.inf
    pools += [(data, square_pool(3, 2, 1, **steps)) for data in (reals(rng, 1, 70, 45, 38), special)]
    pools += [(reals(rng, 2, 130, 7, 7), square_pool(7, 1, 0, **steps))]
    check(Case("AvgPool", opset, [data], **attributes, **{"exclude-pad": exclude_pad}) for data, attributes in pools)


ADAPTATIONS = [
    ((2, 3, 11), [4]),
    ((1, 17, 7, 9), [3, 9]),
    ((2, 1, 3, 2), [5, 7]),
    ((1, 40, 6, 5), [1, 1]),
    ((1, 2, 5, 4, 7), [2, 3, 4]),
]


def test_adaptive_pools(rng):
    cases = []
    for shape, sizes in ADAPTATIONS:
        cases.append(Case("AdaptiveAvgPool", 8, [reals(rng, *shape), sizes]))
        cases.append(Case("AdaptiveAvgPool", 8, [reals(rng, *shape), np.array(sizes, np.int32)], dynamic=False))
        narrow = Case("AdaptiveMaxPool", 8, [reals(rng, *shape), sizes], index_element_type="i32")
        # The CPU plugin cannot give i64 indices.
        maxima, indices = narrow.cpu_outputs()
        cases += [
            narrow,
            Case(
                "AdaptiveMaxPool",
                8,
                narrow.inputs,
                index_element_type="i64",
                expected=[maxima, indices.astype(np.int64)],
            ),
        ]
    check(cases)

"""Ops that reshape, cut, join, repeat and reorder."""

import itertools

import numpy as np
import pytest
from differential import Case, check, const, make_node, reals, refusal, values

END = np.iinfo(np.int64).max


@pytest.fixture
def data(rng):
    """Makes tensors whose types take turns, so that every element width is moved."""
    types = itertools.cycle([np.float32, np.int64, np.uint8, np.float32, np.int16])
    return lambda *shape: values(rng, shape, next(types))


def test_shape_of(data):
    cases = [Case("ShapeOf", 1, [data(2, 0, 3)]), Case("ShapeOf", 3, [data()], output_type="i64")]
    check([*cases, Case("ShapeOf", 3, [data(4, 1)], output_type="i32")])


def test_reshape(data):
    patterns = [((2, 3, 4), [4, -1]), ((2, 3, 4), [0, -1, 2]), ((1, 1), []), ((), [1, -1]), ((0, 3, 4), [0, -1])]
    cases = [Case("Reshape", 1, [data(*shape), pattern], special_zero=True) for shape, pattern in patterns]
    cases.append(Case("Reshape", 1, [data(2, 0, 4), [0, 7]], special_zero=False))
    cases.append(Case("Reshape", 1, [data(2, 6), np.int32([0, 3, -1])], special_zero=True, dynamic=False))
    check([*cases, Case("Identity", 16, [data(3, 5)])])


def test_squeeze_and_unsqueeze(data):
    cases = [Case("Squeeze", opset, [data(1, 3, 1, 2), axes]) for opset in (1, 15) for axes in ([0], [-2, 0], 2)]
    cases += [Case("Squeeze", 1, [data(1, 3, 1)]), Case("Squeeze", 1, [data(1, 1), []])]
    cases.append(Case("Squeeze", 15, [data(1, 3, 1), [0, 1]], allow_axis_skip=True))
    cases += [Case("Unsqueeze", 1, [data(2, 3), axes]) for axes in ([0], -1, [3, 0], [1, -1, 2])]
    check([*cases, Case("Unsqueeze", 1, [data(), [0]])])


def test_transpose(rng, data):
    cases = [Case("Transpose", 1, [data(2, 3, 5, 9), list(order)]) for order in itertools.permutations(range(4))]
    for shape in [(), (1, 7, 1), (2, 0, 3), (301, 203), (2, 3, 2, 1, 3, 2, 2), (3, 150, 140)]:
        cases.append(Case("Transpose", 1, [data(*shape), rng.permutation(len(shape)).tolist()]))
    cases += [Case("Transpose", 1, [data(301, 130), []]), Case("Transpose", 1, [data(2, 3, 4), np.int32([1, 2, 0])])]
    check(cases)


def test_concat(rng):
    joins = [(0, (2, 3), (1, 3)), (-1, (40, 1), (40, 2), (40, 1)), (1, (2, 3, 4, 5), (2, 0, 4, 5), (2, 17, 4, 5))]
    joins += [(0, (3,)), (1, (90, 100), (90, 131)), (1, (0, 2), (0, 3))]
    check(
        Case("Concat", 1, [values(rng, shape, dtype) for shape in shapes], axis=axis)
        for axis, *shapes in joins
        for dtype in (np.float32, np.int64, bool)
    )


def test_split(data):
    cases = [Case("Split", 1, [data(4, 6, 3), axis], num_splits=n) for axis, n in [(0, 2), (1, 3), (-1, 3), (1, 1)]]
    lengths = [(0, [1, 3]), (1, [2, -1, 1]), (-1, [0, 3]), ([1], [-1, 6])]
    cases += [Case("VariadicSplit", 1, [data(4, 6, 3), axis, parts]) for axis, parts in lengths]
    check([*cases, Case("VariadicSplit", 1, [data(2, 7), 1, np.int64([4, -1])], dynamic=False)])


def random_slice(rng, count):
    ends = [*range(-7, 8), END, -END - 1, 2**31 - 1]
    return [
        [int(choices[rng.integers(len(choices))]) for _ in range(count)]
        for choices in (ends, ends, [1, 1, 2, 3, -1, -2])
    ]


def test_slice(rng, data):
    cases = [Case("Slice", 8, [data(5, 6), *random_slice(rng, 1), [i % 4 - 2]]) for i in range(80)]
    cases += [
        Case("Slice", 8, [data(4, 5, 6), [1, -1], [END, -END], [2, -1]]),
        Case("Slice", 8, [data(4, 5, 6), [1, 0], [-1, 2], [1, 1], [2, 0]]),
        Case("Slice", 8, [data(3, 0), [1], [3], [1], [0]]),
        Case("Slice", 8, [data(200, 210), [3], [-3], [1], [1]]),
        Case("Slice", 8, [data(4, 9), np.int32([7]), np.int32([1]), np.int32([-2]), const([1], np.int32)]),
    ]
    check(cases)


def test_slice_scatter(rng):
    x = reals(rng, 4, 6, 5)
    slices = [((2, 6, 5), [1], [3], [1]), ((4, 3, 2), [-1, 0], [-END, 9], [-2, 4], [1, -1]), ((0, 6, 5), [2], [2], [1])]
    check(Case("SliceScatter", 15, [x, reals(rng, *shape), *ends]) for shape, *ends in slices)


def strided_slice(inputs, **masks):
    count = len(inputs[1])
    names = ["begin", "end", "new_axis", "shrink_axis", "ellipsis"]
    lists = {f"{name}_mask": [int(i in masks.get(name, ())) for i in range(count)] for name in names}
    return Case("StridedSlice", 1, inputs, **lists)


def test_strided_slice(rng, data):
    cases = [
        strided_slice([data(4, 5, 6), [1, 0], [3, 4]]),
        strided_slice([data(4, 5, 6), [1, 2, 1], [0, 0, 2], [1, -1, -2]], begin=[0, 2], end=[0, 1, 2]),
        strided_slice([data(4, 5, 6), [-1, 2], [0, 3], [1, 1]], shrink_axis=[0, 1]),
        strided_slice([data(4, 5, 6), [0, 0, 1], [0, 0, 5], [1, 1, 2]], new_axis=[0], ellipsis=[1]),
        strided_slice(
            [data(4, 5), [1, 0, 2, 0], [3, 0, 3, 0], [1, 1, 1, 1]], ellipsis=[1], shrink_axis=[2], new_axis=[3]
        ),
        strided_slice([data(7), [3], [4], [1]], shrink_axis=[0]),
        strided_slice([data(4, 5), [2, 2], [2, 4], [1, 1]]),
        strided_slice([data(4, 9), np.int64([1, 7]), np.int64([3, 0]), [1, -3]]),
    ]
    for _ in range(40):
        masks = {name: np.flatnonzero(rng.random(2) < 0.4) for name in ("begin", "end")}
        cases.append(strided_slice([data(5, 6, 2), *random_slice(rng, 2)], **masks))
    check(cases)


def test_broadcast(data):
    cases = [
        Case("Broadcast", 3, [data(*shape), target], mode=mode)
        for shape, target in [((), [3, 4]), ((3, 1), [2, 3, 19]), ((130, 1, 2), [130, 70, 2])]
        for mode in ("numpy", "bidirectional")
    ]
    cases += [
        Case("Broadcast", 3, [data(), []], mode="numpy", expected="reference"),  # the CPU plugin crashes
        Case("Broadcast", 3, [data(1, 5), [0, 5]], mode="numpy"),
        Case("Broadcast", 3, [data(2, 1, 4), [3, 1]], mode="bidirectional"),
        Case("Broadcast", 3, [data(3, 4), [3, 2, 4, 5], [0, 2]], mode="explicit"),
        Case("Broadcast", 3, [data(3, 1), np.int32([2, 3, 4])], mode="numpy", dynamic=False),
        Case("Broadcast", 1, [data(3), [2, 3, 4], [1]], mode="explicit"),
        Case("Broadcast", 1, [data(3, 1), [2, 3, 4]], mode="numpy"),
    ]
    check([*cases, Case("Broadcast", 3, [data(3, 4, 5), [2, 3, 4, 5]], mode="pdpd", **{"mode.mode.axis": 1})])


def test_tile(data):
    tiles = [((2, 3), [2, 1]), ((2, 3), [3]), ((3,), [2, 1, 2]), ((2, 1, 3), [2, 4, 2]), ((2, 3), [0, 2]), ((), [4])]
    cases = [Case("Tile", 1, [data(*shape), repeats]) for shape, repeats in tiles]
    check([*cases, Case("Tile", 1, [data(2, 3), np.int64([2, 3])], dynamic=False)])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_pad(rng, data, mode):
    cases = []
    for opset, low in [(1, 0), (12, -2)] * 8:
        x = data(*rng.integers(4, 7, rng.integers(1, 5)))
        pads = rng.integers(low, 4, (2, x.ndim)).tolist()
        value = [const(7, x.dtype)] if mode == "constant" and rng.random() < 0.7 else []
        cases.append(Case("Pad", opset, [x, *pads, *value], pad_mode=mode))
    cases.append(Case("Pad", 12, [data(1, 3, 90, 91), [0, 0, 1, 2], [0, 0, 2, 1]], pad_mode=mode))
    cases.append(Case("Pad", 12, [data(3, 4), np.int64([1, 2]), np.int64([2, 0])], pad_mode=mode))
    if mode == "constant":
        # The CPU plugin ignores the value when the input is empty.
        inputs = [reals(rng, 0, 2), [1, 0], [1, 1], np.array(2, np.float32)]
        cases.append(Case("Pad", 12, inputs, pad_mode=mode, expected="reference"))
    check(cases)


def test_reverse_and_roll(data):
    cases = [Case("Reverse", 1, [data(3, 4, 5), axes], mode="index") for axes in ([0], [2, 1], [])]
    cases.append(Case("Reverse", 1, [data(3, 4, 5), [True, False, True]], mode="mask"))
    rolls = [(1, 0), ([2, -1, 9], [0, -1, 0]), ([0], [1])]
    # The CPU plugin refuses one shift for several axes.
    x = data(3, 4, 5)
    cases.append(Case("Roll", 7, [x, -7, [1, 2]], expected=[np.roll(x, -7, (1, 2))]))
    check(cases + [Case("Roll", 7, [data(3, 4, 5), shift, axes]) for shift, axes in rolls])


def test_reverse_sequence(rng):
    layouts = [((3, 5, 2), 0, 1), ((5, 2, 3), -1, 0), ((3, 5), 0, -1)]
    check(
        Case("ReverseSequence", 1, [reals(rng, *shape), np.int32([5, 1, 3])], batch_axis=batch, seq_axis=axis)
        for shape, batch, axis in layouts
    )


def test_blocks(data):
    cases = [
        Case(
            "ShuffleChannels",
            3,
            [
                data(2, 12, 3, 6),
            ],
            axis=a,
            group=g,
        )
        for a, g in [(1, 3), (-1, 2), (0, 1)]
    ]
    for mode, (block, space) in itertools.product(
        ["blocks_first", "depth_first"], [(2, (3, 9)), (3, (2,)), (2, (2, 1, 3)), (1, (2, 2))]
    ):
        cases.append(Case("DepthToSpace", 1, [data(2, 3 * block ** len(space), *space)], mode=mode, block_size=block))
        cases.append(
            Case("SpaceToDepth", 1, [data(2, 3, *(size * block for size in space))], mode=mode, block_size=block)
        )
    for space, stack, *geometry in [
        ((2, 3, 5, 4), (12, 3, 3, 3), [1, 1, 2, 3], [0, 0, 1, 2], [0, 0, 0, 3]),
        ((1, 4, 2, 6), (4, 2, 1, 6), [1, 2, 2, 1], [0] * 4, [0] * 4),
        ((1, 1, 3, 2, 2), (8, 1, 2, 2, 2), [1, 4, 2, 1, 1], [0, 2, 0, 0, 0], [0, 1, 1, 0, 0]),
    ]:
        cases += [
            Case("SpaceToBatch", 2, [data(*space), *geometry]),
            Case("BatchToSpace", 2, [data(*stack), *geometry]),
        ]
    check(cases)


def test_sizes_that_come_from_other_shapes(rng):
    """Shape rules see these as intervals."""

    def rows_of(x):
        return make_node("Gather", 8, [make_node("ShapeOf", 3, [x], output_type="i64"), const([0]), const(0)])

    def uses_of_a_size(x, table):
        rows = rows_of(x)
        pattern = make_node("Concat", 1, [rows, const([-1])], axis=0)
        count = make_node("Squeeze", 1, [rows])
        return [
            make_node("Reshape", 1, [x, pattern], special_zero=True),
            make_node("Slice", 8, [table, const([0]), rows, const([1])]),
            make_node("Slice", 8, [table, rows, const([-END]), const([-2])]),
            make_node("Tile", 1, [table, rows]),
            make_node("Pad", 12, [table, rows, rows], pad_mode="edge"),
            make_node("Broadcast", 3, [const(1.5), rows], mode="numpy"),
            make_node("Range", 4, [const(1), count, const(2)], output_type="i64"),
            make_node("TopK", 11, [table, count], axis=0, mode="max", sort="value"),
        ]

    check(Case(uses_of_a_size, 1, [reals(rng, rows, 3, 2), const(reals(rng, 6))]) for rows in (1, 2, 5))


@pytest.mark.parametrize(
    ("op", "opset", "arguments", "attributes", "message"),
    [
        ("Reshape", 1, [[4, 2]], {"special_zero": False}, "[2,3] cannot be reshaped to [4,2]"),
        ("Reshape", 1, [[4, -1]], {"special_zero": False}, "[2,3] cannot be reshaped to [4,-1]"),
        ("Transpose", 1, [[1, 1]], {}, "[1,1] is no order"),
        ("Slice", 8, [[0], [2], [0]], {}, "a step is 0"),
        ("Broadcast", 3, [[2, 4]], {"mode": "numpy"}, "[2,3] does not broadcast to [2,4]"),
        ("Pad", 12, [[2, 0], [0, 0]], {"pad_mode": "reflect"}, "a pad of 2 does not fit"),
        ("Pad", 12, [[-2, 0], [-1, 0]], {"pad_mode": "constant"}, "would have the shape"),
        ("ReverseSequence", 1, [[1, 4]], {"batch_axis": 0, "seq_axis": 1}, "a sequence of 4"),
        ("SpaceToBatch", 2, [[1, 2], [0, 0], [0, 0]], {}, "has no 2 equal parts"),
    ],
)
def test_wrong_arguments_are_refused(rng, op, opset, arguments, attributes, message):
    assert message in refusal(Case(op, opset, [reals(rng, 2, 3), *map(np.int64, arguments)], **attributes))

"""Ops that select, place or find elements."""

import itertools

import numpy as np
import pytest
from differential import Case, check, const, integers, reals, refusal, values

TYPES = [np.float32, np.int64, np.uint8]


def test_gather(rng):
    cases = []
    picks = [((5,), (), 0), ((4, 5, 3), (2, 3), 1), ((3, 19), (33,), -1), ((50, 384), (2, 40), 0), ((3, 4), (2,), [1])]
    for (shape, indices, axis), (opset, dtype) in itertools.product(picks, zip((1, 7, 8), TYPES)):
        size = shape[np.ravel(axis)[0]]
        chosen = integers(rng, *indices, low=-size if opset == 8 else 0, high=size)
        cases.append(Case("Gather", opset, [values(rng, shape, dtype), chosen, axis]))
    for opset, axis, batch_dims in [(7, 1, 1), (8, 2, 1), (8, 2, 2), (8, 3, -1)]:
        inputs = [reals(rng, 2, 3, 4, 5), integers(rng, 2, 3, 6, low=0, high=3, dtype=np.int64), axis]
        cases.append(Case("Gather", opset, inputs, batch_dims=batch_dims))
    cases.append(Case("Gather", 8, [reals(rng, 3, 2), np.int32([3, -4, 1, 2**31 - 1]), 0]))
    cases.append(Case("Gather", 8, [const(reals(rng, 9, 17)), np.int64([[8, -1, 9]]), 0]))
    # The CPU plugin crashes on this one.
    check([*cases, Case("Gather", 8, [reals(rng, 3, 4), np.int32([]), 1], expected="reference")])


def test_gather_elements(rng):
    picks = [((5,), (9,), 0), ((3, 4, 5), (3, 7, 5), 1), ((3, 4, 5), (3, 4, 2), -1), ((9, 130), (200, 130), 0)]
    check(
        Case("GatherElements", 6, [values(rng, shape, dtype), integers(rng, *indices, low=-3, high=4)], axis=axis)
        for shape, indices, axis in picks
        for dtype in TYPES
    )


def test_gather_nd(rng):
    picks = [((2,), 0), ((5, 1), 0), ((2, 2, 4), 0), ((3, 6, 2), 1), ((3, 4, 1), 2), ((3, 4, 2, 2), 2)]
    check(
        Case("GatherND", opset, [values(rng, (3, 4, 5, 3), dtype), integers(rng, *shape, low=-3, high=3)], batch_dims=n)
        for shape, n in picks
        for opset, dtype in zip((5, 8, 8), TYPES)
    )


def test_scatter_update(rng):
    # The CPU plugin refuses a scalar index.
    places = [(0, (), (5, 6)), (1, (2, 2), (4, 2, 2, 6)), (-1, (3,), (4, 5, 3)), (1, (0,), (4, 0, 6))]
    cases = []
    for (axis, shape, updates), dtype in itertools.product(places, TYPES):
        indices = rng.permutation(4)[: int(np.prod(shape))].reshape(shape)
        cases.append(
            Case(
                "ScatterUpdate",
                3,
                [values(rng, (4, 5, 6), dtype), indices, values(rng, updates, dtype), axis],
                expected="cpu" if shape else "reference",
            )
        )
    check(cases)


def test_scatter_nd_update(rng):
    cases = [Case("ScatterNDUpdate", 4, [reals(rng, 4, 3), np.int64([[3, 1], [0, -1]]), reals(rng, 2)])]
    for reduction in ("none", "sum", "sub", "prod", "min", "max"):
        for dtype, depth in [(np.float32, 1), (np.int32, 2), (np.int64, 3), (bool, 2)]:
            updates = values(rng, (2, 3, *(3, 4, 5)[depth:]), dtype)
            inputs = [values(rng, (3, 4, 5), dtype), integers(rng, 2, 3, depth, low=-3, high=3), updates]
            # The CPU plugin subtracts booleans as bytes, where the specification says XOR.
            oracle = "reference" if dtype is bool and reduction == "sub" else "cpu"
            cases.append(Case("ScatterNDUpdate", 15, inputs, reduction=reduction, expected=oracle))
    check(cases)


def test_scatter_elements_update(rng):
    cases = [Case("ScatterElementsUpdate", 3, [reals(rng, 2, 4), np.int32([[3, 0], [1, 2]]), reals(rng, 2, 2), 1])]
    for reduction, keep in itertools.product(("none", "sum", "prod", "min", "max", "mean"), (True, False)):
        for dtype, shape, axis in [(np.float32, (3, 6, 4), 1), (np.int32, (2, 3, 7), -1), (np.float32, (5, 4, 5), 0)]:
            inputs = [values(rng, (3, 4, 5), dtype), integers(rng, *shape, low=-3, high=3), values(rng, shape, dtype)]
            # The CPU plugin rounds a mean of integers towards zero, and not down.
            oracle = "reference" if reduction == "mean" and dtype is np.int32 else "cpu"
            cases.append(
                Case(
                    "ScatterElementsUpdate",
                    12,
                    [*inputs, axis],
                    reduction=reduction,
                    use_init_val=keep,
                    expected=oracle,
                )
            )
    check(cases)


def test_indices_out_of_range_are_refused(rng):
    x, wrong = reals(rng, 2, 3), np.int64([[0, 3]])
    for case in [
        Case("GatherElements", 6, [x, wrong], axis=1),
        Case("GatherND", 8, [x, wrong]),
        Case("ScatterNDUpdate", 4, [x, wrong, reals(rng, 1)]),
        Case("ScatterElementsUpdate", 12, [x, wrong, reals(rng, 1, 2), 1]),
        Case("ScatterUpdate", 3, [x, wrong[0], reals(rng, 2, 2), 1]),
        Case("EmbeddingBagPackedSum", 3, [x, wrong]),
    ]:
        assert "the index 3 is out of range" in refusal(case)


@pytest.mark.parametrize("mode", ["max", "min"])
def test_top_k(rng, mode):
    cases = []
    for shape, axis, k in [((9,), 0, 9), ((3, 40), -1, 5), ((2, 21, 9, 7), 1, 1), ((7, 3), 0, 3), ((4, 3000), 1, 100)]:
        distinct = rng.permutation(int(np.prod(shape))).reshape(shape) - 20
        for opset, sort, dtype, index_type in [(1, "value", np.float32, "i32"), (3, "index", np.int32, "i64")]:
            attributes = {"axis": axis, "mode": mode, "sort": sort, "index_element_type": index_type}
            cases.append(Case("TopK", opset, [distinct.astype(dtype), k], **attributes))
    attributes = {"axis": 1, "mode": mode, "sort": "value", "stable": True}
    ties = integers(rng, 3, 30, low=-2, high=3).astype(np.float32)
    ties[0, :2] = np.inf, -np.inf
    cases += [Case("TopK", 11, [ties, k], **attributes) for k in (12, np.array(4))]
    pixels = integers(rng, 2, 5, 37, low=-2, high=3)
    cases += [Case("TopK", 11, [pixels.astype(dtype), 1], **attributes) for dtype in (np.float32, np.int64)]
    # The CPU plugin refuses a k of 0, and one beyond the dimension.
    order = np.argsort(-ties if mode == "max" else ties, kind="stable").astype(np.int32)
    for k in (0, 99):
        expected = [np.take_along_axis(ties, order[:, :k], 1), order[:, :k]]
        cases.append(Case("TopK", 11, [ties, k], expected=expected, **attributes))
    check(cases)


def test_non_zero(rng):
    inputs = [values(rng, (3, 4, 5), bool), values(rng, (40,), np.int64), np.zeros((2, 3), np.float32)]
    inputs += [np.float32([np.nan, 0, -0.0, 1]), np.zeros((0, 2), np.int32), np.array(3, np.float32)]
    check(Case("NonZero", 3, [x], output_type=name) for x in inputs for name in ("i32", "i64"))


@pytest.mark.parametrize("is_sorted", [True, False])
def test_unique(rng, is_sorted):
    cases = [Case("Unique", 10, [values(rng, (4, 9), dtype)], sorted=is_sorted) for dtype in (np.int32, np.uint8)]
    x = integers(rng, 9, 2, 1, low=-1, high=2).astype(np.float32)
    types = {"index_element_type": "i32", "count_element_type": "i32"}
    cases += [Case("Unique", 10, [x, 0], sorted=is_sorted, **types)]
    # Along an inner axis the CPU plugin leaves repeats in.
    if is_sorted:
        expected = [
            np.squeeze(part) if part.dtype == np.int64 else part for part in np.unique(x.T, True, True, True, axis=-1)
        ]
        cases.append(Case("Unique", 10, [x.T.copy(), -1], sorted=True, expected=expected))
    check(cases)


def test_bucketize_and_search_sorted(rng):
    cases = []
    for flag, (a, b) in itertools.product(
        (False, True), [(np.float32, np.float32), (np.int32, np.float32), (np.int64, np.int32)]
    ):
        x, bounds = integers(rng, 3, 11, dtype=a), np.array([-4, 0, 1.5, 7], b)
        cases.append(Case("Bucketize", 3, [x, bounds], with_right_bound=flag, output_type="i32" if flag else "i64"))
        cases += [
            Case("SearchSorted", 15, [np.sort(integers(rng, *shape, dtype=a)), x], right_mode=flag)
            for shape in [(8,), (3, 5)]
        ]
    check(cases)


def test_embedding_bags(rng):
    table, indices, weights = reals(rng, 6, 3, 5), integers(rng, 7, low=0, high=6), reals(rng, 7)
    offsets, ids, packed = np.int32([0, 2, 2, 6]), np.int32([0, 0, 2, 2, 2, 3, 3]), integers(rng, 3, 4, low=0, high=6)
    cases = []
    for rest in ([], [const(4, np.int32)], [const(1, np.int32), weights]):
        cases.append(Case("EmbeddingBagOffsetsSum", 3, [table, indices, offsets, *rest]))
        cases.append(Case("EmbeddingBagOffsets", 15, [table, indices, offsets, *rest], reduction="sum"))
        cases.append(Case("EmbeddingSegmentsSum", 3, [table, indices, ids, const(5, np.int32), *rest]))
    for rest in ([], [reals(rng, 3, 4)]):
        cases.append(Case("EmbeddingBagPackedSum", 3, [table, packed, *rest]))
        cases.append(Case("EmbeddingBagPacked", 15, [table, packed, *rest], reduction="sum"))
    cases.append(Case("EmbeddingBagPacked", 15, [integers(rng, 6, 2), packed], reduction="mean"))
    cases += [
        Case("EmbeddingBagOffsets", 15, [table, indices, offsets, const(default, np.int32)], reduction="mean")
        for default in (-1, 2)
    ]
    check(cases)


def test_segment_max(rng):
    ids = np.int32([0, 0, 2, 2, 2, 3])
    check(
        Case("SegmentMax", 16, [values(rng, (6, 2, 3), dtype), ids, *count], fill_mode=fill)
        for count in ([], [const(3, np.int32)], [const(6, np.int32)])
        for dtype, fill in [(np.float32, "ZERO"), (np.float32, "LOWEST"), (np.int32, "LOWEST")]
    )


def test_sparse_fill_empty_rows(rng):
    check(
        Case("SparseFillEmptyRows", 16, [reals(rng, len(indices)), np.int32([5, 4]), np.int32(indices), 7.0])
        for indices in ([[0, 1], [0, 3], [2, 0], [3, 1]], [[3, 2], [1, 3], [1, 0]], [[row, 1] for row in range(5)])
    )

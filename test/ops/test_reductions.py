"""Reductions and linear algebra."""

import numpy as np
import pytest
from differential import Case, check, const, integers, reals, refusal, values

REDUCTIONS = [
    ((37,), [0]),
    ((2, 3, 4, 5), [2, 3]),
    ((2, 19, 7, 3), [-1, 1]),
    ((3, 4, 17), 0),
    ((2, 1, 9), [1]),
    ((2, 3, 4), [0, 1, 2]),
    ((2, 3, 2, 3, 2, 3), [0, 2, 4]),
    ((0, 5), [1]),
    ((), []),
]
LARGE = [((40, 700), [1]), ((40, 700), [0]), ((3, 90, 101), [0, 1, 2]), ((5000, 3), [1])]
OPS = {"ReduceSum": 1, "ReduceMean": 1, "ReduceMax": 1, "ReduceMin": 1, "ReduceProd": 1, "ReduceL1": 4, "ReduceL2": 4}


@pytest.mark.parametrize("op", OPS)
def test_reduction(rng, op):
    cases = []
    for index, (shape, axes) in enumerate(REDUCTIONS + ([] if op == "ReduceProd" else LARGE)):
        cases.append(Case(op, OPS[op], [reals(rng, *shape, low=-1), axes], keep_dims=index % 2 == 0))
    for dtype in (np.int32, np.int64):
        data = values(rng, (4, 3, 9), dtype)
        cases += [Case(op, OPS[op], [data, [axis]], keep_dims=False) for axis in (1, 2)]
    cases.append(Case(op, OPS[op], [reals(rng, 2, 3, 4), np.int64([1])], keep_dims=True))
    cases.append(Case(op, OPS[op], [reals(rng, 2, 3, low=0), []], keep_dims=False))
    check(cases)


def test_reduction_of_nothing():
    # Each gives its identity. For ReduceMax and ReduceMin the CPU plugin does not.
    empty = np.zeros((2, 0), np.float32)
    results = {"ReduceSum": 0, "ReduceProd": 1, "ReduceL2": 0, "ReduceMax": -np.inf, "ReduceMin": np.inf}
    check(Case(op, OPS[op], [empty, [1]], keep_dims=False, expected=[np.float32([x, x])]) for op, x in results.items())


def test_reduction_of_nan_and_infinity():
    x = np.float32([[1, np.inf, 2], [-np.inf, -np.inf, -np.inf], [np.inf, -np.inf, 0], [1, np.nan, 2]])
    cases = [Case(op, 1, [x, [1]], keep_dims=False) for op in ("ReduceSum", "ReduceMean", "ReduceProd")]
    # The CPU plugin starts from the lowest finite number, and may drop a NaN.
    check([*cases, Case("ReduceMax", 1, [x, [1]], keep_dims=False, expected=[x.max(1)])])


def test_logical_reductions(rng):
    check(
        Case(op, 1, [np.asarray(rng.random(shape) < share), axes], keep_dims=keep)
        for op, share in (("ReduceLogicalAnd", 0.9), ("ReduceLogicalOr", 0.1))
        for shape, axes in REDUCTIONS
        for keep in (False, True)
    )


def test_cum_sum(rng):
    cases = [Case("CumSum", 3, [reals(rng, 5, 3), np.array(0)])]
    for exclusive, reverse in np.ndindex(2, 2):
        for shape, axis, dtype in [((9,), 0, np.int64), ((2, 7, 70), 1, np.float32), ((200, 3, 19), -1, np.int32)]:
            cases.append(
                Case("CumSum", 3, [values(rng, shape, dtype), axis], exclusive=bool(exclusive), reverse=bool(reverse))
            )
    check(cases)


def transposed(shape, flag):
    return (*shape[:-2], shape[-1], shape[-2]) if flag and len(shape) > 1 else shape


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_mat_mul(rng, transpose_a, transpose_b):
    pairs = [((7,), (7,)), ((7,), (2, 7, 3)), ((2, 3, 7), (7,)), ((1, 1), (1, 1)), ((13, 37), (37, 67))]
    pairs += [((2, 1, 5, 9), (3, 9, 17)), ((2, 3, 8), (8, 33)), ((4, 8), (2, 3, 8, 2)), ((0, 4), (4, 3))]
    flags = {"transpose_a": transpose_a, "transpose_b": transpose_b}
    cases = []
    for a, b in pairs:
        a, b = transposed(a, transpose_a), transposed(b, transpose_b)
        cases += [Case("MatMul", 1, [reals(rng, *a), wrap(reals(rng, *b))], **flags) for wrap in (np.asarray, const)]
        cases.append(Case("MatMul", 1, [integers(rng, *a), integers(rng, *b)], **flags))
    empty = [reals(rng, *transposed((2, 0), transpose_a)), reals(rng, *transposed((0, 3), transpose_b))]
    check([*cases, Case("MatMul", 1, empty, **flags)])


EQUATIONS = [
    ("ij,jk->ik", (3, 17), (17, 9)),
    ("bhqd,bhkd->bhqk", (2, 3, 5, 16), (2, 3, 7, 16)),
    ("i,i", (11,), (11,)),
    ("i,j->ij", (3,), (4,)),
    ("ii->i", (4, 4)),
    ("ii->", (4, 4)),
    ("kij->jk", (2, 3, 4)),
    ("bA,Ac", (2, 3), (3, 4)),
    ("...ij,...jk->...ik", (2, 1, 3, 4), (5, 4, 2)),
    ("a...b,b...", (2, 3, 4), (4, 3)),
    ("ab,bcd,bc->ca", (2, 5), (5, 3, 6), (5, 3)),
    ("ab,bc,cd,de->ae", (2, 3), (3, 4), (4, 5), (5, 2)),
    ("ij,ij->ij", (1, 4), (3, 4)),
    (",ij->ji", (), (2, 3)),
]


def test_einsum(rng):
    cases = [Case("Einsum", 7, [reals(rng, *shape) for shape in shapes], equation=text) for text, *shapes in EQUATIONS]
    check([*cases, Case("Einsum", 7, [integers(rng, 3, 4), integers(rng, 4)], equation="ij,j->i")])


def test_inverse(rng):
    def well_conditioned(*shape):
        return np.eye(shape[-1], dtype=np.float32)[rng.permutation(shape[-1])] * 9 + reals(rng, *shape, low=-1, high=1)

    shapes = [(1, 1), (2, 2), (3, 4, 4), (2, 1, 7, 7)]
    check(Case("Inverse", 14, [well_conditioned(*shape)], adjoint=flag) for shape in shapes for flag in (False, True))


def test_shapes_that_do_not_fit_are_refused(rng):
    assert "[2,3] and [4,2] do not fit" in refusal(Case("MatMul", 1, [reals(rng, 2, 3), reals(rng, 4, 2)]))
    assert "3 and 4 must be equal" in refusal(Case("MatMul", 1, [integers(rng, 2, 3), integers(rng, 4, 2)]))
    assert "[2,3] and [1,2] do not broadcast" in refusal(Case("Add", 1, [reals(rng, 2, 3), reals(rng, 1, 2)]))
    assert "axis 2 is out of range" in refusal(Case("ReduceSum", 1, [reals(rng, 2, 3), np.int64([2])]))

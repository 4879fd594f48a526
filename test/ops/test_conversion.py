import itertools

import ml_dtypes
import numpy as np
import openvino as ov
import pytest
from differential import Case, check, integers, make_node, reals, values

TYPES = {
    "boolean": bool,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
}


def test_convert_between_all_numpy_types(rng):
    def data(dtype):
        return (
            reals(rng, 2, 19, low=0, high=99).astype(dtype)
            if np.dtype(dtype).kind == "f"
            else values(rng, (37,), dtype)
        )

    # The CPU plugin holds 64-bit integers in 32 bits, so negative ones wrap differently into u64.
    check(
        Case("Convert", 1, [data(source)], destination_type=target, expected="reference", tolerance=0)
        for source, target in itertools.product(TYPES.values(), TYPES)
    )


def test_convert_truncates_and_wraps(rng):
    x = np.float32([-300.7, -1.5, -0.5, 0, 0.5, 2.7, 255.9, 300, 70000, 65519, 1e-7, 2049, 2051])
    cases = [Case("Convert", 1, [x], destination_type=name, tolerance=0) for name in ("u8", "i8", "i16", "i32", "f16")]
    cases += [Case("Convert", 1, [np.int32([-70000, -300, 200, 300])], destination_type=name) for name in ("u8", "i8")]
    large = [integers(rng, 3, 7001), integers(rng, 3, 7001, low=0, high=256, dtype=np.uint8)]
    check(cases + [Case("Convert", 1, [x], destination_type="f32") for x in large])


def decode(stored):
    return make_node("Convert", 1, [stored], destination_type="f32")


@pytest.mark.parametrize("name", ["u1", "u2", "u4", "i4", "nf4", "f4e2m1", "f8e4m3", "f8e5m2", "f8e8m0", "bf16", "f16"])
def test_every_code_of_a_narrow_type_is_decoded(name):
    element_type = getattr(ov.Type, name)
    codes = np.arange(1 << 16, dtype=np.uint16) if element_type.bitwidth == 16 else np.arange(256, dtype=np.uint8)
    tensor = ov.Tensor(element_type, [codes.nbytes * 8 // element_type.bitwidth])
    tensor.data.view(codes.dtype)[:] = codes
    check([Case(decode, 1, [ov.op.Constant(tensor)], expected="reference", tolerance=0)])


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("u4", 0, 15),
        ("i4", -8, 7),
        ("nf4", -1, 1),
        ("bf16", -1e6, 1e6),
        ("f4e2m1", -8, 8),
        ("f8e4m3", -440, 440),
        ("f8e5m2", -5e4, 5e4),
    ],
)
def test_reals_are_rounded_to_a_narrow_type(rng, name, low, high):
    def round_trip(x):
        return decode(make_node("Convert", 1, [x], destination_type=name))

    x = reals(rng, 999, low=low, high=high) / np.exp2(integers(rng, 999, low=0, high=12)).astype(np.float32)
    ties = np.arange(max(low, -40), min(high, 40), 0.25, dtype=np.float32)

    def expected(data):
        # The CPU plugin rounds to the nearest bf16 only on CPUs that have that type, and the reference never does.
        return [data.astype(ml_dtypes.bfloat16).astype(np.float32)] if name == "bf16" else "cpu"

    check(Case(round_trip, 1, [data], expected=expected(data), tolerance=0) for data in (x, ties))


def test_convert_like(rng):
    pairs = [(np.float32, np.int32), (np.int64, np.float32), (np.uint8, np.float16), (np.int32, bool)]
    check(Case("ConvertLike", 1, [values(rng, (3, 5), a), values(rng, (2,), b)]) for a, b in pairs)


def test_convert_promote_types(rng):
    def data(shape, dtype):
        return integers(rng, *shape, low=0, high=2, dtype=dtype)

    types = [bool, np.uint8, np.int8, np.uint32, np.int32, np.uint64, np.float16, np.float32]
    cases = [
        Case("ConvertPromoteTypes", 14, [data((3,), a), data((2, 2), b)], promote_unsafe=True)
        for a, b in itertools.combinations(types, 2)
    ]
    for a, b in [(np.int64, np.int8), (np.float32, np.float16), (np.float32, np.int32)]:
        inputs = [data((), a), data((4,), b)]
        cases.append(Case("ConvertPromoteTypes", 14, inputs, promote_unsafe=True, pytorch_scalar_promotion=True))
    check(cases)

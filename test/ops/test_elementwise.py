import numpy as np
import pytest
from differential import Case, check, const, integers, reals, refusal, values

# A scalar, vector tails, size-1 and size-0 dimensions, and enough for several threads.
SHAPES = [(), (1,), (37,), (2, 3, 1, 5), (3, 0, 2), (2, 130, 131)]
PAIRS = [
    ((), ()),
    ((19,), (19,)),
    ((2, 3, 17), ()),
    ((), (4, 5)),
    ((2, 9, 3, 5), (9, 1, 1)),
    ((5, 1, 7), (1, 4, 1)),
    ((33, 3), (3,)),
    ((3,), (2, 1, 1, 4, 1, 3)),
    ((2, 0, 3), (1, 3)),
    ((150, 1), (1, 131)),
]
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0], np.float32)
NAN = SPECIAL[:1]

FUNCTIONS = ["Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceiling", "Cos", "Cosh", "Exp", "Floor", "Log"]
FUNCTIONS += ["Negative", "Sigmoid", "Sign", "Sin", "Sinh", "Sqrt", "Tan", "Tanh"]


@pytest.mark.parametrize("op", FUNCTIONS)
def test_function(rng, op):
    low, high = {"Acos": (-1, 1), "Asin": (-1, 1), "Atanh": (-1, 1), "Acosh": (1, 9)}.get(op, (-3, 3))
    cases = [Case(op, 4, [reals(rng, *shape, low=low, high=high)]) for shape in SHAPES]
    # The CPU plugin's Exp does not keep all of these.
    check([*cases, Case(op, 4, [SPECIAL], expected="reference" if op == "Exp" else "cpu")])


ACTIVATIONS = [
    ("Clamp", 1, [], {"min": -0.5, "max": 1.25}),
    ("Clamp", 1, [], {"min": 0.0, "max": 1e300}),
    ("Elu", 1, [], {"alpha": 0.7}),
    ("Erf", 1, [], {}),
    ("Gelu", 2, [], {}),
    ("Gelu", 7, [], {"approximation_mode": "ERF"}),
    ("Gelu", 7, [], {"approximation_mode": "TANH"}),
    ("HardSigmoid", 1, [0.3, 0.4], {}),
    ("HSigmoid", 5, [], {}),
    ("HSwish", 4, [], {}),
    ("Mish", 4, [], {}),
    ("Relu", 1, [], {}),
    ("Selu", 1, [[1.6], [1.05]], {}),
    ("Sigmoid", 1, [], {}),
    ("SoftPlus", 4, [], {}),
    ("SoftSign", 9, [], {}),
    ("Swish", 4, [], {}),
    ("Swish", 4, [1.7], {}),
    ("Tanh", 1, [], {}),
]


@pytest.mark.parametrize(("op", "opset", "coefficients", "attributes"), ACTIVATIONS)
def test_activation(rng, op, opset, coefficients, attributes):
    inputs = [reals(rng, *shape, low=-6, high=6) for shape in SHAPES] + [np.linspace(-120, 120, 41, dtype=np.float32)]
    # These formulas multiply an infinity by zero, so they have no one answer there.
    if op not in ("Gelu", "Swish"):
        inputs.append(SPECIAL[1:])
    cases = [Case(op, opset, [x, *coefficients], **attributes) for x in inputs]
    # The CPU plugin's clamps turn NaN into one of their limits; ovtrim never hides it.
    check([*cases, Case(op, opset, [NAN, *coefficients], expected=[NAN], **attributes)])


def test_a_type_without_a_kernel_is_refused(rng):
    assert "(Elu) cannot compute on i32" in refusal(Case("Elu", 1, [integers(rng, 3)], alpha=1.0))


def test_unary_on_integers(rng):
    cases = []
    for dtype in (np.int32, np.int64, np.int8):
        x = values(rng, (3, 7), dtype)
        cases += [Case(op, 1, [x]) for op in ("Abs", "Negative", "Sign", "Relu", "Floor", "Ceiling")]
        cases += [Case("Clamp", 1, [x], min=-2.5, max=4.5), Case("Round", 5, [x], mode="half_to_even")]
    counts = np.arange(1, 9, dtype=np.int32)
    check(cases + [Case(op, 1, [counts]) for op in ("Sqrt", "Exp", "Log", "Sin", "Tanh", "Sigmoid")])


def test_round(rng):
    inputs = [np.arange(-4, 4, 0.25, dtype=np.float32), reals(rng, 3, 11), SPECIAL]
    check(Case("Round", 5, [x], mode=mode) for x in inputs for mode in ("half_to_even", "half_away_from_zero"))


def test_predicates():
    cases = [Case("IsNaN", 10, [SPECIAL]), Case("IsFinite", 10, [SPECIAL])]
    flags = [(True, True), (True, False), (False, True), (False, False)]
    check(cases + [Case("IsInf", 10, [SPECIAL], detect_negative=n, detect_positive=p) for n, p in flags])


def test_prelu(rng):
    pairs = [((2, 5, 3, 5), (5,)), ((2, 4, 7), (7,)), ((2, 4, 7), (1,)), ((9,), (9,)), ((2, 3, 4, 5), (3, 1, 5))]
    check(
        Case("PRelu", 1, [reals(rng, *data), wrap(reals(rng, *slope))])
        for data, slope in [*pairs, ((3, 6), (6,)), ((2, 3), (1, 1, 3)), ((1, 19, 4, 4), (1, 19, 1, 1))]
        for wrap in (const, np.asarray)
    )


def nonzero(array):
    return np.where(array == 0, array.dtype.type(3), array)


ARITHMETIC = ["Add", "Subtract", "Multiply", "Divide", "Maximum", "Minimum", "SquaredDifference", "Mod", "FloorMod"]
COMPARISONS = ["Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"]


@pytest.mark.parametrize("op", ARITHMETIC + COMPARISONS)
def test_binary(rng, op):
    def quarters(shape):
        return np.asarray(integers(rng, *shape) / 4, np.float32)

    cases = [Case(op, 1, [quarters(a), nonzero(quarters(b))]) for a, b in PAIRS]
    cases += [Case(op, 1, [quarters(a), const(nonzero(quarters(b)))]) for a, b in PAIRS[2:7]]
    cases.append(Case(op, 1, [quarters((3, 4)), nonzero(quarters((3, 4)))], auto_broadcast="none"))
    for dtype in (np.int32, np.int64):
        cases += [Case(op, 1, [values(rng, a, dtype), nonzero(values(rng, b, dtype))]) for a, b in PAIRS[3:6]]
    check(cases)


def test_binary_on_nan_and_infinity():
    a, b = SPECIAL[:, None], SPECIAL[None, :]
    formulas = [np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum]
    formulas += [np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal, np.power]
    # The CPU plugin takes NaN for greater than a number, and its Maximum may drop one. These are held to IEEE 754.
    with np.errstate(all="ignore"):
        ops = [*ARITHMETIC[:6], *COMPARISONS, "Power"]
        cases = [Case(op, 1, [a, b], expected=[formula(a, b)]) for op, formula in zip(ops, formulas)]
    check(cases + [Case(op, 1, [a, b]) for op in ARITHMETIC[6:]])


def test_pdpd_broadcasting(rng):
    a = reals(rng, 2, 3, 4, 5)
    cases = []
    for axis, shape, aligned in [
        (1, (3, 4), (3, 4, 1)),
        (0, (2,), (2, 1, 1, 1)),
        (-1, (4, 5), (4, 5)),
        (1, (3, 1), (3, 1, 1)),
    ]:
        b = reals(rng, *shape)
        rule = {"auto_broadcast": "pdpd", "auto_broadcast.auto_broadcast_axis": axis}
        # The CPU plugin has only NumPy's rule.
        cases.append(Case("Subtract", 1, [a, b], expected=[a - b.reshape(aligned)], dynamic=False, **rule))
    check(cases)


def test_power(rng):
    cases = [Case("Power", 1, [reals(rng, *a, low=0.1), reals(rng, *b)]) for a, b in PAIRS]
    cases += [Case("Power", 1, [reals(rng, 3, 9), exponent]) for exponent in (2.0, 3.0, -1.0, 0.0, 1.0)]
    cases += [Case("Power", 1, [reals(rng, 3, 9, low=0.1), exponent]) for exponent in (0.5, -0.5, 1.5)]
    base, exponent = integers(rng, 9, 1), np.arange(10, dtype=np.int32)
    # The CPU plugin's f32 loses the low digits.
    check([*cases, Case("Power", 1, [base, exponent], expected=[base**exponent])])


def test_integer_division(rng):
    a, b = integers(rng, 40), nonzero(integers(rng, 40))
    cases = [Case("Divide", 1, [a, b], m_pythondiv=floor) for floor in (True, False)]
    # OpenVINO leaves these undefined; ovtrim must not trap.
    for dtype in (np.int32, np.int64):
        lowest = np.iinfo(dtype).min
        inputs = [np.array([7, -7, lowest], dtype), np.array([0, 0, -1], dtype)]
        cases.append(Case("Divide", 1, inputs, expected=[np.array([0, 0, lowest], dtype)]))
        cases += [Case(op, 1, inputs, expected=[np.zeros(3, dtype)]) for op in ("Mod", "FloorMod")]
    check(cases)


def test_integers_keep_every_bit(rng):
    # The CPU plugin narrows i64 to i32, and saturates u8 where the specification wraps.
    cases = []
    for dtype in (np.int64, np.uint8, np.int16, np.uint32):
        limits = np.iinfo(dtype)
        a, b = (integers(rng, 20, low=limits.min // 2, high=limits.max // 2, dtype=dtype) for _ in range(2))
        formulas = {"Add": np.add, "Subtract": np.subtract, "Multiply": np.multiply, "Less": np.less}
        cases += [Case(op, 1, [a, b], expected=[formula(a, b)]) for op, formula in formulas.items()]
    check(cases)


def test_logic(rng):
    cases = [Case("LogicalNot", 1, [values(rng, shape, bool)]) for shape in SHAPES]
    for op in ("LogicalAnd", "LogicalOr", "LogicalXor"):
        cases += [Case(op, 1, [values(rng, a, bool), values(rng, b, bool)]) for a, b in PAIRS]
    pair = [values(rng, (4, 5), bool), values(rng, (5,), bool)]
    check([*cases, Case("Xor", 1, pair), Case("Equal", 1, pair)])


def test_bitwise(rng):
    cases = []
    for dtype in (bool, np.uint8, np.int8, np.int16, np.int32, np.int64):
        a, b = values(rng, (5, 1, 7), dtype), values(rng, (4, 7), dtype)
        cases += [Case(op, 13, [a, b]) for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")]
        cases.append(Case("BitwiseNot", 13, [a]))
        if dtype is not bool:
            counts = integers(rng, 4, 7, low=0, high=4, dtype=dtype)
            cases += [Case(op, 15, [a, counts]) for op in ("BitwiseLeftShift", "BitwiseRightShift")]
    check(cases)


def test_select(rng):
    shapes = [((3, 5), (3, 5), (3, 5)), ((), (2, 9), (9,)), ((2, 1, 7), (), (2, 4, 1)), ((0,), (2, 0), ())]
    check(
        Case("Select", 1, [values(rng, condition, bool), values(rng, a, dtype), values(rng, b, dtype)])
        for condition, a, b in shapes
        for dtype in (np.float32, np.int64, np.uint8, np.int16, bool)
    )


def test_fake_quantize(rng):
    cases = []
    for levels, limits in [(256, ()), (255, (1, 5, 1, 1)), (16, (5, 1, 1)), (2, (1,)), (7, (2, 1, 3, 1)), (65536, ())]:
        ends = [reals(rng, *limits, low=low, high=low + 1) for low in (-2.5, 1, -4, 2)]
        x = reals(rng, 2, 5, 3, 7)
        cases += [Case("FakeQuantize", 1, [x, *map(wrap, ends)], levels=levels) for wrap in (const, np.asarray)]
    ties = np.arange(-3.5, 4, 0.5, dtype=np.float32)
    cases.append(Case("FakeQuantize", 1, [ties, -127.0, 127.0, -127.0, 127.0], levels=255))
    cases.append(Case("FakeQuantize", 1, [SPECIAL[1:], -1.0, 1.0, 0.0, 2.0], levels=5))
    cases.append(Case("FakeQuantize", 1, [NAN, -1.0, 1.0, 0.0, 2.0], levels=5, expected=[NAN]))  # as with Clamp
    cases.append(Case("FakeQuantize", 1, [reals(rng, 20), 1.0, -1.0, 0.0, 1.0], levels=5))
    cases.append(Case("FakeQuantize", 1, [ties, 0.5, 0.5, -1.0, 1.0], levels=2))
    check(cases)


def test_fake_convert(rng):
    x = reals(rng, 2, 3, 200) * np.exp2(integers(rng, 2, 3, 200, low=-18, high=17)).astype(np.float32)
    scale, shift = np.float32([[0.5], [1], [4]]), np.float32([[0], [1], [-2]])
    check(
        Case("FakeConvert", 13, [x, *rest], destination_type=name, tolerance=0)
        for name in ("f8e4m3", "f8e5m2")
        for rest in ([1.0], [const(scale)], [scale, shift])
    )

"""Ops that make a tensor from a few numbers."""

import numpy as np
import openvino as ov
import pytest
from differential import Case, check, const, integers, ovtrim_outputs, refusal, save


def test_range():
    cases = []
    for dtype, name in [(np.int32, "i32"), (np.int64, "i64"), (np.float32, "f32")]:
        for ends in [(0, 5, 1), (2, 23, 3), (9, -4, -2), (3, 3, 1), (5, 0, 1)]:
            fed = [np.array(end, dtype) for end in ends]
            oracle = "reference" if ends == (5, 0, 1) else "cpu"  # the CPU plugin fills a range that should be empty
            cases += [
                Case("Range", 4, fed, output_type=name, expected=oracle),
                Case("Range", 1, [const(end) for end in fed]),
            ]
    cases.append(Case("Range", 4, [0.0, np.array(1, np.float32), 0.1], output_type="f32"))
    cases.append(Case("Range", 4, [1, np.array(4, np.int32), 0.5], output_type="f32"))
    cases.append(Case("Range", 4, [1.5, np.array(7.9, np.float32), 2.2], output_type="i32", expected="reference"))
    check(cases)
    assert "the step is 0" in refusal(Case("Range", 4, [0, 5, np.array(0)], output_type="i64"))


def test_eye():
    cases = [Case("Eye", 9, [np.int32([3]), [4], np.int32([shift])], output_type="f32") for shift in (0, 2, -1, 9)]
    cases += [
        Case("Eye", 9, [3, 2, np.array(-1), [2, 3]], output_type=name) for name in ("i32", "i64", "u8", "boolean")
    ]
    check(cases)


def test_one_hot(rng):
    cases = []
    for shape, axis, dtype in [
        ((), 0, np.float32),
        ((2, 3), -1, np.int64),
        ((2, 3), 1, np.uint8),
        ((7,), 0, np.float32),
    ]:
        inputs = [integers(rng, *shape, low=-5, high=6), 4, const(5, dtype), np.array(2, dtype)]
        cases.append(Case("OneHot", 1, inputs, axis=axis))
        cases += [
            Case("OneHot", 16, inputs, axis=axis, negative_indices_mode=m) for m in ("ignore_negative", "normalize")
        ]
    check(cases)


@pytest.mark.parametrize("alignment", ["tensorflow", "pytorch"])
def test_random_uniform(alignment):
    seeds = {"global_seed": 150, "op_seed": 10, "alignment": alignment}
    types = {"f32": np.float32, "i32": np.int32, "i64": np.int64, "f64": np.float64, "f16": np.float16}
    cases = []
    for name, dtype in types.items():
        inputs = [np.int64([3, 7]), np.array(-2, dtype), np.array(50, dtype)]
        # The CPU plugin draws 64-bit types as 32-bit ones. f16 is worked out in f32, so it may be off by a rounding.
        oracle = {
            "expected": "cpu" if name.endswith("32") else "reference",
            "tolerance": 1e-3 if name == "f16" else 1e-6,
        }
        cases.append(Case("RandomUniform", 8, inputs, output_type=name, dynamic=False, **seeds, **oracle))
    check(cases)


def draw(case, folder, *options):
    parameters, outputs = case.build()
    return ovtrim_outputs(save(ov.Model(outputs, parameters), folder / "model.xml"), case.fed, *options)[0]


def test_unseeded_numbers_change_from_run_to_run(tmp_path):
    case = Case("RandomUniform", 8, [[50], 0.0, 1.0], output_type="f32", global_seed=0, op_seed=0)
    assert not np.array_equal(draw(case, tmp_path), draw(case, tmp_path, "--repeat", 2))


def multinomial(weights, count, replace, log=False):
    attributes = {"with_replacement": replace, "log_probs": log, "global_seed": 1, "op_seed": 2}
    return Case("Multinomial", 13, [np.float32(weights), count], convert_type="i64", **attributes)


def test_multinomial_where_chance_has_no_say():
    check([multinomial([[0, 0, 2, 0], [5, 0, 0, 0]], 3, True), multinomial([[-90, 0, -90]], 2, True, log=True)])


def test_multinomial_follows_its_weights(tmp_path):
    # The specification leaves the generator open, so the draws cannot be compared one by one.
    weights = np.array([1, 0, 6, 3])
    for case in (
        multinomial([weights], 20000, True),
        multinomial([np.log(weights + 1e-30) + 500], 20000, True, log=True),
    ):
        assert np.allclose(np.bincount(draw(case, tmp_path)[0]) / 20000, weights / 10, atol=0.015)
    distinct = draw(multinomial([weights] * 50, 3, False), tmp_path)
    assert (np.sort(distinct) == [0, 2, 3]).all()

"""Collected once, a model runs on its trimmed runtime whatever the shapes, branches, trip counts and threads."""

import numpy as np
import openvino as ov
import openvino.opset13 as op
import trimming
from app_models import weights
from differential import ISAS, OVTRIM, input_options, save
from trimming import assert_same_bits, outputs_of, trim

ROUNDS = 40


def assert_sound(model, collected_with, make_inputs, folder):
    xml = save(model, folder / "model.xml")
    report = trim(folder / "out", "-m", xml, *input_options(collected_with, folder))
    trimmed = [folder / "out/bin/ovtrim-run", folder / "out/models/model.ovt"]
    rng = np.random.default_rng(0)
    for _ in range(ROUNDS):
        inputs, isa = make_inputs(rng), rng.choice(sorted(set(ISAS) & set(report["isa"])))
        assert_same_bits(
            outputs_of([*trimmed, "--threads", rng.integers(1, 6)], inputs, OVTRIM_MAX_ISA=isa),
            outputs_of([OVTRIM, "run", "-m", xml, "--threads", 1], inputs, OVTRIM_MAX_ISA=isa),
        )


def test_other_branch_trip_counts_and_image_sizes(tmp_path):
    least = [np.zeros((1, 3, 1, 1), np.float32), np.array([True]), np.array([0])]
    assert_sound(trimming.winding(), least, trimming.winding_inputs, tmp_path)


def test_other_batches_and_lengths_of_attention(tmp_path):
    tokens = op.parameter([-1, -1], np.int64)
    x = op.mvn(op.gather(weights(50, 64), tokens, 0), np.array([-1]), True, 1e-5, "inside_sqrt")
    query, key, value = (op.matmul(x, weights(64, 64) * scale, False, False) for scale in (1, 2, 3))
    mixed = op.matmul(op.softmax(op.matmul(query, key, False, True), 2), value, False, False)
    model = ov.Model([op.gelu(op.add(mixed, x), "erf")], [tokens])

    def make_inputs(rng):
        return [rng.integers(0, 50, (rng.integers(1, 4), rng.choice([1, 2, 7, 16, 65, 200])))]

    assert_sound(model, [np.zeros((1, 1), np.int64)], make_inputs, tmp_path)

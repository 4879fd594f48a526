"""Versions that old files hold, and that OpenVINO can no longer build."""

import openvino as ov
from differential import COMPARED, Case, assert_close, const, openvino_outputs, ovtrim_outputs, reals, save


def test_lstm_sequence_1_agrees_with_its_successor(rng, tmp_path):
    fed = [reals(rng, 2, 4, 3), reals(rng, 2, 1, 5), reals(rng, 2, 1, 5)]
    weights = [const(reals(rng, 1, 20, *shape) / 4) for shape in ([3], [5], [])]
    attributes = {"hidden_size": 5, "direction": "forward", "activations": ["sigmoid", "tanh", "tanh"]}
    parameters, outputs = Case("LSTMSequence", 5, [*fed, [4, 4], *weights], **attributes).build()
    model = ov.Model(outputs, parameters)
    path = save(model, tmp_path / "model.xml")
    text = path.read_text()
    assert text.count('version="opset5"') == text.count("hidden_size=") == 1
    path.write_text(text.replace('"opset5"', '"opset1"').replace("hidden_size=", 'weights_format="fico" hidden_size='))
    for actual, expected in zip(ovtrim_outputs(path, fed), openvino_outputs(model, fed), strict=True):
        assert_close(actual, expected)
    COMPARED.add(("LSTMSequence", "opset1"))

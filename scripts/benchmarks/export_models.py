"""export_models.py FOLDER NAME...: writes NAME/NAME.xml, with f16 weights as `ovc` does, and NAME/NAME.onnx."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import openvino as ov
import torch
import transformers
from cases import USUAL, Case

CHECKPOINTS = {
    "resnet18": "microsoft/resnet-18",
    "resnet50": "microsoft/resnet-50",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "dinov2": "facebook/dinov2-small",
    "whisper-encoder": "openai/whisper-tiny",
}


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Any) -> Any:
        return self.network(*inputs)[0]


def untrained_mobilenet() -> Any:
    """Seeded weights. One batch in training mode gives its normalisations statistics that keep activations in range."""
    torch.manual_seed(0)
    config = transformers.MobileNetV2Config(num_labels=1000, tf_padding=False)
    network = transformers.MobileNetV2ForImageClassification(config)
    images = torch.from_numpy(Case("mobilenetv2", (8, 3, 224, 224)).inputs()[0])
    torch.optim.swa_utils.update_bn([images], network)
    return network


def network_of(name: str) -> Any:
    if name == "mobilenetv2":
        return untrained_mobilenet()
    if name.startswith("resnet"):
        return transformers.AutoModelForImageClassification.from_pretrained(CHECKPOINTS[name])
    network = transformers.AutoModel.from_pretrained(CHECKPOINTS[name])
    return network.encoder if name == "whisper-encoder" else network


def export(case: Case, models: Path) -> None:
    module = FirstOutput(network_of(case.model)).eval()
    # A batch of one would be taken for a fixed size.
    inputs = tuple(map(torch.from_numpy, Case(case.model, (2, *case.shape[1:])).inputs()))
    open_axes = dict.fromkeys((0, 1) if len(case.shape) == 2 else (0,), torch.export.Dim.DYNAMIC)
    program = torch.export.export(module, inputs, dynamic_shapes=((open_axes,) * len(inputs),))
    with tempfile.TemporaryDirectory(dir=models) as draft:
        folder = Path(draft, case.model)
        folder.mkdir()
        ov.save_model(ov.convert_model(program), folder / f"{case.model}.xml")
        torch.onnx.export(program, f=folder / f"{case.model}.onnx", external_data=False, verbose=False)
        folder.rename(models / case.model)


if __name__ == "__main__":
    for usual in USUAL:
        if usual.model in sys.argv[2:]:
            export(usual, Path(sys.argv[1]))

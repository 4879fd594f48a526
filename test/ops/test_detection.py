import itertools

import numpy as np
import pytest
from boxes import random_boxes, random_scores
from differential import Case, check, integers, reals

DETECTION_VARIANTS = [
    {},
    {"code_type": "caffe.PriorBoxParameter.CORNER"},
    {"share_location": False},
    {"variance_encoded_in_target": True, "clip_before_nms": True},
    {"clip_after_nms": True, "background_label_id": 2},
    {"background_label_id": -1, "keep_top_k": [200]},
    {"keep_top_k": [-1], "top_k": 5},
    {"keep_top_k": [-1], "top_k": -1},
    {"normalized": False, "input_height": 30, "input_width": 40},
    {"decrease_label_id": True},
    {"decrease_label_id": True, "keep_top_k": [100], "share_location": False},
    {"confidence_threshold": 2.0},
    {"objectness_score": 0.4},
]


@pytest.mark.parametrize("images", [1, 2])
@pytest.mark.parametrize("opset", [1, 8])
def test_detection_output(rng, opset, images):
    cases = []
    priors, classes = 90, 4
    for variant in DETECTION_VARIANTS:
        attributes = {
            "code_type": "caffe.PriorBoxParameter.CENTER_SIZE",
            "top_k": 30,
            "keep_top_k": [20],
            "normalized": True,
        }
        attributes |= {"nms_threshold": 0.45, "confidence_threshold": 0.2, "share_location": True} | variant
        attributes |= {"num_classes": classes} if opset == 1 else {}
        boxes = random_boxes(rng, images, priors)
        variances = reals(rng, images, 4 * priors, low=0.1, high=0.2)
        if not attributes["normalized"]:
            boxes = np.pad(boxes * 30, [(0, 0), (0, 0), (1, 0)])
            variances = np.pad(variances, [(0, 0), (0, priors)])
        rows = [boxes.reshape(images, -1)] + [variances] * ("variance_encoded_in_target" not in variant)
        locations = reals(
            rng, images, 4 * priors * (1 if attributes["share_location"] else classes), low=-0.4, high=0.4
        )
        inputs = [
            locations,
            random_scores(rng, images, priors * classes),
            np.stack(rows, 1)[: images if opset == 8 else 1],
        ]
        if "objectness_score" in variant:
            inputs += [random_scores(rng, images, 2 * priors), -locations / 2]
        cases.append(Case("DetectionOutput", opset, inputs, **attributes))
    check(cases)


PRIOR_VARIANTS = [
    {"min_size": [16.0], "max_size": [38.5], "aspect_ratio": [2.0, 3.0], "flip": True, "step": 16.0},
    {"min_size": [8.0, 20.0], "max_size": [20.0, 44.0], "aspect_ratio": [1.0, 2.0, 0.5], "flip": True, "clip": True},
    {"min_size": [8.0, 20.0], "aspect_ratio": [2.0], "variance": [0.3], "step": 10.0, "offset": 0.25},
    {"min_size": [0.1, 0.3], "aspect_ratio": [1.0, 2.0, 0.5], "scale_all_sizes": False, "step": -1.0},
    {"min_size": [0.2], "aspect_ratio": [2.0], "scale_all_sizes": False, "step": 0.2, "variance": []},
    {"fixed_size": [32.0, 21.0], "density": [4.0, 2.0], "aspect_ratio": [2.0], "step": 16.0},
    {"fixed_size": [32.0], "density": [3.0], "fixed_ratio": [2.0], "step": 16.0},
]


def test_prior_boxes():
    common = {"offset": 0.5, "variance": [0.1, 0.1, 0.2, 0.2]}
    versions = [(1, {}), (8, {"min_max_aspect_ratios_order": True}), (8, {"min_max_aspect_ratios_order": False})]
    cases = []
    for variant, (opset, order) in itertools.product(PRIOR_VARIANTS, versions):
        cases.append(Case("PriorBox", opset, [[4, 5], [64, 90]], **common | variant | order))
    for variant in {"clip": True}, {"clip": False, "step": 16.0}, {"step_w": 8.0, "step_h": 12.0, "variance": [0.3]}:
        shapes = {"width": [9.5, 40.0], "height": [15.0, 33.0]}
        cases.append(Case("PriorBoxClustered", 1, [[1, 3], [50, 40]], **shapes | common | variant))
    # Sizes that are fed must give what OpenVINO folds; the CPU plugin's own kernel differs from that on odd sizes.
    cases += [
        Case(case.op, case.opset, list(np.int32(case.inputs)), expected=case.cpu_outputs(), **case.attributes)
        for case in cases
    ]
    check(cases)


@pytest.mark.parametrize("opset", [1, 3, 4, 5, 9])
def test_non_max_suppression(rng, opset):
    cases = []
    sizes = [(1, 1, 1, 5), (2, 3, 70, 4), (1, 2, 400, 1000)]
    for (images, classes, count, limit), encoding, descending in itertools.product(
        sizes, ["corner", "center"], [False, True]
    ):
        boxes = random_boxes(rng, images, count)
        if encoding == "corner":
            boxes[:, ::3] = boxes[:, ::3][..., [2, 1, 0, 3]]
        attributes = {"box_encoding": encoding, "sort_result_descending": descending}
        attributes |= {"output_type": "i32" if descending else "i64"} if opset > 1 else {}
        inputs = [boxes, random_scores(rng, images, classes, count) - 0.2, limit, 0.4, -0.1]
        cases.append(Case("NonMaxSuppression", opset, inputs, **attributes))
        if opset >= 5:
            cases.append(
                Case("NonMaxSuppression", opset, [*inputs[:3], 0.4 if opset == 9 else 1.0, 0.1, 0.5], **attributes)
            )
    check(cases)


def test_non_max_suppression_edges(rng):
    halves = np.array([[[0, 0, 1, 1], [0, 0, 1, 2], [5, 5, 6, 6], [3, 3, 3, 3]]], np.float32)
    scores = np.array([[[0.9, 0.8, 0.5, 0.5]]], np.float32)
    fed = [np.array(3), np.array(0.3, np.float32), np.array(0.1, np.float32)]
    inputs = [
        [halves, scores, 9, 0.6, 0.5],
        [halves, scores, 9, 0.6, 1.0],
        [halves, np.ones_like(scores), 9, 0.4, 0.0],
        [random_boxes(rng, 2, 30), random_scores(rng, 2, 2, 30), *fed],
    ]
    attributes = {"box_encoding": "corner", "sort_result_descending": False}
    cases = [Case("NonMaxSuppression", 9, case, **attributes) for case in inputs]

    def selecting(kept):
        indices = np.array([[0, 0, box] for box in kept], np.int64).reshape(-1, 3)
        rows = np.array([[0, 0, scores[0, 0, box]] for box in kept], np.float32).reshape(-1, 3)
        return {"expected": [indices, rows, np.array([len(kept)])]} | attributes

    cases += [
        # The CPU plugin also suppresses an overlap that equals the threshold.
        Case("NonMaxSuppression", 9, [halves, scores, 9, 0.5, 0.0], **selecting([0, 1, 2, 3])),
        Case("NonMaxSuppression", 9, [halves, scores, 9, 0.0, 0.0], **selecting([0, 2, 3])),
        # It runs version 5 as version 9, whose soft suppression ignores the threshold.
        Case("NonMaxSuppression", 5, [halves, scores, 9, 0.4, 0.0, 0.5], **selecting([0, 2, 3])),
        # It leaves the count unwritten when there can be no boxes.
        Case("NonMaxSuppression", 9, [halves, scores, 0, 0.5, 0.0], **selecting([])),
        Case("NonMaxSuppression", 9, [halves[:, :0], scores[..., :0], 9, 0.5, 0.0], **selecting([])),
    ]
    check(cases)


def test_nms_rotated(rng):
    cases = []
    for clockwise, descending, limit in itertools.product([False, True], [False, True], [3, 100]):
        boxes = np.concatenate([reals(rng, 2, 40, 4, low=1, high=8), reals(rng, 2, 40, 1)], -1)
        inputs = [boxes, random_scores(rng, 2, 3, 40), limit, 0.3, 0.2]
        cases.append(Case("NMSRotated", 13, inputs, clockwise=clockwise, sort_result_descending=descending))
    check(cases)


def multiclass_variants():
    limits = [{}, {"nms_top_k": 12, "keep_top_k": 15, "background_class": 1, "output_type": "i32", "normalized": False}]
    for order, across, limit in itertools.product(["classid", "score"], [False, True], limits):
        yield {"sort_result_type": order, "sort_result_across_batch": across, "score_threshold": 0.3} | limit


@pytest.mark.parametrize("opset", [8, 9])
def test_multiclass_nms(rng, opset):
    cases = []
    for variant, eta in itertools.product(multiclass_variants(), [1.0, 0.9]):
        inputs = [random_boxes(rng, 2, 40, extent=30), random_scores(rng, 2, 3, 40)]
        if opset == 9:
            inputs = [random_boxes(rng, 3, 60, extent=30), random_scores(rng, 3, 60), np.array([25, 0, 35], np.int32)]
        cases.append(
            Case("MulticlassNms", opset, inputs, iou_threshold=0.7 if eta < 1 else 0.3, nms_eta=eta, **variant)
        )
    check(cases)


def test_matrix_nms(rng):
    cases = []
    for variant, decay in itertools.product(multiclass_variants(), ["linear", "gaussian"]):
        inputs = [random_boxes(rng, 2, 40, extent=30), random_scores(rng, 2, 3, 40)]
        case = Case("MatrixNms", 8, inputs, decay_function=decay, gaussian_sigma=1.5, post_threshold=0.35, **variant)
        if variant["sort_result_type"] == "classid" and not variant["sort_result_across_batch"]:
            # The CPU plugin leaves each image's rows in the order of their scores.
            rows, indices, counts = case.cpu_outputs()
            order = np.lexsort([rows[:, 0], np.repeat([0, 1], counts)])
            case.expected = [rows[order], indices[order], counts]
        cases.append(case)
    check(cases)


def test_yolo(rng):
    common = {"coords": 4, "classes": 6, "num": 3, "anchors": [1.0, 2.0], "axis": 1}
    check(
        [
            Case("RegionYolo", 1, [reals(rng, 2, 33, 5, 4)], do_softmax=True, mask=[], end_axis=3, **common),
            Case("RegionYolo", 1, [reals(rng, 1, 33, 1, 7)], do_softmax=True, mask=[], end_axis=2, **common),
            Case("RegionYolo", 1, [reals(rng, 2, 22, 5, 4)], do_softmax=False, mask=[0, 2], end_axis=3, **common),
            Case("ReorgYolo", 2, [reals(rng, 2, 8, 4, 6)], stride=[2, 2]),
            Case("ReorgYolo", 2, [integers(rng, 1, 9, 6, 3)], stride=[3, 3]),
        ]
    )

import itertools

import numpy as np
import pytest
from boxes import random_boxes, random_scores
from differential import Case, check, integers, reals, refusal


def regions(rng, count, extent):
    """Rows of an image, 0 or 1, and a box."""
    return np.hstack(
        [integers(rng, count, 1, low=0, high=2, dtype=np.float32), random_boxes(rng, count, extent=extent)]
    )


def roi_align(rng, opset, images, **attributes):
    inputs = [reals(rng, 2, 17, 12, 14), random_boxes(rng, len(images), extent=36) - 3, images]
    return Case("ROIAlign", opset, inputs, pooled_h=3, pooled_w=2, spatial_scale=0.5, **attributes)


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_roi_align(rng, mode):
    versions = [(3, {})] + [(9, {"aligned_mode": name}) for name in ("asymmetric", "half_pixel_for_nn", "half_pixel")]
    check(
        roi_align(rng, opset, integers(rng, count, low=0, high=2), mode=mode, sampling_ratio=ratio, **aligned)
        for (opset, aligned), (ratio, count) in itertools.product(versions, [(0, 7), (2, 5), (1, 0)])
    )


def test_roi_align_refuses_a_missing_image(rng):
    assert "image 2 of 2" in refusal(roi_align(rng, 3, np.array([0, 2]), mode="avg", sampling_ratio=1))


def test_roi_align_rotated(rng):
    cases = []
    for clockwise, ratio in itertools.product([False, True], [0, 2]):
        boxes = np.hstack([reals(rng, 6, 4, low=2, high=24), reals(rng, 6, 1)])
        inputs = [reals(rng, 2, 3, 12, 14), boxes, integers(rng, 6, low=0, high=2)]
        attributes = {"pooled_h": 3, "pooled_w": 2, "spatial_scale": 0.5, "sampling_ratio": ratio}
        cases.append(Case("ROIAlignRotated", 15, inputs, clockwise_mode=clockwise, **attributes))
    check(cases)


def test_roi_pooling(rng):
    cases = []
    for (method, extent), size in itertools.product([("max", 30), ("bilinear", 1.1)], [[1, 1], [3, 2], [6, 6]]):
        boxes = regions(rng, 7, extent)
        boxes[5:] = [-1, 0, 0, 0, 0]
        inputs = [reals(rng, 2, 17, 12, 14), boxes]
        cases.append(Case("ROIPooling", 2, inputs, output_size=size, spatial_scale=0.5, method=method))
    check(cases)


def test_position_sensitive_pooling(rng):
    cases = []
    for group in 1, 3:
        common = {"output_dim": 4, "group_size": group, "spatial_bins_x": 2, "spatial_bins_y": 3}
        inputs = [reals(rng, 2, 4 * group * group, 12, 14), regions(rng, 6, 30)]
        cases.append(Case("PSROIPooling", 1, inputs, mode="average", spatial_scale=0.5, **common))
        sampled = [reals(rng, 2, 4 * 6, 12, 14), regions(rng, 6, 1.1)]
        cases.append(Case("PSROIPooling", 1, sampled, mode="bilinear", spatial_scale=1.0, **common))
        common |= {"mode": "bilinear_deformable", "spatial_scale": 0.5, "trans_std": 0.1, "part_size": group}
        for offsets in [], [reals(rng, 6, 2, group, group)], [reals(rng, 6, 4, group, group)]:
            cases.append(Case("DeformablePSROIPooling", 1, inputs + offsets, **common))
    check(cases)


@pytest.mark.parametrize("opset", [1, 4])
def test_proposal(rng, opset):
    variants = [
        {},
        {"post_nms_topn": 200},
        {"clip_before_nms": False, "clip_after_nms": True, "normalize": True},
        {"framework": "tensorflow", "box_size_scale": 5.0, "box_coordinate_scale": 10.0},
    ]
    cases = []
    for variant, (batch, info) in itertools.product(variants, [(1, [90, 120, 1]), (2, [90, 120, 2, 1.5])]):
        inputs = [
            random_scores(rng, batch, 12, 6, 8),
            reals(rng, batch, 24, 6, 8, low=-0.5, high=0.5),
            np.array(info, np.float32),
        ]
        attributes = {"base_size": 16, "pre_nms_topn": 100, "post_nms_topn": 20, "nms_thresh": 0.6, "feat_stride": 16}
        attributes |= {"min_size": 8, "ratio": [0.5, 1.0, 2.0], "scale": [1.0, 3.0]}
        cases.append(Case("Proposal", opset, inputs, **attributes | variant))
        if opset == 4 and "post_nms_topn" in variant:
            # The CPU plugin leaves the scores of unused rows unwritten.
            rows, scores = cases[-1].cpu_outputs()
            cases[-1].expected = [rows, np.where(rows[:, 1:].any(1), scores, np.float32(0))]
    check(cases)


def test_generate_proposals(rng):
    cases = []
    for normalized, count, info in itertools.product([False, True], [10, 200], [[90, 100, 1], [90, 100, 2, 0.5]]):
        anchors, deltas = random_boxes(rng, 5, 6, 3, extent=100), reals(rng, 2, 12, 5, 6, low=-0.5, high=0.5)
        scores, infos = random_scores(rng, 2, 3, 5, 6), np.array([info] * 2, np.float32)
        common = {"min_size": 9.0, "nms_threshold": 0.5, "pre_nms_count": 60, "post_nms_count": count}
        own = {"normalized": normalized, "roi_num_type": "i32" if normalized else "i64"}
        cases.append(Case("GenerateProposals", 9, [infos, anchors, deltas, scores], **common, **own))
        single = [infos[0, :3], anchors.reshape(-1, 4), deltas[0], scores[0]]
        cases.append(Case("ExperimentalDetectronGenerateProposalsSingleImage", 6, single, **common))
    check(cases)


def test_detectron_feature_extractor(rng):
    cases = []
    for aligned, ratio in itertools.product([False, True], [0, 2]):
        boxes = np.vstack([random_boxes(rng, 4, extent=extent) for extent in (0, 200, 500, 900)])
        pyramid = [reals(rng, 1, 3, 640 // scale, 768 // scale) for scale in (16, 32, 64)]
        attributes = {"output_size": 3, "sampling_ratio": ratio, "pyramid_scales": [16, 32, 64], "aligned": aligned}
        cases.append(Case("ExperimentalDetectronROIFeatureExtractor", 6, [boxes, *pyramid], **attributes))
    check(cases)


def test_detectron_prior_grid_and_top_regions(rng):
    inputs = [reals(rng, 3, 4), reals(rng, 1, 2, 4, 5), reals(rng, 1, 3, 32, 35)]
    cases = [
        Case(
            "ExperimentalDetectronPriorGridGenerator",
            6,
            inputs,
            flatten=flatten,
            h=0,
            w=0,
            stride_x=stride,
            stride_y=2 * stride,
        )
        for flatten, stride in itertools.product([False, True], [0.0, 4.0])
    ]
    inputs = [random_boxes(rng, 300), random_scores(rng, 300) - 0.5]
    cases += [Case("ExperimentalDetectronTopKROIs", 6, inputs, max_rois=count) for count in (1, 17, 300)]
    check(cases)


def test_detectron_detection_output(rng):
    cases = []
    for per_class, per_image in [(3, 40), (50, 10), (50, 200)]:
        inputs = [
            random_boxes(rng, 40, extent=100),
            reals(rng, 40, 20),
            random_scores(rng, 40, 5),
            np.array([[90, 100, 1]], np.float32),
        ]
        inputs[0][7] = 0
        attributes = {"score_threshold": 0.3, "nms_threshold": 0.4, "max_delta_log_wh": 0.4, "num_classes": 5}
        attributes |= {"post_nms_count": per_class, "max_detections_per_image": per_image}
        attributes |= {"class_agnostic_box_regression": False, "deltas_weights": [10.0, 10.0, 5.0, 5.0]}
        cases.append(Case("ExperimentalDetectronDetectionOutput", 6, inputs, **attributes))
    check(cases)

import itertools

import numpy as np
import pytest
from differential import Case, check, integers, reals, refusal


@pytest.mark.parametrize("merge", [False, True])
def test_ctc_greedy_decoders(rng, merge):
    cases = []
    for batch, steps, classes in [(1, 1, 1), (3, 20, 4), (2, 9, 70)]:
        scores, lengths = reals(rng, batch, steps, classes), integers(rng, batch, low=1, high=steps + 1)
        mask = (np.arange(steps)[:, None] < lengths).astype(np.float32)
        cases.append(Case("CTCGreedyDecoder", 1, [scores.transpose(1, 0, 2), mask], ctc_merge_repeated=merge))
        for blank, types in [([], ("i32", "i64")), ([np.array(0, np.int32)], ("i64", "i32"))]:
            attributes = {"merge_repeated": merge, "classes_index_type": types[0], "sequence_length_type": types[1]}
            cases.append(Case("CTCGreedyDecoderSeqLen", 6, [scores, lengths, *blank], **attributes))
    check(cases)


def test_ctc_loss(rng):
    cases = []
    for collapse, merge, unique in itertools.product([False, True], repeat=3):
        inputs = [reals(rng, 3, 12, 5), integers(rng, 3, low=10, high=13), integers(rng, 3, 12, low=1, high=4)]
        inputs += [integers(rng, 3, low=1, high=6)] + [np.array(0, np.int32)] * unique
        cases.append(
            Case("CTCLoss", 4, inputs, preprocess_collapse_repeated=collapse, ctc_merge_repeated=merge, unique=unique)
        )
    check(cases)


def beams(rng, steps, batch, width, dtype):
    tokens, parents = (integers(rng, steps, batch, width, low=0, high=high, dtype=dtype) for high in (9, width))
    return [tokens, parents, integers(rng, batch, low=1, high=steps + 2, dtype=dtype), np.array(7, dtype)]


def test_gather_tree(rng):
    sizes = [(1, 1, 1), (9, 4, 3), (5, 2, 17)]
    check(Case("GatherTree", 1, beams(rng, *size, dtype)) for size in sizes for dtype in (np.int32, np.float32))


def test_gather_tree_refuses_a_parent_outside_the_beams(rng):
    tokens, parents, _, end = beams(rng, 3, 1, 2, np.int32)
    assert "parent is" in refusal(Case("GatherTree", 1, [tokens, parents + 2, np.array([3], np.int32), end]))


# The shape without the complex axis, the axes and the signal sizes. 37 and 101 are primes above the largest radix.
TRANSFORMS = [
    ((16,), [0], None),
    ((3, 37), [1], None),
    ((2, 400), [-1], None),
    ((6, 5, 4), [0, 2], None),
    ((6, 5, 4), [2, 0, 1], [7, -1, 3]),
    ((2, 9, 12), [-1, -2], [8, 16]),
    ((2, 70), [1], [101]),
    ((1, 2, 3), [0, 1], None),
]


@pytest.mark.parametrize(("op", "opset"), [("DFT", 7), ("IDFT", 7), ("RDFT", 9), ("IRDFT", 9)])
def test_fourier_transform(rng, op, opset):
    cases = []
    for shape, axes, sizes in TRANSFORMS:
        data = reals(rng, *shape, *[2] * (op != "RDFT"))
        cases.append(Case(op, opset, [data, axes, *[sizes] * bool(sizes)]))
        # The CPU plugin loses precision on long signals, and can crash when it is given signal sizes.
        if sizes or max(shape) > 100:
            signal = data if op == "RDFT" else data[..., 0] + 1j * data[..., 1]
            transform = {"DFT": np.fft.fftn, "IDFT": np.fft.ifftn, "RDFT": np.fft.rfftn, "IRDFT": np.fft.irfftn}[op]
            sizes = sizes and [shape[axis] if size < 0 else size for axis, size in zip(axes, sizes)]
            result = transform(signal, sizes, axes)
            cases[-1].expected = [np.float32(result if op == "IRDFT" else np.stack([result.real, result.imag], -1))]
    check(cases)


# The batch axes, and the sizes of the window, a frame and a step.
FRAMINGS = [((), 16, 16, 4), ((2,), 7, 12, 3), ((3,), 11, 11, 5), ((1,), 400, 400, 160)]


@pytest.mark.parametrize("transpose", [False, True])
def test_stft(rng, transpose):
    check(
        Case("STFT", 15, [reals(rng, *batch, 3 * size + 1), reals(rng, window), size, step], transpose_frames=transpose)
        for batch, window, size, step in FRAMINGS
    )


@pytest.mark.parametrize(("center", "normalized"), [(False, False), (True, False), (True, True)])
def test_istft(rng, center, normalized):
    cases = []
    for (batch, window, size, step), length in itertools.product(FRAMINGS, [[], [9], [1200]]):
        inputs = [reals(rng, *batch, size // 2 + 1, 5, 2), reals(rng, window, low=0.2, high=1), size, step, *length]
        cases.append(Case("ISTFT", 16, inputs, center=center, normalized=normalized))
    check(cases)

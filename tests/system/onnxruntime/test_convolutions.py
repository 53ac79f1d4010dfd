"""NHWC regions: convolutions and the nodes between them."""

import numpy as np
import pytest

from sessions import checked_outcome, claims_of, model_of, outcome_of, reals, run_alone

IMAGE = {"x": reals(2, 8, 9, 7)}
OPEN = {"x": [None, 8, None, None]}
CONSTANTS = {
    "w": reals(8, 8, 3, 3, spread=0.2),
    "wide": reals(8, 24, 1, 1, spread=0.2),
    "b": reals(8),
    "mean": reals(8),
    "variance": reals(8) + 2,
    "halves": [4, 4],
    "half": reals(8, 4, 1, 1),
    "zero": [0],
    "one": [1],
    "four": [4],
    "eight": [8],
    "double": np.float32([1, 1, 2, 2]),
}
CONV = "Conv<pads=[1,1,1,1]>"
NORM = "BatchNormalization(c, b, b, mean, variance)"

FUSED = [
    (f"c = {CONV}(x, w, b) y = Relu(c)", ["Conv+relu"]),
    (f"c = {CONV}(x, w) s = Add(x, c) y = Relu(s)", ["Conv+residual+relu"]),
    (f"c = {CONV}(x, w) g = Sigmoid(c) a = Mul(c, g) y = Add(x, a)", ["Conv+silu+residual"]),
    (f"c = {CONV}(x, w) g = HardSigmoid<alpha=0.16666667>(c) y = Mul(c, g)", ["Conv+hard_swish"]),
    (f"c = {CONV}(x, w) g = HardSigmoid(c) y = Mul(c, g)", ["Conv", "HardSigmoid", "Mul"]),
    (f"c = {CONV}(x, w, b) n = {NORM} y = Relu(n)", ["Conv+batch_norm+relu"]),
    (f"c = {CONV}(x, w) n = {NORM} y = {CONV}(n, w)", ["Conv", "Conv+batch_norm"]),
    (f"c = {CONV}(x, w) n = {NORM} y = Add(n, c)", ["Add", "BatchNormalization", "Conv"]),
    (
        f"c = {CONV}(x, w) p = GlobalAveragePool(c) m = Mul(c, p) s = Add(m, x) y = Relu(s)",
        ["Add+relu", "Conv", "GlobalAveragePool", "Mul"],
    ),
]


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize(("text", "steps"), FUSED)
def test_what_follows_a_convolution_is_fused(text, steps, dtype):
    feeds = {"x": IMAGE["x"].astype(dtype)}
    outcome = outcome_of(model_of(text, feeds, CONSTANTS, dtype=dtype, shapes=OPEN), feeds)
    assert outcome.claimed == outcome.ran == steps
    (expected,) = run_alone(model_of(text, IMAGE, CONSTANTS), IMAGE)
    bound = {"f4": 2e-5, "f2": 4e-3}[dtype] * np.abs(expected).max()
    np.testing.assert_allclose(outcome.outputs[0], expected, rtol=0, atol=bound)


SPLIT = "l, h = Split<axis=1>(c, halves)"
SLICES = "l = Slice(c, zero, four, one) h = Slice(c, four, eight, one)"
JOINS = [
    (SPLIT, "j = Concat<axis=1>(l, h, d, e)", False),
    (SLICES, "j = Concat<axis=1>(d, l, h, e)", False),
    (SPLIT, "i = Concat<axis=1>(l, h, d) j = Concat<axis=1>(e, i)", False),
    (SPLIT, "j = Concat<axis=1>(h, l, d, e)", True),
    (SPLIT, "j = Concat<axis=1>(d, e, d)", True),
    (SPLIT, "j = Concat<axis=1>(x, d, e)", True),
]


@pytest.mark.parametrize(("parts", "join", "copies"), JOINS)
def test_a_concat_copies_only_what_could_not_be_written_in_place(parts, join, copies):
    text = f"""c = {CONV}(x, w) {parts} d = Conv(h, half) e = MaxPool<kernel_shape=[1,1]>(d)
        {join} k = Conv(j, wide) y = Add(k, c)"""
    outcome = checked_outcome(model_of(text, IMAGE, CONSTANTS, shapes=OPEN), IMAGE)
    assert outcome.declined == {}
    assert ("Concat" in outcome.ran) == copies


def test_nodes_between_convolutions_are_taken_only_in_a_region():
    text = "p = MaxPool<kernel_shape=[2,2]>(x) r = Resize(p, , double) y = Concat<axis=1>(r, r)"
    alone = model_of(text, IMAGE, CONSTANTS)
    assert claims_of(alone, IMAGE, claim="faster") == []
    after = model_of(f"c = {CONV}(x, w) {text.replace('(x)', '(c)')}", IMAGE, CONSTANTS)
    assert claims_of(after, IMAGE) == ["Concat", "Conv", "MaxPool", "Resize"]


@pytest.mark.parametrize("node", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,"])
@pytest.mark.parametrize("ceil_mode", [0, 1])
@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_pool_takes_the_small_images_that_the_cpu_provider_takes(node, ceil_mode, width):
    feeds = {"x": reals(1, 8, 5, width)}
    text = f"y = {node}kernel_shape=[3,3], strides=[2,2], ceil_mode={ceil_mode}>(x)"
    assert claims_of(model_of(text, feeds, shapes=OPEN), feeds) == [node.split("<")[0]]


@pytest.mark.parametrize(
    ("opset", "node", "scales"),
    [
        (9, "Upsample(x, scales)", [1, 1, 2, 3]),
        (10, "Resize(x, scales)", [1, 1, 0.6, 1.7]),
        (10, 'Resize<mode="linear">(x, scales)', [1, 1, 2, 1.5]),
        (13, "Resize(x, , scales)", [2, 0.5, 1, 2]),
    ],
)
def test_older_forms_and_other_axes_are_resized(opset, node, scales):
    model = model_of(f"y = {node}", IMAGE, {"scales": np.float32(scales)}, opset=opset)
    assert len(claims_of(model, IMAGE)) == 1


ALIGNED = 'Resize<mode="linear", coordinate_transformation_mode="align_corners">'
SAME = 'auto_pad="SAME_LOWER"'


@pytest.mark.parametrize(
    ("node", "is_taken"),
    [
        (f"{ALIGNED}(x, , double)", True),
        (f"{ALIGNED}(x, , shrink)", False),
        ('Resize<mode="linear">(x, , slight)', True),
        (f"AveragePool<{SAME}, kernel_shape=[3,3], strides=[3,3]>(x)", True),
        (f"MaxPool<{SAME}, kernel_shape=[2,2], dilations=[2,2]>(x)", False),
        (f"Conv<{SAME}, strides=[4,4]>(x, w)", True),
        (f"Conv<{SAME}, strides=[8,8]>(x, w)", False),
    ],
)
def test_a_result_stays_the_cpu_providers_where_that_is_not_onnxs(node, is_taken):
    scales = {"shrink": np.float32([1, 1, 0.6, 0.6]), "slight": np.float32([1, 1, 1.1, 1.1])}
    assert len(claims_of(model_of(f"y = {node}", IMAGE, CONSTANTS | scales), IMAGE)) == is_taken


def test_a_kernel_larger_than_the_image_is_an_error_that_names_it():
    feeds = {"x": reals(1, 8, 2, 7)}
    with pytest.raises(Exception, match=r"ulna Conv: .*kernel"):
        outcome_of(model_of("y = Conv(x, w)", feeds, CONSTANTS, shapes=OPEN), feeds)

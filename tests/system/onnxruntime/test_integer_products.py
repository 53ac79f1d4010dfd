"""Products of 8-bit codes, as single nodes and as quantizers spell them out."""

import numpy as np
import pytest

from sessions import assert_close, checked_outcome, model_of, outcome_of, random, reals, run_alone


def codes(dtype, *shape):
    """Seven bits, as the CPU provider's products saturate on x86."""
    return random.integers(*((-64, 64) if dtype == "i1" else (0, 128)), shape).astype(dtype)


def u8(*values):
    return np.array(*values, np.uint8)


def i8(*values):
    return np.array(*values, np.int8)


def f32(*values):
    return np.array(*values, np.float32)


FEEDS = {"x": reals(2, 5, 40), "a": codes("u1", 2, 5, 40), "r": reals(2, 5, 19)}
FEEDS |= {"rows": codes("i1", 5, 40), "by_row": reals(2, 5, 1), "stack": codes("u1", 2, 40, 19)}
CONSTANTS = {
    "w": codes("i1", 40, 19),
    "wt": codes("i1", 19, 40),
    "wu": codes("u1", 40, 19),
    "ws": reals(19, spread=0.01),
    "wp": 0.002 + abs(reals(19, spread=0.01)),
    "wk": 0.002 + abs(reals(40, spread=0.01)),
    "wz": codes("i1", 19),
    "bias": reals(19),
    "sums": random.integers(-5000, 5000, 19).astype(np.int32),
    "s": 0.02,
    "ys": 0.1,
    "uz": u8(70),
    "iz": i8(-3),
    "zero": i8(0),
}
DYNAMIC = "q, qs, qz = DynamicQuantizeLinear(x)"
SPELLED = "p = MatMulInteger(q, w, qz, wz) c = Cast<to=1>(p) t = Mul(qs, ws) m = Mul(c, t)"
SECOND = "p2 = MatMulInteger(q, wu, qz) c2 = Cast<to=1>(p2) t2 = Mul(s, qs) m2 = Mul(t2, c2)"
QDQ = "d = DequantizeLinear(a, s, uz) v = DequantizeLinear(w, wp, wz) m = MatMul(d, v)"
QDQ_GEMM = """d = DequantizeLinear(rows, s, iz) v = DequantizeLinear<axis=0>(wt, wp)
    b = DequantizeLinear<axis=0>(sums, ws) m = Gemm<transB=1>(d, v, b)"""
MICROSOFT = "m = com.microsoft."

FUSED = [
    ("y = MatMulInteger(a, w, uz, wz)", ["MatMulInteger"]),
    ("y = MatMulInteger(a, stack, uz, uz)", ["MatMulInteger"]),
    (
        MICROSOFT + "MatMulIntegerToFloat(a, w, s, ws, uz, wz, bias) y = Relu(m)",
        ["MatMulIntegerToFloat+relu"],
    ),
    (
        MICROSOFT + "MatMulIntegerToFloat(a, w, ws, s, uz) y = Add(m, bias)",
        ["MatMulIntegerToFloat+bias"],
    ),
    (
        MICROSOFT + "MatMulIntegerToFloat(a, wu, by_row, ws, uz) y = Add(m, r)",
        ["MatMulIntegerToFloat+residual"],
    ),
    (
        MICROSOFT + "DynamicQuantizeMatMul(x, w, ws, wz, bias) y = Tanh(m)",
        ["DynamicQuantizeMatMul+tanh"],
    ),
    (
        f"{DYNAMIC} {SPELLED} b = Add(bias, m) y = Add(b, r)",
        ["DynamicQuantizeMatMul+bias+residual"],
    ),
    (
        f"{DYNAMIC} {SPELLED} {SECOND} y = Add(m, m2)",
        ["DynamicQuantizeLinear", "MatMulIntegerToFloat", "MatMulIntegerToFloat+residual"],
    ),
    ("p = MatMulInteger(a, w) c = Cast<to=1>(p) y = Mul(c, ws)", ["MatMulIntegerToFloat"]),
    (f"{QDQ} b = Add(m, bias) y = Relu(b)", ["integer MatMul+bias+relu"]),
    (f"{QDQ_GEMM} y = Relu(m)", ["integer Gemm+relu"]),
]
REQUANTIZED = [
    ("y = QLinearMatMul(a, s, uz, w, wp, wz, ys, uz)", "QLinearMatMul"),
    (f"{QDQ} y = QuantizeLinear(m, ys, uz)", "integer MatMul+quantize"),
    (f"{QDQ_GEMM} t = Relu(m) y = QuantizeLinear(t, ys, iz)", "integer Gemm+relu+quantize"),
]


@pytest.mark.parametrize("fallback", [True, False])
@pytest.mark.parametrize(("text", "steps"), FUSED)
def test_results_and_steps(text, steps, fallback):
    model = model_of(text, FEEDS, CONSTANTS)
    assert checked_outcome(model, FEEDS, fallback=fallback).ran == steps


@pytest.mark.parametrize(("text", "step"), REQUANTIZED)
def test_requantized_results(text, step):
    model = model_of(text, FEEDS, CONSTANTS)
    outcome, (expected,) = outcome_of(model, FEEDS), run_alone(model, FEEDS)
    assert outcome.ran == [step]
    gaps = np.abs(outcome.outputs[0].astype(int) - expected)
    assert len(np.unique(expected)) > 10
    assert gaps.max() <= 1 and gaps.mean() < 0.01  # a tie may round the other way


@pytest.mark.parametrize(
    "text",
    [
        "d = DequantizeLinear(a, s) v = DequantizeLinear<axis=0>(w, wk) y = MatMul(d, v)",
        "d = DequantizeLinear<axis=2>(a, wk) v = DequantizeLinear(w, s) y = MatMul(d, v)",
        "d = DequantizeLinear(rows, s) v = DequantizeLinear(wt, s)"
        " y = Gemm<transB=1, alpha=2.0>(d, v)",
        "p = MatMulInteger(a, w) c = Cast<to=1>(p) y = Mul(c, r)",
        "q, qs, qz = DynamicQuantizeLinear(x) p = MatMulInteger(q, w, uz) c = Cast<to=1>(p)"
        " t = Mul(qs, ws) y = Mul(c, t)",
    ],
)
@pytest.mark.parametrize("shapes", [None, {"r": ["b", "m", "n"]}])
def test_near_misses(text, shapes):
    assert checked_outcome(model_of(text, FEEDS, CONSTANTS, shapes=shapes), FEEDS).ran


def test_a_pattern_that_does_not_suit_runs_node_by_node():
    text = f"{DYNAMIC} {SPELLED} y = Add(m, wide)"
    feeds = FEEDS | {"wide": reals(3, 2, 5, 19)}
    shapes = {"x": ["a", "b", "c", 40], "wide": ["d", "e", "f", 19]}
    model = model_of(text, feeds, CONSTANTS, shapes=shapes)
    outcome = checked_outcome(model, feeds | {"x": FEEDS["x"][None]})
    assert outcome.claimed == ["DynamicQuantizeMatMul+residual"]
    assert "DynamicQuantizeLinear" in outcome.ran


@pytest.mark.parametrize("scale", [0, -0.1, 1e-40, np.inf])
@pytest.mark.parametrize(
    "text",
    [
        "y = QuantizeLinear(x, given, uz)",
        "y = DequantizeLinear(a, given, uz)",
        "y = DequantizeLinear(w, columns, wz)",
    ],
)
def test_a_scale_that_is_not_positive_and_normal(text, scale):
    feeds = FEEDS | {"given": f32(scale)}
    model = model_of(text, feeds, CONSTANTS | {"columns": f32([0.5] * 18 + [scale])})
    outcome = outcome_of(model, feeds, fallback=False)
    np.testing.assert_array_equal(outcome.outputs[0], run_alone(model, feeds)[0], strict=True)


@pytest.mark.parametrize("x", [[3e38, -3e38, 1], [255 * 2.0**-140, 2.0**-138]])
def test_a_dynamic_scale_that_is_infinite_or_subnormal(x):
    feeds = {"x": f32(x)}
    model = model_of(DYNAMIC, feeds, outputs="q qs qz")
    outputs = outcome_of(model, feeds, fallback=False).outputs
    for got, expected in zip(outputs, run_alone(model, feeds), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


def test_weights_of_an_outer_graph():
    branch = f"arm () => (m) {{ {DYNAMIC} {SPELLED} }}"
    choice = f"If<then_branch={branch}, else_branch={branch}>(flag)"
    text = f"flag = Constant<value=bool{{1}}>() y = {choice}"
    assert checked_outcome(model_of(text, FEEDS, CONSTANTS), FEEDS).ran == ["DynamicQuantizeMatMul"]


TO_FLOAT = "y = com.microsoft.MatMulIntegerToFloat(a, w, s, t"


@pytest.mark.parametrize(
    ("text", "feeds", "constants", "expected"),
    [
        ("y = MatMulInteger(a, w)", {"a": i8([[-128] * 48])}, {"w": i8([[-128]] * 48)}, [[786432]]),
        (
            "y = MatMulInteger(a, w, az, wz)",
            {"a": u8([[255] * 4])},
            {"w": i8([[127]] * 4), "az": u8(5), "wz": i8(-100)},
            [[227000]],
        ),
        (
            "y = MatMulInteger(a, w, az)",
            {"a": u8([[7, 9], [200, 190]])},
            {"w": i8([[1, -2], [3, 5]]), "az": u8([6, 195])},
            [[10, 13], [-10, -35]],
        ),
        (
            "y = com.microsoft.DynamicQuantizeMatMul(x, w, s, , bias)",
            {"x": f32([[0, 0]])},
            {"w": i8([[1, -2], [3, 5]]), "s": 1.0, "bias": f32([0.5, -2])},
            [[0.5, -2]],
        ),
        (
            TO_FLOAT + ")",
            {"a": u8([[255, 51]])},
            {"w": i8([[2] * 3, [-5] * 3]), "s": 1.0, "t": f32([0.5, 0, -0.25])},
            [[127.5, 0, -63.75]],
        ),
        *(
            (
                TO_FLOAT + ", , wz)",
                {"a": u8([[255, 51]]), "wz": i8(zero_point)},
                {"w": i8([[2], [-5]]), "s": 1.0, "t": 0.5},
                [[result]],
            )
            for zero_point, result in ((3, -331.5), (0, 127.5))
        ),
        (
            "y = QLinearMatMul(a, s, z, w, s, z, s, z)",
            {"a": u8([[90]])},
            {"w": u8([[2, 4]]), "s": 1.0, "z": u8(0)},
            [[180, 255]],
        ),
    ],
)
def test_known_values(text, feeds, constants, expected):
    outcome = outcome_of(
        model_of(text.replace(", ,", ', "",'), feeds, constants), feeds, fallback=False
    )
    (got,) = outcome.outputs
    assert_close(got, np.array(expected, got.dtype))

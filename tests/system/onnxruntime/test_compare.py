"""python -m ulna_onnxruntime compare."""

import re
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

import python_users
import runner
from python_users import assert_compares_the_encoder, save_model
from ulna_onnxruntime_compare import timing
from ulna_onnxruntime_compare.common import Refusal
from ulna_onnxruntime_compare.differences import difference
from ulna_onnxruntime_compare.input_files import read_inputs
from ulna_onnxruntime_compare.inputs import Inputs
from ulna_onnxruntime_compare.nodes import NOT_OFFERED, Report, Row, rows_of
from ulna_onnxruntime_compare.onnx_files import SavedNode, nodes_in

CPU = "CPUExecutionProvider"
IDS, MASK = np.arange(6).reshape(2, 3), np.full((2, 3, 1), 0.5, np.float32)


def compare(*arguments):
    folder = runner.provider_library(runner.NATIVE).parent
    return python_users.compare(sys.executable, *arguments, PYTHONPATH=str(folder))


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model.onnx")


def test_a_model_with_external_data(tmp_path):
    model = save_model(tmp_path / "model.onnx", save_as_external_data=True, location="weights")
    done = compare(model, "--dim", "tokens=100")
    assert_compares_the_encoder(done)
    assert re.search(r"^input_ids +int64 +\[1, 100\] +made up$", done.stdout, re.M)
    shares = list(map(float, re.findall(r"^ *([\d.]+)% ", done.stdout, re.M)))
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(100, abs=0.5)


def test_a_files_values_reach_the_model_and_the_rest_fits_them(model, tmp_path):
    np.savez(tmp_path / "inputs.npz", mask=MASK.astype(np.float64))
    text = compare(model, "--inputs", tmp_path / "inputs.npz").stdout
    assert re.search(r"^input_ids +int64 +\[2, 3\] +made up$", text, re.M)
    assert re.search(r"^y +\S+ +0.5$", text, re.M)


def test_token_ids_stay_within_a_small_vocabulary(tmp_path):
    text = "m (int64[1, n] ids) => (float[1, n] y) <float[3] t = {1, 2, 3}> { y = Gather(t, ids) }"
    done = compare(save_model(tmp_path / "model.onnx", text))
    assert re.search(r"^y +0 +2$", done.stdout, re.M), done.stderr


def test_a_models_names_cannot_steer_the_terminal(tmp_path):
    path = save_model(tmp_path / "model.onnx", "m (float[2] x) => (float[2] y) { y = Cos(x) }")
    model = onnx.load(path)
    model.graph.node[0].output[0] = model.graph.output[0].name = 'a\x1b[2J\nb"'
    model.graph.node[0].name = 'back\\slash "quoted"'
    onnx.save(model, path)
    done = compare(path)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r'^a \[2J b" +0 ', done.stdout, re.M)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{}/absent.onnx", "absent.onnx: No such file"),
        ("{}", "Is a directory"),
        ("{}/empty", "empty is empty"),
        ("{}/cut", "cannot open .*cut: Protobuf parsing failed"),
        ("{}/pointer", "Git LFS pointer"),
        ("{}/apart.onnx", "cannot open .*lost_weights"),
        ("{}/model.onnx --inputs {}/absent", "absent: No such file"),
        ("{}/model.onnx --inputs {}/cut", "neither a .npz nor a .npy"),
        ("{}/model.onnx --inputs {}", "holds no input_0.pb"),
        ("{}/model.onnx --inputs {}/misnamed.npz", "'ids', but .* are: input_ids, mask"),
        ("{}/model.onnx --inputs {}/fractions.npz", "'input_ids' is int64, which cannot hold"),
        ("{}/model.onnx --inputs {}/pickled.npz", "cannot read .*pickled.npz"),
        ("{}/model.onnx --dim length=3", "no dimension 'length'; .* are: batch, tokens"),
        ("{}/model.onnx --dim tokens=-1", "'tokens=-1' is not of the form"),
        ("{}/model.onnx --dim tokens=999999999999999", "more than this machine has"),
        ("{}/model.onnx --shape input_ids=3", r"'input_ids' is \['batch', 'tokens'\], not \[3\]"),
        ("{}/model.onnx --shape image=3", "no input 'image'"),
        ("{}/model.onnx --fill input_ids=256", "does not run, even without ulna.*idx=256"),
        ("{}/model.onnx --threads 0", "'0' is not a number from 1"),
        ("{}/model.onnx --seconds nan", "invalid seconds value"),
        ("{}/model.onnx --thread 1", "unrecognized arguments: --thread"),
        ("{}/model.onnx --claim some", "invalid choice"),
        ("{}/model.onnx --variant fastest", "ep.ulna.variant"),
    ],
)
def test_what_is_wrong_is_told_in_one_line(model, tmp_path, arguments, message):
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(model.read_bytes()[:5000])
    (tmp_path / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    save_model(tmp_path / "apart.onnx", save_as_external_data=True, location="lost_weights")
    (tmp_path / "lost_weights").unlink()
    np.savez(tmp_path / "misnamed.npz", ids=IDS)
    np.savez(tmp_path / "fractions.npz", input_ids=IDS / 2)
    np.savez(tmp_path / "pickled.npz", input_ids=np.array([{}]))
    done = compare(*(word.format(tmp_path) for word in arguments.split()))
    assert done.returncode in (1, 2)
    assert done.stdout == ""
    assert re.fullmatch(f"ulna_onnxruntime: .*{message}.*\n", done.stderr)


def save_tensors(folder, *tensors):
    (folder / "test_data_set_0").mkdir()
    for number, tensor in enumerate(tensors):
        onnx.save_tensor(tensor, folder / f"test_data_set_0/input_{number}.pb")
    return folder


def save_arrays(folder, *arrays, **named):
    np.savez_compressed(folder / "inputs.npz", *arrays, **named)
    return folder / "inputs.npz"


as_tensor = onnx.numpy_helper.from_array


@pytest.mark.parametrize(
    "save",
    [
        lambda to: save_arrays(to, mask=MASK, input_ids=IDS),
        lambda to: save_arrays(to, IDS, MASK),
        lambda to: save_arrays(to, np.asfortranarray(IDS), MASK.astype(">f4")),
        lambda to: save_tensors(to, as_tensor(IDS), as_tensor(MASK)),
        lambda to: save_tensors(to, as_tensor(MASK, "mask"), as_tensor(IDS, "input_ids")),
        lambda to: save_tensors(
            to,
            onnx.helper.make_tensor("", onnx.TensorProto.INT64, (2, 3), IDS.flat),
            as_tensor(MASK),
        ),
    ],
)
def test_each_way_to_save_inputs_gives_the_same(tmp_path, save):
    feeds = read_inputs(save(tmp_path), ["input_ids", "mask"])
    np.testing.assert_array_equal(feeds["input_ids"], IDS, strict=True)
    np.testing.assert_array_equal(feeds["mask"], MASK, strict=True)


def made_up(declared, **dims):
    inputs = [
        SimpleNamespace(name=name, type=f"tensor({kind})", shape=shape)
        for name, (kind, shape) in declared.items()
    ]
    return Inputs(inputs, {}, dims, {}, {}).feeds(100)


@pytest.mark.parametrize("kind", ["seq(tensor(float))", "map(int64,tensor(float))"])
def test_an_input_that_is_no_array_is_refused(kind):
    with pytest.raises(Refusal, match="NumPy cannot hold input 'x'"):
        Inputs([SimpleNamespace(name="x", type=kind, shape=[])], {}, {}, {}, {})


@pytest.mark.parametrize("total", ["total", "past + 1", "past + sequence", "s31", None])
@pytest.mark.parametrize(
    ("dims", "past", "new"), [({}, 128, 1), ({"past": 5, "sequence": 3}, 5, 3)]
)
def test_a_decoders_lengths_agree(total, dims, past, new):
    declared = {
        "input_ids": ("int64", ["batch", "sequence"]),
        "attention_mask": ("int64", ["batch", total]),
        "position_ids": ("int64", ["batch", "sequence"]),
        "past_key_values.0.key": ("float16", ["batch", 3, "past", "kv_cache_dim"]),
    }
    feeds = made_up(declared, **dims)
    assert feeds["input_ids"].shape == (1, new)
    assert feeds["attention_mask"].tolist() == [[1] * (past + new)]
    assert feeds["position_ids"].tolist() == [list(range(past, past + new))]
    assert feeds["past_key_values.0.key"].shape == (1, 3, past, 64)


@pytest.mark.parametrize("name", ["token_mask", "cache_mask"])
def test_a_mask_is_neither_the_tokens_nor_the_cache_whatever_its_name(name):
    declared = {
        name: ("int64", ["batch", 1, "total"]),
        "input_ids": ("int64", ["batch", "sequence"]),
        "past_key": ("float", ["batch", 3, "past", 8]),
    }
    assert made_up(declared)[name].shape == (1, 1, 129)


@pytest.mark.parametrize(
    ("name", "declared", "shape"),
    [
        ("pixel_values", ["batch_size", "num_channels", "height", "width"], (1, 3, 224, 224)),
        ("x", [None, None, None, 3], (1, 224, 224, 3)),
        ("input_features", ["batch_size", "feature_size", "length"], (1, 80, 3000)),
        ("input_values", ["batch_size", "sequence_length"], (1, 16000)),
        ("x", ["n", "m", "2*m + 1"], (1, 128, 257)),
        ("x", [], ()),
    ],
)
def test_open_extents(name, declared, shape):
    assert made_up({name: ("float", declared)})[name].shape == shape


@pytest.mark.parametrize(
    ("alone", "with_ulna", "expected"),
    [
        ([1, -4], [1.5, -4], (0.5, 4)),
        ([np.nan, np.inf, 2], [np.nan, np.inf, 2], (0, 2)),
        ([1, 2], [np.nan, 2], (np.inf, 2)),
        ([np.inf], [-np.inf], (np.inf, 0)),
        ([1], [[1]], (np.inf, 1)),
        (np.uint8([1]), np.uint8([3]), (2, 1)),
        (3.0, 3.25, (0.25, 3)),
        ([], [], (0, 0)),
    ],
)
def test_differences(alone, with_ulna, expected):
    assert difference(np.asarray(alone), np.asarray(with_ulna)) == expected


def test_a_drifting_load_and_stalls_do_not_move_the_speed_up(monkeypatch):
    clock = SimpleNamespace(now=0.0, runs=0)

    def run(seconds):
        clock.runs += 1
        clock.now += seconds * (1 + clock.now / 20) + (clock.runs % 11 == 0)

    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock.now)
    result = timing.time_both(lambda: run(0.06), lambda: run(0.03), 20)
    assert result.speed_up == pytest.approx(2, rel=0.01)
    assert result.interval == pytest.approx((2, 2), rel=0.01)


@pytest.mark.parametrize(
    ("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_interval_is_the_sign_tests(count, ranks):
    assert timing.median_interval(list(range(count, 0, -1))) == ranks


def profile_of(*nodes):
    """Two runs of nodes, each a provider, a type, a start and a duration."""
    events = [
        {"cat": "Node", "name": f"n{number}_kernel_time", "ts": start, "dur": duration}
        | {"args": {"provider": provider, "op_name": kind, "node_index": str(number)}}
        for number, (provider, kind, start, duration) in enumerate(nodes)
    ]
    return [*events, {"cat": "Session", "name": "model_run"}] * 2


def test_without_the_saved_model_each_node_goes_by_its_type():
    report = Report(
        "declined\tConv\tc\tan earlier reason\ndeclined\tConv\tc\tno gain\n"
        "declined\tIf\ti\tlacking\ndeclined\tMatMul\tm\tnot yet\nclaimed\tMatMul\tm\tMatMul\n"
        "ran\tMatMul\tm\tulna_linear\tneon\nran\tSoftmax\tn\tulna_softmax\tneon\n"
    )
    profile = profile_of(
        ("ulna", "Softmax", 0, 10),
        ("ulna", "MatMul", 10, 50),
        (CPU, "FusedConv", 61, 30),
        (CPU, "ReorderOutput", 91, 4),
        (CPU, "If", 60, 36),
    )
    assert rows_of(profile, report, []) == [
        Row(True, "MatMul", 1, 50e-6, "ulna_linear"),
        Row(False, "FusedConv", 1, 30e-6, "as Conv: no gain"),
        Row(True, "Softmax", 1, 10e-6, "ulna_softmax"),
        Row(False, "ReorderOutput", 1, 4e-6, NOT_OFFERED),
        Row(False, "If", 1, 2e-6, "lacking"),
    ]


@pytest.mark.parametrize("are_named", [True, False])
def test_a_step_of_single_nodes_has_its_time_in_the_last(are_named):
    report = Report(
        "claimed\tMatMul+bias\tv2\tMatMul Add\nclaimed\tnorm\tv4\tAdd Mul Shape\n"
        "ran\tMatMul+bias\tv2\tulna_linear\tneon\tfma\nran\tnorm\tv4\tulna_layer_norm\tneon\n"
        "claimed\tTranspose\tv6\tTranspose\ndeclined\tAdd\tv0\tno gain\n"
    )
    kinds = "Add", "MatMul", "Add", "Add", "Mul", "Shape", "Transpose"
    times = 20, 1, 90, 5, 4, 1, 2
    events = [("ulna" if i else CPU, kinds[i], 100 * i, time) for i, time in enumerate(times)]
    saved = [SavedNode(kind, f"n{i}" * are_named, f"v{i}") for i, kind in enumerate(kinds)]
    rows = rows_of(profile_of(*events), report, saved[::-1] if are_named else saved)
    assert [(row.kind, round(row.seconds * 1e6), row.note) for row in rows] == [
        ("MatMul+bias", 91, "ulna_linear (fma)"),
        ("Add", 20, "no gain"),
        ("norm", 9, "ulna_layer_norm"),
        ("Transpose", 3, ""),
    ]
    assert list(report.variants) == ["neon"]


def test_a_models_nodes_with_those_of_its_subgraphs(tmp_path):
    text = """m (bool c, float x) => (float y) { [choice] y = If(c) <
        then_branch = t () => (float a) { a = Cos(x) },
        else_branch = e () => (float b) { [inner] b = Sin(x) }> }"""
    nodes = nodes_in(save_model(tmp_path / "model.onnx", text).read_bytes())
    assert list(nodes) == [("Cos", "", "a"), ("Sin", "inner", "b"), ("If", "choice", "y")]


def test_only_the_commonest_reasons_are_shown():
    report = Report("".join(f"declined\tAdd\t{i}\t{why}\n" for i, why in enumerate("abbbccd")))
    assert report.reasons("Add") == "b; c; ..."

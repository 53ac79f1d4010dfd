"""session_options(), and the ways in which ONNX Runtime's Python would drop the provider."""

import contextlib
import warnings

import numpy as np
import pytest

import onnxruntime
from python_users import save_model
from sessions import with_ulna

CPU = "CPUExecutionProvider"
FEEDS = {"input_ids": np.arange(128).reshape(1, 128), "mask": np.ones((1, 128, 1), np.float32)}

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model(tmp_path):
    return save_model(tmp_path / "model.onnx")


def entry(options, name):
    return options.get_session_config_entry(f"ep.ulna.{name}")


@contextlib.contextmanager
def warning_of_the_drop():
    with pytest.warns(UserWarning) as seen:  # the runtime adds its own
        yield
    assert any("ulna is NOT in this session" in str(warning.message) for warning in seen)


def assert_ulna_runs(session, report):
    report.write_text("")
    session.run(None, FEEDS)
    assert "ulna_layer_norm" in report.read_text()


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("exclude", ["Gather", "Softmax"], "Gather,Softmax"),
        ("exclude", "Gather", "Gather"),
        ("exclude", "Gather, Softmax,", "Gather,Softmax"),
        ("sum_in_f16", True, "1"),
        ("sum_in_f16", False, "0"),
        ("sum_in_f16", "0", "0"),
        ("claim", "all", "all"),
    ],
)
def test_a_keyword_becomes_its_entry(name, value, text):
    assert entry(with_ulna(**{name: value}), name) == text


@pytest.mark.parametrize(
    "providers",
    [
        {"providers": [CPU]},
        {"providers": (CPU,), "provider_options": [{}]},
        {"providers": [(CPU, {})]},
        {"providers": ["AzureExecutionProvider", CPU]},
        {"providers": ["ulna", CPU]},
    ],
)
def test_providers_do_not_undo_the_options(model, tmp_path, providers):
    report = tmp_path / "report"
    session = onnxruntime.InferenceSession(
        model, sess_options=with_ulna(report=report), **providers
    )
    assert_ulna_runs(session, report)
    session.set_providers(**providers)
    assert_ulna_runs(session, report)


def test_a_provider_that_the_runtime_lacks_is_named(model, tmp_path):
    report = tmp_path / "report"
    with pytest.warns(UserWarning, match="lacks CUDAExecutionProvider"):
        session = onnxruntime.InferenceSession(
            model, with_ulna(report=report), ["CUDAExecutionProvider", CPU]
        )
    assert_ulna_runs(session, report)


def test_a_provider_that_is_there_wins_with_a_warning(model, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with warning_of_the_drop():
        onnxruntime.InferenceSession(model, with_ulna(), ["CUDAExecutionProvider", CPU])


@pytest.mark.parametrize(
    "arguments",
    [
        lambda settings: {"providers": [("ulna", settings)]},
        lambda settings: {"providers": ["ulna", CPU], "provider_options": [settings, {}]},
    ],
)
def test_settings_in_providers_apply(model, tmp_path, arguments):
    first, second = tmp_path / "first.tsv", tmp_path / "second.tsv"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Specified")  # the runtime's own
        given = arguments({"report": str(first)})
        assert_ulna_runs(onnxruntime.InferenceSession(model, with_ulna(), **given), first)
        session = onnxruntime.InferenceSession(model, with_ulna())
        session.set_providers(**arguments({"report": str(second)}))
        assert_ulna_runs(session, second)


def test_other_sessions_stay_as_they_were(model):
    with_ulna()
    for options in (None, onnxruntime.SessionOptions()):
        session = onnxruntime.InferenceSession(model, options, [CPU])
        session.set_providers([CPU])
        assert session.get_providers() == [CPU]


def fail_in_the_provider(session, monkeypatch):
    def run(*_):
        monkeypatch.undo()
        raise onnxruntime.capi._pybind_state.EPFail("made to fail")

    monkeypatch.setattr(onnxruntime.capi._pybind_state.InferenceSession, "run", run)
    return session.run(None, FEEDS)


def test_without_the_fallback_an_error_keeps_the_provider(model, monkeypatch):
    session = onnxruntime.InferenceSession(model, with_ulna(), enable_fallback=False)
    with pytest.raises(Exception, match="made to fail"):
        fail_in_the_provider(session, monkeypatch)
    assert "ulna" in session.get_providers()


def test_the_runtimes_fallback_still_works_and_warns(model, monkeypatch):
    session = onnxruntime.InferenceSession(model, with_ulna())
    with warning_of_the_drop():
        assert fail_in_the_provider(session, monkeypatch)[0].shape == (1, 128, 256)


def test_a_second_call_changes_only_what_it_gives(model, tmp_path):
    report = tmp_path / "report"
    options = with_ulna(report=tmp_path / "first")
    assert with_ulna(with_ulna(options, report=report)) is options
    assert_ulna_runs(onnxruntime.InferenceSession(model, options), report)
    assert not (tmp_path / "first").exists()


def test_a_sessions_options_serve_another(model, tmp_path):
    report = tmp_path / "report"
    first = onnxruntime.InferenceSession(model, with_ulna(report=report))
    assert_ulna_runs(onnxruntime.InferenceSession(model, first.get_session_options()), report)


def test_threads_may_be_set_after_the_call(model):
    options = with_ulna()
    for threads in (3, 1):
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options)
        assert entry(session.get_session_options(), "threads") == str(threads)


def test_the_users_own_count_of_threads_stays(model):
    options = with_ulna()
    options.add_session_config_entry("ep.ulna.threads", "1")
    for threads in (3, 2):
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options)
        assert entry(session.get_session_options(), "threads") == "1"

"""Adds ulna's execution provider to an ONNX Runtime session.

session = onnxruntime.InferenceSession("model.onnx", ulna_onnxruntime.session_options())

`python -m ulna_onnxruntime compare model.onnx` shows what it does for a model.
"""

import functools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnxruntime

NAME = "ulna"
LIBRARY = Path(__file__).resolve().with_name("libulna_onnxruntime.so")

# Session entries of this module's own: that it has added the provider, and which threads it set.
_MARK, _OUR_THREADS = "ulna_onnxruntime.added", "ulna_onnxruntime.threads"
_THREADS = f"ep.{NAME}.threads"
# Naming these asks for nothing that our options lack. Azure's provider computes no node.
_IMPLIED = {NAME, "CPUExecutionProvider", "AzureExecutionProvider"}


def session_options(
    options: onnxruntime.SessionOptions | None = None,
    *,
    report: str | Path | None = None,
    variant: str | None = None,
    exclude: str | Iterable[str] | None = None,
    sum_in_f16: bool | None = None,
    claim: str | None = None,
    library: str | Path = LIBRARY,
) -> onnxruntime.SessionOptions:
    """Return `options`, or new ones, with the provider added.

    `report` is a file, to which lines are added that tell what was claimed, declined and run.
    `variant` forces one, such as "neon". `exclude` names op types to leave to the CPU provider.
    `sum_in_f16` lets fp16 products, convolutions and attention sum in fp16. `claim` is "faster",
    or "all" to take nodes even where that does not pay.

    A later call on the same options changes the settings that it gives, and keeps the others.
    Only the first call loads `library`.
    """
    if exclude is not None and not isinstance(exclude, str):
        exclude = ",".join(exclude)
    settings = {
        "report": report or None,
        "variant": variant or None,
        "exclude": exclude and ",".join(exclude.replace(",", " ").split()),
        "sum_in_f16": None if sum_in_f16 is None else int(sum_in_f16),
        "claim": claim,
    }
    if not _devices():
        path = Path(library).resolve(strict=True)
        onnxruntime.register_execution_provider_library(NAME, str(path))
    _keep_the_provider_in_sessions()
    options = options or onnxruntime.SessionOptions()
    for name, value in settings.items():
        if value is not None:
            _set_entry(options, f"ep.{NAME}.{name}", value)
    _add_provider(options)
    return options


def _devices() -> list[onnxruntime.OrtEpDevice]:
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == NAME]


def _entry(options: onnxruntime.SessionOptions, key: str) -> str:
    try:
        return str(options.get_session_config_entry(key))
    except RuntimeError:
        return ""


def _set_entry(options: onnxruntime.SessionOptions, key: str, value: object) -> None:
    if str(value) != _entry(options, key):  # the runtime warns of each entry that is set again
        options.add_session_config_entry(key, str(value))


def _is_ours(options: object) -> bool:
    return isinstance(options, onnxruntime.SessionOptions) and bool(_entry(options, _MARK))


def _add_provider(options: onnxruntime.SessionOptions) -> None:
    """Add it once, and tell it the count of threads, which a plugin cannot read for itself."""
    # The options that a session gives back have the entries, but no provider.
    if not _is_ours(options) or not options.has_providers():
        options.add_provider_for_devices(_devices(), {})
    _set_entry(options, _MARK, 1)
    threads, told = options.intra_op_num_threads, _entry(options, _THREADS)
    if (threads or told) and told == _entry(options, _OUR_THREADS):  # else the entry is the user's
        for key in (_THREADS, _OUR_THREADS):
            _set_entry(options, key, threads or os.cpu_count() or 1)


def _is_implied(providers: Any, provider_options: Any) -> bool:
    """Whether `providers` would end at the CPU, and so would do nothing but undo our options."""
    if providers is None:
        return True
    if not isinstance(providers, list | tuple):
        return False  # for the runtime to refuse
    pairs = [item if isinstance(item, tuple) else (item, {}) for item in providers]
    pairs += zip([pair[0] for pair in pairs], provider_options or (), strict=False)
    if any(pair[0] == NAME and any(pair[1:]) for pair in pairs):
        return False  # the runtime adds ulna by its name, with those settings
    others = {pair[0] for pair in pairs} - _IMPLIED
    if others & set(onnxruntime.get_available_providers()):
        return False
    if others:
        absent = ", ".join(sorted(map(str, others)))
        warnings.warn(f"this ONNX Runtime lacks {absent}; using ulna and the CPU", stacklevel=3)
    return True


def _warn_if_dropped(session: onnxruntime.InferenceSession) -> None:
    if NAME not in session.get_providers():
        used = ", ".join(session.get_providers())
        warnings.warn(f"ulna is NOT in this session, which uses only {used}", stacklevel=3)


@functools.cache
def _keep_the_provider_in_sessions() -> None:
    """Wrap two methods of InferenceSession. They change only for sessions with our options.

    The runtime ignores the providers in a session's options if it is given `providers` too, as it
    is by most programs. After some errors it also starts again with the CPU alone: that warns.
    """
    kind = onnxruntime.InferenceSession
    plain_init, plain_set_providers = kind.__init__, kind.set_providers

    @functools.wraps(plain_init)
    def init(
        self: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **keywords: Any,
    ) -> None:
        is_ours = _is_ours(sess_options)
        if is_ours:
            _add_provider(sess_options)
            if _is_implied(providers, provider_options):
                providers = provider_options = None
        plain_init(self, path_or_bytes, sess_options, providers, provider_options, **keywords)
        if is_ours:
            _warn_if_dropped(self)

    @functools.wraps(plain_set_providers)
    def set_providers(self: Any, providers: Any = None, provider_options: Any = None) -> None:
        is_ours = _is_ours(self.get_session_options())
        is_fallback = providers is getattr(self, "_fallback_providers", ())
        if is_ours and not is_fallback and _is_implied(providers, provider_options):
            providers = provider_options = None
        plain_set_providers(self, providers, provider_options)
        if is_ours:
            _warn_if_dropped(self)

    kind.__init__, kind.set_providers = init, set_providers


if __name__ == "__main__":
    from ulna_onnxruntime_compare.command import main

    raise SystemExit(main())

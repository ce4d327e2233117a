"""Ties the native side to this interpreter: its streams, warnings and exceptions, its forks and its exit."""

import atexit
import os
import sys
import threading
import warnings
import weakref
from pathlib import Path

from . import _core, _errors

_PACKAGE = Path(__file__).parent
# In the order of C++'s ErrorKind.
_ERRORS = (
    _errors.ArgumentError,
    _errors.ModelError,
    _errors.InputError,
    _errors.OutputError,
    _errors.UnavailableError,
    _errors.LimitError,
    _errors.Error,
    _errors.InternalError,
)
_LINE, _NOTICE, _ERROR = range(3)  # Console::Level.

open_calls: weakref.WeakSet[_core.Call] = weakref.WeakSet()


def warn(text: str) -> None:
    """On behalf of the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and Path(frame.f_code.co_filename).parent == _PACKAGE:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, _errors.TercelWarning, stacklevel=level)


def flush_output() -> None:
    """What `print` holds back would otherwise come after what goes to stderr, or straight to stdout's descriptor."""
    if sys.stdout is not None:
        sys.stdout.flush()


def _report(level: int, text: str) -> None:
    flush_output()
    if level == _ERROR:
        warn(text)
    else:
        print(text, file=sys.stdout if level == _LINE else sys.stderr, flush=True)


def _make_error(kind: int, message: str, is_missing: bool) -> _errors.Error:
    return (_errors.MissingFileError if is_missing else _ERRORS[kind])(message)


def _before_exit() -> None:
    _core.prepare_for_exit()
    for call in list(open_calls):
        call.close()


def _show_the_runtimes() -> None:
    """Through the environment, since the command and a benchmark's processes need them too."""
    own = [str(_PACKAGE.parent), *(folder for folder in sys.path if Path(folder).name.endswith("-packages"))]
    given = os.environ.get("TERCEL_RUNTIME_PATH", "").split(os.pathsep)
    os.environ["TERCEL_RUNTIME_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, own + given)))


def connect() -> None:
    _show_the_runtimes()
    _core.connect(_report, _make_error, threading.main_thread().ident or 0)
    atexit.register(_before_exit)
    os.register_at_fork(after_in_child=_core.recover_from_fork)

"""What the Python tests share: the build, running a program under the shim, and its traces."""

import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from support import schemas
from support.trace import Trace, load_traces

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GEMMSCOPE_TEST_BUILD", SOURCE / "build"))
SHIM = BUILD / "libgemmscope.so"
GEMMSCOPE = BUILD / "gemmscope"
PROGRAMS = BUILD / "tests/shim/programs"  # on_host and on_gpu call the mocks
TOOLKIT = Path(os.environ.get("GEMMSCOPE_TEST_TOOLKIT", "/usr/local/cuda/lib64"))
SANITIZE = os.environ.get("GEMMSCOPE_TEST_SANITIZE", "")
SANITIZER_RUNTIME = os.environ.get("GEMMSCOPE_TEST_SANITIZER_RUNTIME", "")


def listed_paths(variable):
    return [Path(part) for part in os.environ.get(variable, "").split(":") if part]


EMULATOR = listed_paths("GEMMSCOPE_TEST_EMULATOR")  # its words, in a cross build
INCLUDE = listed_paths("GEMMSCOPE_TEST_INCLUDE") or [TOOLKIT.parent / "include"]


def real_cublas():
    """The folder of each real cuBLAS by major version: the toolkit's and GEMMSCOPE_TEST_CUBLAS."""
    return {
        int(library.suffix[1:]): folder
        for folder in [*listed_paths("GEMMSCOPE_TEST_CUBLAS"), TOOLKIT]
        for library in folder.glob("libcublas.so.[0-9][0-9]")
    }


def newest_cublas():
    """The folder of the newest release that our tables know, which the toolkit's may not be."""
    return next(iter(listed_paths("GEMMSCOPE_TEST_NEWEST_CUBLAS")), None)


def preload(*libraries):
    """A value for LD_PRELOAD, with the sanitizer first."""
    return ":".join(str(library) for library in (SANITIZER_RUNTIME, *libraries) if library)


def environment(**changes):
    """Ours without the user's recording options, then the changes; None removes a variable."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GEMMSCOPE_") or name.startswith("GEMMSCOPE_TEST_")
    }
    return {name: str(value) for name, value in (kept | changes).items() if value is not None}


def is_for_aarch64(program):
    return program.is_file() and program.read_bytes()[18:20] == b"\xb7\0"  # ELF's e_machine


def emulated(command, env):
    """A cross build's program runs under QEMU, whose own loader must not see its variables."""
    if not (EMULATOR and is_for_aarch64(Path(command[0]))):
        return command, env
    loader = {name: value for name, value in env.items() if name.startswith("LD_")}
    settings = [word for name, value in loader.items() for word in ("-E", f"{name}={value}")]
    return [*EMULATOR, *settings, *command], {name: env[name] for name in env.keys() - loader}


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str
    out: Path

    @cached_property
    def traces(self) -> list[Trace]:
        return load_traces(self.out)

    @property
    def trace(self) -> Trace:
        assert len(self.traces) == 1, f"{len(self.traces)} traces; stderr: {self.stderr}"
        return self.traces[0]

    def check_loaded_traces(self):
        for trace in vars(self).get("traces", ()):
            schemas.check_trace(trace)


class TestCase(unittest.TestCase):
    maxDiff = None

    def folder(self) -> Path:
        """A new, empty folder that lasts as long as the test."""
        folder = tempfile.TemporaryDirectory(prefix="gemmscope-test-")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def execute(self, *command, env=None, status=0, timeout=120, **options) -> Run:
        """Runs a command, by default in a new folder. A status of None accepts any."""
        cwd = options.pop("cwd", None) or self.folder()
        command, env = emulated(command, environment(**(env or {})))
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd,
            env=env,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **options,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-6000:])
        out = Path(cwd, env.get("GEMMSCOPE_OUT", "gemmscope-traces"))
        run = Run(done.returncode, done.stdout, done.stderr, out)
        self.addCleanup(run.check_loaded_traces)
        return run

    def traced(self, *command, env=None, **options) -> Run:
        """As execute, with the shim preloaded."""
        return self.execute(*command, env={"LD_PRELOAD": preload(SHIM)} | (env or {}), **options)

    def python(self, *words, python=sys.executable, env=None, **options):
        """Python does not free all that it allocates."""
        env = {"LSAN_OPTIONS": "detect_leaks=0"} | (env or {})
        return self.traced(python, *words, env=env, **options)

    def assertHas(self, record, expected):
        """The record has these keys and values, at any depth, and perhaps others."""
        self.assertEqual(_restricted(record, expected), expected)


def _restricted(value, model):
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: _restricted(value[key], model[key]) for key in model if key in value}
    return value

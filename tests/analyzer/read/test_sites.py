"""Call sites in words."""

import os
import shutil
import socket
import time
import unittest

from support.constructed import REFUSED, Constructed, ReportCase, gemm

BUILD_ID = "00112233445566778899aabbccddeeff"

# It prints the addresses of two calls, as the shim would record them.
PROGRAM = """#include <stdio.h>
extern char __executable_start;
__attribute__((noipa)) void gemm(void) {
    printf("%td\\n", (char *)__builtin_return_address(0) - &__executable_start - 1);
}
static inline __attribute__((always_inline)) void wrapper(void) { gemm(); }
int main(void) {
    wrapper();
    wrapper();
}
"""


def python_frame(file, line, function, user=False):
    return {"file": file, "line": line, "function": function} | ({"user": True} if user else {})


class SiteCase(ReportCase):
    def words(self, header=None, **site):
        trace = Constructed(**header or {})
        trace.series(gemm(), site=site, calls=1)
        return self.report_json(trace)["problems"][0]["sites"][0]["text"]


@unittest.skipUnless(shutil.which("addr2line"), "needs addr2line")
class Native(SiteCase):
    def setUp(self):
        folder = self.folder()
        self.program = folder / "my app"
        (folder / "quant.c").write_text(PROGRAM)
        flags = ["-g", "-O1", "-fPIE", "-pie", f"-Wl,--build-id=0x{BUILD_ID}"]
        compiler = os.environ.get("GEMMSCOPE_TEST_CC", "cc")
        self.execute(compiler, *flags, folder / "quant.c", "-o", self.program)
        self.addresses = [int(word) for word in self.execute(self.program).stdout.split()]

    def frames(self, call, build_id=BUILD_ID):
        return [
            {"module": "/opt/venv/site-packages/torch/lib/libtorch_cuda.so", "address": 16},
            {"module": str(self.program), "build_id": build_id, "address": self.addresses[call]},
            {"module": "/usr/lib/libc.so.6", "address": 32},
            {"module": str(self.program), "build_id": build_id, "address": 48},
        ]

    def test_of_two_callers_of_a_wrapper_only_the_one_at_fault_is_named(self):
        trace = Constructed()
        trace.series(gemm(), site={"native": self.frames(0)}, calls=5)
        trace.series(gemm(), site={"native": self.frames(1)}, status=REFUSED, calls=1)
        report = self.report_json(trace)
        self.assertEqual(len(report["problems"][0]["sites"]), 2)
        (site,) = self.finding(report, kind="failed")["sites"]
        self.assertHas(site, {"text": "quant.c:6 in wrapper, from quant.c:9 in main", "line": 6})
        self.assertIn(f"at {site['text']}", self.report_words(trace))

    def test_another_build_or_a_missing_file_gives_module_and_address(self):
        expected = f"my app+{self.addresses[0]:#x}"
        self.assertEqual(self.words(native=self.frames(0, build_id="ff" * 16)), expected)
        self.program.unlink()
        self.assertEqual(self.words(native=self.frames(0)), expected)

    def test_with_no_build_id_the_file_must_be_unchanged_since_a_run_here(self):
        frames, bare = self.frames(0, build_id=""), f"my app+{self.addresses[0]:#x}"
        here = {"host": socket.gethostname(), "started_ns": time.time_ns()}
        self.assertIn("quant.c:6 in wrapper", self.words(here, native=frames))
        self.assertEqual(self.words(here | {"host": "elsewhere"}, native=frames), bare)
        self.assertEqual(self.words(here | {"started_ns": 10**18}, native=frames), bare)

    def test_one_run_of_addr2line_serves_a_module(self):
        tools = self.folder()
        (tools / "addr2line").write_text(f"#!/bin/sh\necho run >>{tools}/log\n")
        (tools / "addr2line").chmod(0o755)
        trace = Constructed()
        for call in (0, 1):
            trace.series(gemm(), site={"native": self.frames(call)}, calls=1)
        self.report(trace, trace, env={"PATH": tools})
        self.assertEqual((tools / "log").read_text(), "run\n")


class Python(SiteCase):
    linear = python_frame("/v/site-packages/torch/nn/modules/linear.py", 125, "forward")
    layer = python_frame("/v/site-packages/transformers/modeling_gpt2.py", 310, "forward")
    step = python_frame("/home/me/train.py", 42, "step", user=True)
    script = python_frame("/home/me/train.py", 80, "<module>", user=True)
    torch = {"module": "/v/site-packages/torch/lib/libtorch_cuda.so", "address": 255}

    def test_the_users_line_comes_first_then_the_library_line_that_tells_most(self):
        for frames, expected in [
            ([self.step, self.script], "train.py:42 in step, from train.py:80"),
            ([self.linear, self.script], "train.py:80, via linear.py:125 in forward"),
            (
                [self.linear, self.layer, self.linear, self.script],
                "train.py:80, via modeling_gpt2.py:310 in forward",
            ),
            ([self.linear, self.layer], "modeling_gpt2.py:310 in forward"),
            ([], "libtorch_cuda.so+0xff"),
        ]:
            self.assertEqual(self.words(python=frames, native=[self.torch]), expected)

    def test_a_thread_of_autograd_is_named_for_what_it_does(self):
        def words(*outer):
            frames = [{"module": f"/v/site-packages/{name}", "address": 1} for name in outer]
            return self.words(native=[self.torch, *frames])

        start = ("libstdc++.so.6", "libc.so.6", "libc.so.6")
        backward = "PyTorch's backward pass"
        self.assertEqual(words("libtorch_cpu.so", "libtorch_python.so", *start), backward)
        self.assertEqual(words("libtorch_python.so", "libtorch.so", "libpthread.so.0"), backward)
        for other in [
            ("libtorch_cpu.so", "libc10.so", *start),
            ("libtorch_python.so", "python3.15", "libc.so.6"),
            ("libtorch_python.so",),
        ]:
            self.assertEqual(words(*other), "libtorch_cuda.so+0xff")

"""The shim never waits for a kernel that waits for the host."""

from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, summary


class Waiting(GpuTestCase):
    def check(self, scenario):
        runs = self.in_every_timing(PROGRAMS / "waiting", scenario)
        bare = runs["bare"].result()
        if "blocked" in bare.stdout:
            self.skipTest("cuBLAS itself waits for the GPU here")
        for timing in TIMINGS:
            with self.subTest(timing):
                run = runs[timing].result()
                self.assertIn("free", run.stdout, summary(run))
                self.assertSameOutput(bare, run)
                self.assertGreater(run.trace.calls(api="cublasGemmEx"), 0)

    def test_before_a_second_handle(self):
        self.check("before-second-handle")

    def test_before_the_shim_sees_a_call(self):
        self.check("before-first-sight")

    def test_before_the_first_call(self):
        self.check("before-first-call")

    def test_between_products(self):
        self.check("between-products")

    def test_between_graph_launches(self):
        self.check("between-graph-launches")

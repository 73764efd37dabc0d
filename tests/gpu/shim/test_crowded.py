"""Programs that leave a tool little room run as they do without it. They need the GPU alone."""

from gpu.on_gpu import PROGRAMS, TIMINGS, GpuTestCase, good_and_refused, summary, times, total

CROWDED = PROGRAMS / "crowded"
VERIFY = {"GEMMSCOPE_VERIFY": "on"}
MODES = {"default": {}, "all": TIMINGS["all"][0], "verify": VERIFY}


class Crowded(GpuTestCase):
    def check(self, scenario, modes=MODES, env=None):
        """One run after another, since a kernel that waits would count the others' time slices."""
        bare = self.execute(CROWDED, scenario, env=env)
        self.assertNotIn("blocked", bare.stdout)
        runs = {}
        for mode in modes:
            with self.subTest(mode):
                runs[mode] = run = self.traced(CROWDED, scenario, env=MODES[mode] | (env or {}))
                self.assertEqual(run.stdout, bare.stdout, summary(run))
        return runs

    def test_a_graph_is_uploaded_between_launches(self):
        self.check("uploads")

    def test_a_kernel_waits_for_a_later_launch(self):
        run = self.check("one-waits")["default"]
        self.assertEqual(run.trace.notices(), [])
        self.assertTrue(times(run.trace.products), summary(run))

    def test_the_same_with_one_hardware_queue(self):
        self.check("one-waits", ["default"], {"CUDA_DEVICE_MAX_CONNECTIONS": 1})

    def test_kernels_wait_on_many_streams(self):
        self.check("many-wait", ["default"])

    def test_a_kernel_waits_when_the_shim_first_sees_the_gpu(self):
        self.check("waits-at-first-sight", ["default"])

    def test_no_memory_is_free(self):
        run = self.check("fills-the-memory")["default"]
        self.assertEqual(run.trace.notices(), [])
        self.assertTrue(all(series.times() for series in run.trace.products), summary(run))

    def test_nothing_is_queued_beside_the_calls_that_the_program_times(self):
        run = self.check("times-itself", ["verify"])["verify"]
        series = run.trace.find(m=256)
        calls = sorted(line["call"] for one in series for line in one.lines["call"])
        timed = {line["call"] for one in series for line in one.lines["gpu_time"]}
        self.assertEqual(len(calls), 23)
        self.assertEqual(timed & set(calls[1:-1]), set())
        self.assertEqual(total(series, "checked_whole"), 2, summary(run))

    def test_however_kernels_are_loaded_and_launched(self):
        for env, histogram in (
            ({"CUDA_LAUNCH_BLOCKING": 1}, "event_ns"),
            ({"CUDA_MODULE_LOADING": "LAZY"}, "kernel_ns"),
            ({"CUDA_MODULE_LOADING": "EAGER"}, "kernel_ns"),
        ):
            with self.subTest(env):
                bare, run = self.bare_and_traced(PROGRAMS / "plain", "few", env=env)
                self.assertSameOutput(bare, run)
                self.assertTrue(good_and_refused(run)[0].times(histogram), summary(run))

    def test_compute_sanitizer_finds_no_error_of_ours(self):
        command = self.need_program("compute-sanitizer"), PROGRAMS / "plain", "mixed"
        run = self.traced(*command)
        self.assertIn("ERROR SUMMARY: 0 errors", run.stdout)
        self.assertEqual(run.trace.calls(), 100, summary(run))

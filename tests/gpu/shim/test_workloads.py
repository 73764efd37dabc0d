"""Real programs give the same output under the shim, and we count what cuBLAS's own logs do."""

import json
import sys
from collections import defaultdict

import cublas_log
from gpu.on_gpu import PROGRAMS, SOURCES, GpuTestCase, digests, summary, times, together, total
from gpu.workloads import WORKLOADS
from support import GEMMSCOPE

STEPS = 4


def launching(run):
    """The series, less the queries of the heuristics."""
    return [s for s in run.trace.products if s.problem["api"] != "cublasLtMatmulAlgoGetHeuristic"]


class Workloads(GpuTestCase):
    def start(self, run, command, env=None):
        # A shared cache would let one run skip what another compiles.
        caches = {name: self.folder() for name in ("TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR")}
        return run(*command, env=caches | (env or {}), timeout=170)

    def check(self, *command, descriptors=False, graphs_alone=False):
        jobs = {
            "bare": lambda: self.start(self.execute, command),
            "traced": lambda: self.start(self.traced, command),
            # Two runs may differ in their calls: XLA captures a graph anew when its buffers move.
            "logged": lambda: self.start(self.traced, command, cublas_log.ENVIRONMENT),
        }
        if graphs_alone:  # by default, a product that is never called eagerly has no time
            jobs["timed"] = lambda: self.start(self.traced, command, {"GEMMSCOPE_TIMING": "all"})
        runs = together(jobs)
        bare, traced = runs["bare"].result(), runs["traced"].result()
        with self.subTest("the same output"):
            if digests(bare) != digests(traced):
                again = self.start(self.execute, command)
                self.assertEqual(digests(again), digests(bare), "even two bare runs differ")
            self.assertSameOutput(bare, traced)
        with self.subTest("the same calls as cuBLAS logs"):
            self.check_counts(runs["logged"].result())
        with self.subTest("repeated problems are timed"):
            self.check_timed(runs["timed"].result() if graphs_alone else traced)
        with self.subTest("no notice"):
            self.assertEqual(traced.trace.notices(), [])
        with self.subTest("no false alarm"):
            findings = self.report(traced)["findings"]
            self.assertEqual([f for f in findings if f["kind"] in ("failed", "wrong")], [])
        if descriptors:
            with self.subTest("the same descriptors as cuBLASLt logs"):
                self.check_descriptors(runs["logged"].result())
        return traced

    def check_counts(self, run):
        logged, ours = cublas_log.logged_calls(run.stdout), cublas_log.traced_calls(run.trace)
        print(f"logged {logged.total()}, traced {ours.total()}, shapes {len(logged)}")
        self.assertTrue(logged, f"no product in the log: {run.stdout[-3000:]}")
        self.assertEqual(dict(ours), dict(logged), f"the log ends: {run.stdout[-3000:]}")

    def check_descriptors(self, run):
        """An id holds a problem's descriptors, so a stale shadow gives one that the log lacks."""
        lines, logged = cublas_log.matmul_lines(run.stdout), set()
        if lines:
            read = self.execute(GEMMSCOPE, "report", "--format=json", "-", input=lines).stdout
            logged = {problem["id"] for problem in json.loads(read)["problems"]}
        ours = {s.problem["id"]: s.problem for s in run.trace.find(api="cublasLtMatmul")}
        print(f"{len(ours)} problems of cublasLtMatmul")
        self.assertEqual(set(ours), logged, f"traced: {ours}\nlogged: {lines[-6000:]}")

    def check_timed(self, traced):
        problems = defaultdict(list)
        for series in launching(traced):
            problems[series.problem["id"], series.problem["api"], series.shape].append(series)
        repeated = [key for key in problems if total(problems[key], "calls") > 2]
        self.assertTrue(repeated, summary(traced))
        self.assertEqual([key for key in repeated if not times(problems[key])], [], summary(traced))

    def check_workload(self, name, **options):
        self.need_packages(*WORKLOADS[name][2])
        return self.check(
            sys.executable, SOURCES / "workload.py", name, "--steps", STEPS, **options
        )

    def assertReplayed(self, run, least_captured):
        captured, replayed = (total(launching(run), key) for key in ("captured", "replayed"))
        self.assertGreaterEqual(captured, least_captured, summary(run))
        self.assertEqual(replayed, STEPS * captured, summary(run))

    def test_gpt2(self):
        self.check_workload("gpt2")

    def test_llama_eager(self):
        self.check_workload("llama")

    def test_llama_graph(self):
        # Seven products in each of 16 layers, and the output layer's.
        self.assertReplayed(self.check_workload("llama-graph"), 7 * 16 + 1)

    def test_torch_eager(self):
        run = self.check_workload("torch-eager", descriptors=True)
        self.assertIn("pytorch", run.trace.header["frameworks"])
        source = SOURCES / "workloads/in_torch.py"
        line = 1 + source.read_text().split("torch.mv(matrix, vector)")[0].count("\n")
        site = run.trace.find(m=200, n=1, k=300)[0].site
        own = [frame for frame in site["python"] if frame.get("user")]
        self.assertTrue(own, site)
        self.assertHas(own[0], {"file": str(source), "line": line, "function": "step"})

    def test_torch_compiled(self):
        self.check_workload("torch-compiled")

    def test_torch_graph(self):
        self.assertReplayed(self.check_workload("torch-graph"), 2)

    def test_jax(self):
        run = self.check_workload("jax", descriptors=True, graphs_alone=True)
        self.assertIn("--timing=all", self.execute(GEMMSCOPE, "report", run.out).stdout)
        self.assertIn("jax", run.trace.header["frameworks"])
        # XLA may put its products in graphs, whose launches the logs do not show.
        self.assertEqual(total(launching(run), "calls"), 5 * STEPS, summary(run))
        unlaunched = [s for s in run.trace.products if s.totals["captured"] and not s.calls]
        self.assertEqual(unlaunched, [], summary(run))

    def test_cupy(self):
        run = self.check_workload("cupy")
        self.assertIn("cupy", run.trace.header["frameworks"])

    def test_late_lookup(self):
        run = self.check(PROGRAMS / "late_lookup", descriptors=True)
        seen = [
            (s.shape, s.problem["a"]["type"], s.problem["desc"]["compute_type"], s.calls)
            for s in run.trace.find(api="cublasLtMatmul")
        ]
        expected = [
            ((128, 128, 64), "CUDA_R_16F", "CUBLAS_COMPUTE_32F", 3),
            ((128, 128, 64), "CUDA_R_32F", "CUBLAS_COMPUTE_32F_FAST_TF32", 3),
        ]
        self.assertCountEqual(seen, expected)

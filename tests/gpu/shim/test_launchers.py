"""Two ranks on the GPU, under real launchers."""

import socket
import sys

from gpu.on_gpu import PROGRAMS, GpuTestCase, digests, summary
from support import GEMMSCOPE

FEW = PROGRAMS / "plain", "few"
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Launchers(GpuTestCase):
    def check(self, run, launchers):
        self.assertEqual(digests(run), 2 * digests(self.execute(*FEW)))
        headers = [trace.header for trace in run.traces]
        self.assertCountEqual([(h.get("rank"), h.get("ranks")) for h in headers], [(0, 2), (1, 2)])
        self.assertEqual(headers[0]["run"], headers[1]["run"])
        self.assertIn(headers[0]["launcher"], launchers)
        for trace in run.traces:
            self.assertEqual(trace.calls(), 6, summary(run))
            self.assertTrue(trace.one(m=256).gpu["uuid"])
        problems = self.report(run)["problems"]
        self.assertEqual(
            [problem["calls"] for problem in problems if problem.get("m") == 256], [10]
        )

    def test_gemmscope_run_under_mpirun(self):
        mpirun = self.need_program("mpirun"), "-n", 2
        run = self.execute(*mpirun, GEMMSCOPE, "run", "--", *FEW, env=OPEN_MPI)
        self.check(run, ("mpirun", "mpiexec"))
        for rank in 0, 1:
            self.assertEqual(run.stderr.count(f"rank {rank}"), 1, run.stderr)

    def test_torchrun_under_gemmscope_run(self):
        self.need_packages("torch")
        torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"
        meeting = "--master-addr=127.0.0.1", f"--master-port={free_port()}"
        run = self.execute(GEMMSCOPE, "run", "--", *torchrun, *meeting, "--no-python", *FEW)
        self.check(run, ("torchrun",))

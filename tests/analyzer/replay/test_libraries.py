"""Which cuBLAS replay loads, on the mock driver."""

import socket

from support import BUILD, GEMMSCOPE
from support.constructed import Constructed, ReportCase, gemm


class Libraries(ReportCase):
    def test_it_says_why_the_traces_own_library_does_not_load(self):
        own, fallbacks = self.folder() / "libcublas.so.13", self.folder()
        for file in own, *(fallbacks / f"libcublas.so.{major}" for major in (11, 12, 13)):
            file.write_text("no library")
        trace = Constructed(host=socket.gethostname())
        trace.records[1]["path"] = str(own)
        trace.series(gemm(), calls=1)
        env = {"LD_LIBRARY_PATH": f"{fallbacks}:{BUILD}/tests/mocks/computing_driver"}
        run = self.execute(GEMMSCOPE, "replay", self.saved(trace), env=env, status=1)
        self.assertIn(f"cannot replay: {own}: file too short", run.stderr)

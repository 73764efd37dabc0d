"""--fail-on and --accept."""

from support.constructed import BLIND, FOUND, PASSED, REFUSED, Constructed, ReportCase, gemm


def healthy(**header):
    trace = Constructed(**header)
    trace.series(gemm(), calls=5, checked_whole=5, kernel_ns=[100])
    return trace


class Gate(ReportCase):
    def test_only_the_named_kinds_fail(self):
        trace = healthy()
        self.report("--fail-on=failed,wrong,lossy,slow,notice", trace, status=PASSED)
        trace.series(gemm(3), status=REFUSED, calls=1)
        self.report(trace, status=PASSED)
        self.report("--fail-on=wrong", trace, status=PASSED)
        self.assertIn(
            "\nfailed: ", self.report("--fail-on=slow,failed", trace, status=FOUND).stdout
        )

    def test_an_accepted_finding_passes_and_another_does_not(self):
        trace = healthy()
        trace.series(gemm(3), status=REFUSED, calls=1)
        finding = self.finding(self.report_json(trace), kind="failed")
        rule, problem = finding["rule"], finding["problem"]
        for name in (rule, problem, f"{rule}:{problem}"):
            report = self.report_json("--fail-on=failed", "--accept", name, trace)
            self.assertTrue(self.finding(report, kind="failed")["accepted"])
        trace.series(gemm(5), status=REFUSED, calls=1)
        self.report("--fail-on=failed", "--accept", problem, trace, status=FOUND)

    def test_it_never_passes_blind(self):
        bare = Constructed()
        bare.series(gemm(), calls=5)
        broken = healthy().add("notice", topic="recording", message="The disk is full.")
        died = healthy().add("entered", series=1, thread=1).text(ended=False)
        for kinds, traces, why in [
            ("failed", [Constructed()], "no call was seen"),
            ("wrong", [bare], "no result was checked"),
            ("lossy", [bare, healthy()], "no result was checked in /"),
            ("slow", [bare], "no call was timed"),
            ("failed", [healthy(rank=0, ranks=2)], "1 of 2 ranks"),
            ("failed", [broken], "recording failed"),
            ("failed", [healthy().text() + "{\n"], "could not be read"),
            ("failed", [died], "in flight"),
        ]:
            with self.subTest(why):
                run = self.report("--fail-on", kinds, *traces, status=BLIND)
                self.assertRegex(run.stderr, f"--fail-on cannot pass: .*{why}")
        self.report("--fail-on=failed", bare, status=PASSED)
        self.report("--fail-on=failed", "--accept=missing-ranks", healthy(rank=0, ranks=2))

    def test_a_finding_outranks_blindness(self):
        trace = Constructed()
        trace.series(gemm(), status=REFUSED, calls=1)
        self.report("--fail-on=failed,wrong", trace, status=FOUND)

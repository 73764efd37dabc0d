"""The commands of docs/getting-started.md, as far as they go on the mocks."""

from getting_started import FIRST_LOOK, PERFETTO, RUN, UPGRADE, VERIFY, PageCase, blocks
from support import PROGRAMS

MOCK = f"import os; os.execl('{PROGRAMS}/on_gpu', 'on_gpu', 'steps', '20')"


class OnMocks(PageCase):
    def setUp(self):
        self.install()

    def test_the_first_look_prints_what_the_page_shows(self):
        text, work = self.follow("", FIRST_LOOK)
        (shown,) = blocks(FIRST_LOOK, "text")
        for part in shown.split("  ...\n"):
            self.assertIn(part, text)
        self.assertIn("cublasGemmEx(", (work / "repro.c").read_text())

    def test_a_run_and_its_reports(self):
        text, work = self.follow(MOCK, RUN, PERFETTO)
        self.assertEqual(text.count("40 calls, 2 problems"), 2, text)
        self.assertIn("<html", (work / "report.html").read_text())
        self.assertIn("traceEvents", (work / "timeline.json").read_text())

    def test_a_check_that_cannot_run_is_not_called_right(self):
        self.assertIn("[unchecked]", self.follow(MOCK, VERIFY)[0])

    def test_an_upgrade(self):
        self.assertIn("In both runs: 2 problems", self.follow(MOCK, UPGRADE)[0])

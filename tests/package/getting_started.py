"""The sections of docs/getting-started.md, and running their commands in an installation."""

import os
import re
import sys

from support import BUILD, SOURCE, TestCase

PAGE = (SOURCE / "docs/getting-started.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", PAGE, re.M | re.S))
FIRST_LOOK, RUN, VERIFY, REPLAY, UPGRADE, JOB, NSIGHT, PERFETTO = SECTIONS


def blocks(section, language):
    return re.findall(rf"^```{language}\n(.*?)^```", SECTIONS[section], re.M | re.S)


class PageCase(TestCase):
    def install(self):
        prefix = self.folder()
        self.execute("cmake", "--install", BUILD / "packaging", "--prefix", prefix)
        (prefix / "bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (prefix / "bin/python").chmod(0o755)
        self.path = f"{prefix}/bin:{os.environ['PATH']}"

    def follow(self, program, *sections):
        """What these sections' commands print in one shell, and the folder that they ran in."""
        work = self.folder()
        (work / "train.py").write_text(program)
        script = "exec 2>&1\n" + "".join(text for one in sections for text in blocks(one, "sh"))
        return self.execute("sh", "-ec", script, cwd=work, env={"PATH": self.path}).stdout, work

"""Builds the programs that `gemmscope repro` prints, and runs them as one."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, GEMMSCOPE, INCLUDE, TOOLKIT, TestCase

DRIVER = """
#include <setjmp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
jmp_buf back;
void leave(int status) { longjmp(back, status); }
/* With no GPU, some entry points crash on the null handle, after the shim has described them. */
void run(const char *id, int (*program)(void), int apart) {
    dprintf(1, "@ %%s\\n", id);
    if (apart && fork()) { wait(NULL); return; }
    if (!setjmp(back)) program();
    fflush(stdout);
    if (apart) _exit(0);
}
#define RUN(id) { int repro_##id(void); run(#id, repro_##id, argc > 1); }
/* A creation that fails leaves a dangling handle, and no_gpu.h goes on with it. */
int __real_cublasCreate_v2(void **handle);
int __wrap_cublasCreate_v2(void **handle) {
    int status = __real_cublasCreate_v2(handle);
    if (status) *handle = NULL;
    return status;
}
int main(int argc, char **argv) { %s }
"""


class ReproCase(TestCase):
    def problems(self, *arguments):
        """A constructed trace's path and its problems."""
        text = self.execute(BUILD / "tests/analyzer/repro/write_trace", *arguments).stdout
        path = self.folder() / "constructed.jsonl"
        path.write_text(text)
        records = map(json.loads, text.splitlines())
        return path, [record for record in records if record["record"] == "problem"]

    def run_repros(self, trace, problems, *flags, apart=False):
        """What each problem's program printed, by id, and the run's traces."""
        folder = self.folder()

        def build(name):
            source = folder / f"{name}.c"
            source.write_text(self.execute(GEMMSCOPE, "repro", trace, name).stdout)
            rename = f"-Dmain=repro_{name}", "-Dexit=leave"
            warnings = "-Wall", "-Werror", "-Wno-unused", "-Wno-deprecated-declarations"
            headers = "-isystem", INCLUDE[0]
            self.execute("cc", "-c", *headers, *warnings, *rename, *flags, source, cwd=folder)

        names = list(dict.fromkeys(problem["id"] for problem in problems))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(build, names))
        (folder / "main.c").write_text(DRIVER % " ".join(f"RUN({name})" for name in names))
        libraries = f"-L{TOOLKIT}", f"-Wl,-rpath,{TOOLKIT}", "-lcublas", "-lcublasLt", "-lcudart"
        wrap = "-Wl,--wrap=cublasCreate_v2"
        self.execute("cc", wrap, "main.c", *folder.glob("*.o"), *libraries, "-lm", cwd=folder)
        run = self.traced(
            folder / "a.out", *["apart"] * apart, env={"ASAN_OPTIONS": "detect_leaks=0"}
        )
        printed = {part[:8]: part[9:] for part in run.stdout.split("@ ")[1:]}
        return printed, run.traces

    def assertSameIds(self, problems, traces):
        seen = {record["id"] for trace in traces for record in trace.records["problem"]}
        self.assertEqual([(one["id"], one["api"]) for one in problems if one["id"] not in seen], [])

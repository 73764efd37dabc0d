"""Each way of installing gives a command that traces a program, far from the checkout."""

import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from support import BUILD, EMULATOR, PROGRAMS, SOURCE, TOOLKIT, TestCase

PROGRAM = PROGRAMS / "on_gpu"
MOCKS = BUILD / "tests/mocks"
DIST = BUILD / "dist"  # of scripts/package
LOADER = os.environ.get("GEMMSCOPE_TEST_LOADER", "")
PORTABLE = unittest.skipUnless(LOADER, "this is not a build of scripts/package")
FILES = [
    "bin/gemmscope",
    "include/gemmscope.h",
    "share/man/man1/gemmscope.1",
    "share/pkgconfig/gemmscope.pc",
    "share/cmake/gemmscope/gemmscope-config.cmake",
    "share/bash-completion/completions/gemmscope",
    "share/zsh/site-functions/_gemmscope",
    "share/fish/vendor_completions.d/gemmscope.fish",
    "share/doc/gemmscope/docs/getting-started.md",
    "share/doc/gemmscope/LICENSE",
]


class InstallCase(TestCase):
    def package(self, generator, pattern):
        folder = DIST if LOADER else self.folder()
        if not LOADER:
            self.execute("cpack", "-G", generator, "-B", folder, cwd=BUILD)
        (file,) = folder.glob(pattern)
        return file

    def tarball(self):
        folder = self.folder()
        self.execute("tar", "-xf", self.package("TGZ", "*.tar.gz"), cwd=folder)
        return next(folder.iterdir())

    def pip_install(self, *words):
        """Returns the new environment."""
        venv = self.folder()
        self.execute(sys.executable, "-m", "venv", "--without-pip", venv)
        pip = sys.executable, "-m", "pip", "--python", venv / "bin/python"
        self.execute(*pip, "install", *words, timeout=900)
        found = "import importlib.metadata as m; print(*m.entry_points(group='pytest11').names)"
        self.assertEqual(
            self.execute(venv / "bin/python", "-c", found).stdout, "pytest_gemmscope\n"
        )
        self.assertEqual(len(list(venv.glob("lib/*/site-packages/pytest_gemmscope.py"))), 1)
        return venv

    def report_of(self, command, *program, through=(), **options):
        """Traces a program, and reports on it with a second command."""
        cwd = options.pop("cwd", None) or self.folder()
        run = self.execute(*through, command, "run", "--", *EMULATOR, *program, cwd=cwd, **options)
        self.assertIn("is saved in gemmscope-traces", run.stderr)
        return json.loads(
            self.execute(*through, command, "report", "--format=json", cwd=cwd).stdout
        )

    def assertWorks(self, prefix):
        self.assertEqual([name for name in FILES if not (prefix / name).is_file()], [])
        link = self.folder() / "gemmscope"
        link.symlink_to(prefix / "bin/gemmscope")
        report = self.report_of(link, PROGRAM, "steps", 3)
        self.assertEqual({one["m"]: one["calls"] for one in report["problems"]}, {10: 3, 30: 3})
        library = Path(self.execute(link, "run", "printenv", "LD_PRELOAD").stdout.strip())
        self.assertTrue(library.is_relative_to(prefix.resolve()), library)
        words = "run", "--fail-tests", "printenv", "PYTHONPATH"
        folder = Path(self.execute(link, *words, env={"PYTHONPATH": None}, status=4).stdout.strip())
        self.assertTrue(folder.is_relative_to(prefix.resolve()), folder)
        names = {file.name for file in folder.iterdir()} - {"__pycache__"}  # pip compiles it
        self.assertEqual(names, {"pytest_gemmscope.py"})


class Ways(InstallCase):
    def test_cmake_install(self):
        prefix = self.folder()
        self.execute("cmake", "--install", BUILD, "--prefix", prefix)
        self.assertWorks(prefix)

    def test_tarball(self):
        self.assertWorks(self.tarball())

    @unittest.skipUnless(
        all(map(shutil.which, ("dpkg", "dpkg-shlibdeps", "file"))), "needs dpkg-dev and file"
    )
    def test_deb(self):
        deb, root = self.package("DEB", "*.deb"), self.folder()
        self.assertRegex(self.execute("dpkg", "--field", deb, "Depends").stdout, r"^libc6 [^,]*$")
        architecture = "arm64" if EMULATOR or os.uname().machine == "aarch64" else "amd64"
        self.assertEqual(
            self.execute("dpkg", "-f", deb, "Architecture").stdout.strip(), architecture
        )
        self.execute("dpkg", "--extract", deb, root)
        self.assertWorks(root / "usr")

    @PORTABLE
    @unittest.skipIf(EMULATOR, "pip takes only this machine's wheels")
    def test_wheel(self):
        self.assertWorks(self.pip_install("--no-index", *DIST.glob("*.whl")))

    @unittest.skipUnless(os.environ.get("GEMMSCOPE_TEST_GIT"), "GEMMSCOPE_TEST_GIT is not set")
    def test_git_url(self):
        self.assertWorks(self.pip_install(f"git+{SOURCE.as_uri()}"))


@unittest.skipIf(EMULATOR, "it builds with this machine's compiler")
class Header(InstallCase):
    def setUp(self):
        self.prefix, self.work = self.tarball(), self.folder()
        (self.work / "main.c").write_text(
            "#include <gemmscope.h>\n"
            "int cublasSgemm_v2(void *, int, int, int, int, int, void *, void *, int,\n"
            "                   void *, int, void *, void *, int);\n"
            'int main(void) { float one = 1; gemmscope_region_begin("mine");\n'
            "    cublasSgemm_v2(0, 0, 0, 1, 1, 1, &one, 0, 1, 0, 1, &one, 0, 1);\n"
            "    gemmscope_region_end(); }\n"
        )
        self.cublas = next(TOOLKIT.glob("libcublas.so.??"))  # with no handle, it needs no GPU

    def assertNamesItsRegion(self, program):
        env = {"LD_LIBRARY_PATH": self.cublas.parent}
        self.execute(program, env=env)
        report = self.report_of(self.prefix / "bin/gemmscope", program, env=env)
        self.assertEqual([region["name"] for region in report["regions"]], ["mine"])

    def test_find_package(self):
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(user C)\n"
            "find_package(gemmscope 0.1 REQUIRED)\nadd_executable(user main.c)\n"
            f"target_link_libraries(user gemmscope::gemmscope {self.cublas})\n"
        )
        self.execute("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}", cwd=self.work)
        self.execute("cmake", "--build", "out", cwd=self.work)
        self.assertNamesItsRegion(self.work / "out/user")

    @unittest.skipUnless(shutil.which("pkg-config"), "pkg-config is not installed")
    def test_pkg_config_with_any_compiler_and_code_model(self):
        env = {"PKG_CONFIG_PATH": self.prefix / "share/pkgconfig"}
        include = self.execute("pkg-config", "--cflags", "gemmscope", env=env).stdout.split()
        for compiler in filter(shutil.which, ("cc", "clang")):
            for flags in ("-fpie -pie", "-fno-pic -no-pie", "-O2 -fno-pic -no-pie"):
                with self.subTest(compiler=compiler, flags=flags):
                    words = *include, *flags.split(), "main.c", self.cublas
                    self.execute(compiler, "-Wall", "-Wextra", "-Werror", *words, cwd=self.work)
                    self.assertNamesItsRegion(self.work / "a.out")


@PORTABLE
class OldSystem(InstallCase):
    def loaded(self, name):
        listed = self.execute(PROGRAM, env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout
        return Path(re.search(rf"{name} => (\S+)", listed)[1])

    def test_this_build_s_tests_run_on_the_old_c_library(self):
        self.assertEqual(self.loaded("libc.so.6").resolve().name, "libc-2.28.so")

    def test_nothing_names_the_machine_that_built_it(self):
        prefix = self.tarball()
        for file in (prefix / "bin/gemmscope", prefix / "lib/libgemmscope.so"):
            self.assertNotRegex(self.execute("readelf", "-d", file).stdout, "RPATH|RUNPATH")
            self.assertFalse(bytes(SOURCE) in file.read_bytes(), file)

    def on_bare_node(self, prefix, program, major, cublas, cupti):
        """The report of a run in a root that has only glibc, the installation and a program, with
        cuBLAS and CUPTI in these folders."""
        root = self.folder()
        for library, place in (
            (f"{major}/libcublas.so.{major}", f"{cublas}/libcublas.so.{major}"),
            (f"{major}/libcublasLt.so.{major}", f"{cublas}/libcublasLt.so.{major}"),
            ("13/libcupti.so.13", f"{cupti}/libcupti.so.{major}"),
            ("driver/libcuda.so.1", "driver/libcuda.so.1"),
        ):
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(MOCKS / library, root / place)
        libc = Path(LOADER).parent
        shutil.copy(self.loaded("libgcc_s.so.1"), root / "driver")  # for the program
        mounts = {"/lib64": libc, libc: libc, "/opt/gemmscope": prefix, "/program": program}
        bare = ["bwrap", "--proc", "/proc", "--bind", root, "/home", "--chdir", "/home"]
        bare += [word for to, source in mounts.items() for word in ("--ro-bind", source, to)]
        bare += ["--setenv", "LD_LIBRARY_PATH", f"/home/{cublas}:/home/driver"]
        bare += ["--setenv", "GEMMSCOPE_TIMING", "all"]
        return self.report_of("/opt/gemmscope/bin/gemmscope", "/program", "steps", 3, through=bare)

    @unittest.skipIf(EMULATOR, "the emulator is not in the root")
    @unittest.skipUnless(shutil.which("bwrap"), "bubblewrap is not installed")
    def test_a_bare_node_with_pytorch_s_wheels(self):
        ways = {"tarball": self.tarball(), "wheel": self.pip_install(*DIST.glob("*.whl"))}
        for way, prefix in ways.items():
            for layout in (
                (PROGRAM, 13, "nvidia/cu13/lib", "nvidia/cu13/lib"),
                (f"{PROGRAM}_with_12", 12, "nvidia/cublas/lib", "nvidia/cuda_cupti/lib"),
            ):
                with self.subTest(way=way, cuda=layout[1]):
                    problems = self.on_bare_node(prefix, *layout)["problems"]
                    self.assertEqual(
                        {one["m"]: (one["calls"], one["clock"]) for one in problems},
                        {10: (3, "cupti"), 30: (3, "cupti")},
                    )

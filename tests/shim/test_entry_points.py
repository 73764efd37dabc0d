"""Every GEMM and GEMV, called through the vendor's prototype with distinct arguments."""

import re

import prototypes
from support import INCLUDE, SOURCE, TOOLKIT, TestCase, real_cublas
from support.tables import rows

HEADERS = ("cublas.h", "cublasXt.h")  # they cannot share a file
LETTERS = {"S": "R_32F", "D": "R_64F", "C": "C_32F", "Z": "C_64F", "H": "R_16F", "T": "R_16BF"}


def expected_types(call):
    """Of A, B, C and the scalars, and the compute type: BLAS names say them."""
    letters = re.match("cublas(?:Xt)?(.*?)[Gg]em", call.name)[1]
    if letters == "Uint8":
        return "R_8U", "R_8U", "R_8U", "R_32I", "32I"
    if not letters:
        return "R_16BF", "R_16F", "R_32F", "R_32F", "32F_FAST_TF32"
    a, scale, c = (LETTERS[letter] for letter in (letters * 3)[:3])
    operands = ("R_16BF", "R_16F", "R_32F") if "Atype" in call.names else (a, a, c)
    return *operands, scale, scale[2:]


def expected_problem(call):
    *operands, scale, compute = expected_types(call)
    number = call.number
    problem = {"desc": {"compute_type": f"CUBLAS_COMPUTE_{compute}", "scale_type": f"CUDA_{scale}"}}
    problem |= {key: {"type": f"CUDA_{name}"} for key, name in zip("abc", operands, strict=True)}
    problem["d"] = problem["c"]
    if "algo" in call.names:
        problem["modes"] = {"gemm_algo": "CUBLAS_GEMM_DEFAULT_TENSOR_OP"}
    if "Batched" in call.name and "Strided" not in call.name:
        for key in "abc":
            problem[key]["batch_mode"] = "CUBLASLT_BATCH_MODE_POINTER_ARRAY"
    if "Grouped" in call.name:
        sizes = ("m", "n", "k", "lda", "ldb", "ldc")
        operations = [{"transa": "CUBLAS_OP_T"}, {"transa": "CUBLAS_OP_C", "transb": "CUBLAS_OP_T"}]
        groups = [
            operations[i]
            | {key: number(key) + i for key in sizes}
            | {"size": number("group_size") + i}
            for i in range(2)
        ]
        return problem | {"groups": groups, "batch": 2 * number("group_size") + 1}

    problem["desc"]["transa"] = "CUBLAS_OP_T"
    problem["batch"] = number("batchcount") if "Batched" in call.name else 1
    if "gemv" in call.name:
        problem |= {"m": number("n"), "n": 1, "k": number("m")}
    else:
        problem |= {size: number(size) for size in "mnk"}
    for key, dimensions in {"a": "km", "b": "kn", "c": "mn"}.items():
        problem[key] |= {"rows": problem[dimensions[0]], "cols": problem[dimensions[1]]}
        problem[key]["ld"] = number(f"ld{key}")
        if "Strided" in call.name:
            problem[key]["strided_batch_offset"] = number(f"stride{key}")
    return problem


class EntryPoints(TestCase):
    def build_caller(self, header, calls, library, flags):
        program = self.folder() / "caller"
        link = [library, f"-Wl,-rpath,{library.parent}"]
        source = prototypes.caller(header, calls)
        self.execute("cc", *flags, "-o", program, "-xc", "-", "-xnone", *link, input=source)
        return program

    def build_echoes(self, header, calls, flags):
        library = self.folder() / "libcublas.so.13"
        link = ["-shared", "-fPIC", f"-Wl,-soname,{library.name},--default-symver,-Bsymbolic"]
        sources = ["-DMOCK_MAJOR=13", SOURCE / "tests/mocks/handle.c", "-xc", "-"]
        source = prototypes.echoes(header, calls)
        self.execute("cc", *flags, *link, "-o", library, *sources, input=source)
        return library

    def check_records(self, calls, trace):
        self.assertEqual([s.problem["api"] for s in trace.products], [call.name for call in calls])
        for call, series in zip(calls, trace.products, strict=True):
            with self.subTest(call.name):
                self.assertEqual((series.calls, len(series.lines["call"])), (1, 1))
                self.assertHas(series.problem, expected_problem(call))
                self.assertHas(series.variant, {"alignment": {"a": 16, "b": 32, "c": 64, "d": 64}})
                if "alpha" in call.names:
                    parts = slice(2) if expected_types(call)[3].startswith("C_") else 0
                    scalars = {key: list(value)[parts] for key, value in prototypes.SCALARS.items()}
                    self.assertHas(series.record, scalars)
                    self.assertHas(series.lines["call"][0], scalars)

    def test_each_is_forwarded_unchanged_and_recorded_once(self):
        flags = ["-w", *(f"-I{folder}" for folder in INCLUDE)]
        uncalled = {name for name, kind, *_ in rows("GS_CLASSIC_APIS") if "gem" in kind}
        for header in HEADERS:
            calls = prototypes.products(header, flags)
            uncalled -= {call.name for call in calls}
            library = self.build_echoes(header, calls, flags)
            program = self.build_caller(header, calls, library, flags)
            traced = self.traced(program, "with a handle")
            self.assertEqual(traced.stdout, self.execute(program, "with a handle").stdout)
            self.assertEqual(len(re.findall("lda.*gave 0", traced.stdout)), len(calls))
            self.check_records(calls, traced.trace)
            self.assertEqual({s.status for s in traced.trace.series}, {"CUBLAS_STATUS_SUCCESS"})
        if uncalled and not list(TOOLKIT.glob("libcublas.so.13")):
            self.skipTest(f"this toolkit does not declare {sorted(uncalled)}")
        self.assertEqual(uncalled, set())

    def check_real_library(self, major):
        folder = real_cublas().get(major) or self.skipTest(f"no cuBLAS {major} at hand")
        flags = ["-w", *(f"-I{include}" for include in [folder.parent / "include", *INCLUDE])]
        library = folder / f"libcublas.so.{major}"
        # A null handle is refused before anything reaches a GPU. The legacy forms take none, and
        # cuBLAS's batched GEMVs follow it.
        calls = [
            call
            for call in prototypes.products("cublas.h", flags)
            if "handle" in call.names and not re.search("gemv.*Batched", call.name)
        ]
        program = self.build_caller("cublas.h", calls, library, flags)
        traced = self.traced(program)
        self.assertEqual(traced.stdout, self.execute(program).stdout)
        self.check_records(calls, traced.trace)
        for series in traced.trace.products:
            self.assertEqual(series.status, "CUBLAS_STATUS_NOT_INITIALIZED")
            self.assertRegex(series.library["version"], rf"^{major}\.\d+\.\d+$")
            self.assertTrue(library.samefile(series.library["path"]))

    def test_cublas_11(self):
        self.check_real_library(11)

    def test_cublas_12(self):
        self.check_real_library(12)

    def test_cublas_13(self):
        self.check_real_library(13)

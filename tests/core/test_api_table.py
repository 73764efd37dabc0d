"""The table of entry points against what the real libraries export."""

import re

from support import SOURCE, TestCase, real_cublas


class ApiTable(TestCase):
    def table(self):
        program = '#include "core/api_table.h"\n#define NAME(name, ...) name\nGS_APIS(NAME)'
        return self.execute("cc", "-E", "-P", f"-I{SOURCE}", "-", input=program).stdout.split()

    def exports(self, library):
        symbols = self.execute("nm", "-D", "--defined-only", library).stdout
        return set(re.findall(r" T (cublas\w+)", symbols))

    def test_no_name_stands_twice(self):
        self.assertCountEqual(self.table(), set(self.table()))

    def test_every_exported_gemm_and_gemv_has_a_row(self):
        table = set(self.table())
        for major in (11, 12, 13):
            with self.subTest(major=major):
                folder = real_cublas().get(major) or self.skipTest("not in GEMMSCOPE_TEST_CUBLAS")
                exports = self.exports(folder / f"libcublas.so.{major}")
                products = {name for name in exports if re.search("gem[mv]", name, re.I)}
                self.assertIn("cublasGemmEx", products)
                self.assertEqual(products - table, set())

    def test_every_row_is_exported(self):
        folder = real_cublas().get(13) or self.skipTest("no cuBLAS 13")
        exports = self.exports(folder / "libcublas.so.13")
        exports |= self.exports(folder / "libcublasLt.so.13")
        self.assertEqual(set(self.table()) - exports, set())

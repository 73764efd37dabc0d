"""Programs written from the vendor's prototypes, which owe nothing to our own tables."""

import re
import subprocess
from dataclasses import dataclass

# Distinct values, by parameter name in lower case. A grouped call's second group has one more.
NUMBERS = {
    **{"m": 11, "n": 12, "k": 13, "lda": 21, "ldb": 22, "ldc": 23, "incx": 22, "incy": 23},
    **{"stridea": 1 << 33, "strideb": 2 << 33, "stridec": 3 << 33},
    **{"stridex": 2 << 33, "stridey": 3 << 33, "batchcount": 5, "group_count": 2, "group_size": 6},
    **{"a_bias": 31, "b_bias": 32, "c_bias": 33, "c_mult": 34, "c_shift": 35},
    **{"trans": 1, "transa": 1, "transb": 0, "transc": 0},
    **{"atype": 14, "btype": 2, "ctype": 0, "computetype": 77, "algo": 99},
}
POINTERS = {"a": 0x1010, "b": 0x2020, "x": 0x2020, "c": 0x3040, "y": 0x3040}
SIZES = {"m", "n", "k", "lda", "ldb", "ldc", "incx", "incy", "batchcount", "group_size"}
SCALARS = {"alpha": (1.5, 2.5, 0x3E00), "beta": (-3.0, 0.5, 0xC200)}  # real, imaginary, as a half
WIDE = 1 << 32  # added to the sizes of a _64 form


@dataclass
class Prototype:
    result: str
    name: str
    parameters: list  # each declaration's text

    @property
    def names(self):
        return [re.search(r"(\w+)(\[\])?$", parameter)[1] for parameter in self.parameters]

    def __str__(self):
        return f"{self.result} {self.name}({', '.join(self.parameters)})"

    def number(self, key):
        return NUMBERS[key] + (WIDE if self.name.endswith("_64") and key in SIZES else 0)

    def _argument(self, parameter, name):
        c_type = parameter[: parameter.rindex(name)].strip()
        key = re.sub("_?array$", "", name.lower())
        if key == "handle":
            return "handle"
        if key in POINTERS:
            return f"(void *){POINTERS[key]}"
        if key in SCALARS:
            real, imaginary, half = SCALARS[key]
            base = re.sub(r"const|\*|\s", "", c_type).replace("void", "float")
            value = f"{{{real}, {imaginary}}}" if "Complex" in base else real
            value = half if base == "__half" else value
            values = f"({base}[]){{{value}, {value}}}"
            return f"(void *){values}" if "*" in c_type or "[" in parameter else f"{values}[0]"
        if parameter.endswith("[]"):
            return f"({c_type}[]){{{self.number(key)}, {self.number(key) + 1}}}"
        return repr("nt"[self.number(key)]) if c_type == "char" else str(self.number(key))

    def call(self):
        arguments = ", ".join(map(self._argument, self.parameters, self.names))
        status = ", 0" if self.result == "void" else ""
        return f'printf("{self.name} gave %d\\n", (int)({self.name}({arguments}){status}));'

    def echo(self):
        """A definition that prints its arguments, and how each host array begins."""
        shown = "".join(
            f"SHOW(*(const short *){name});"
            if re.match("alpha|beta|.*_array|group_size", name) and re.search(r"[*[]", parameter)
            else f"SHOW({name});"
            for parameter, name in zip(self.parameters, self.names, strict=True)
            if name != "handle"
        )
        ending = "" if self.result == "void" else "return handle ? 0 : 1;"
        return f"{self} {{ {shown} {ending} }}"


def products(header, flags):
    """The GEMMs and GEMVs that cublas.h declares, or those that cublasXt.h adds."""
    command = ["cc", "-E", "-P", "-xc++", *flags, "-"]  # C is not shown the 16-bit forms
    text = subprocess.check_output(command, input=f"#include <{header}>", text=True)
    stem = "cublasXt" if header == "cublasXt.h" else "cublas"
    found = re.findall(
        rf"(void|cublasStatus_t) ({stem}\w*?[Gg]em[mv]\w*) ?\(([^)]*)\);", " ".join(text.split())
    )
    return [Prototype(r, name, [p.strip() for p in rest.split(",")]) for r, name, rest in found]


def declarations(header, prototypes):
    return f"""
        #include <{header}>
        #include <stdio.h>
        typedef unsigned short __half, __nv_bfloat16;
        {" ".join(f"{prototype};" for prototype in prototypes)}
    """


def caller(header, prototypes):
    """A program that makes each call once: with a handle if it is given an argument."""
    return f"""
        {declarations(header, prototypes)}
        int main(int argc, char **argv) {{
            void *handle = NULL;
            if (argc > 1 && cublasCreate_v2((cublasHandle_t *)&handle))
                return 1;
            {" ".join(prototype.call() for prototype in prototypes)}
            return argc > 1 ? cublasDestroy_v2(handle) : 0;
        }}
    """


def echoes(header, prototypes):
    return f"""
        {declarations(header, prototypes)}
        static void show(const char *name, const unsigned char *bytes, size_t size) {{
            printf("%s=", name);
            while (size--)
                printf("%02x%s", bytes[size], size ? "" : " ");
        }}
        #define SHOW(x) {{ __auto_type copy = x; show(#x, (const void *)&copy, sizeof copy); }}
        {" ".join(prototype.echo() for prototype in prototypes)}
    """

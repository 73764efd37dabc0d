"""The rows of core's tables, as the C preprocessor expands them."""

import functools
import subprocess

from support import SOURCE


@functools.cache
def rows(table):
    """Each row of a macro such as GS_APIS, as a list of its columns' text."""
    program = f"""
        #include "core/call/problem.h"
        #include "core/trace/records.h"
        #define ROW(...) @ __VA_ARGS__
        {table}(ROW)
    """
    text = subprocess.check_output(["cc", "-E", "-P", f"-I{SOURCE}", "-"], input=program, text=True)
    return [[column.strip() for column in row.split(",")] for row in text.split("@")[1:]]


def constants():
    """Each GS_ constant of the enum and type tables, with the vendor's name and its number."""
    named = {
        f"GS_{n}": (prefix + n, int(number)) for _, prefix, n, number in rows("GS_ENUM_VALUES")
    }
    return named | {f"GS_{n}": (f"CUDA_{n}", int(number)) for n, number, *_ in rows("GS_TYPES")}

"""Counts a program's products from cuBLAS's own logs, by entry point and (m, n, k, batch)."""

import re
from collections import Counter

# Both logs go to stdout, which keeps them in order.
ENVIRONMENT = {"CUBLAS_LOGINFO_DBG": 1, "CUBLAS_LOGDEST_DBG": "stdout", "CUBLASLT_LOG_MASK": 2}

ENTRY = re.compile(
    r"I! cuBLAS \S+ function \S+ (?P<classic>cublas\w*[Gg]em[mv]\w*)\(.*\n(?P<lines>(?:i!  .*\n)+)"
    r"|\[Trace\]\[(?P<lt>cublasLt\w*Matmul)\](?P<line>.*)"
)


def _classic_call(lines):
    values = dict(re.findall(r"i!  (\w+): type=[^;]*; val=(.*)", lines))
    m, n = int(values["m"]), int(values["n"])
    if "k" in values:
        shape = m, n, int(values["k"])
    else:
        shape = (m, 1, n) if values["trans"].startswith("CUBLAS_OP_N") else (n, 1, m)
    batch = next((int(values[name]) for name in values if name.lower().startswith("batch")), 1)
    addresses = (re.search("0x([0-9a-f]{6,})", values[name]) for name in values if name in "ABCxy")
    return (*shape, batch), {int(address[1], 16) for address in addresses if address}


def _lt_call(line):
    def fields(name):
        return dict(re.findall(r"(\w+)=(\S+)", re.search(rf"\b{name}=\[(.*?)\]", line)[1]))

    a, d = fields("Adesc"), fields("Ddesc")
    k = a["cols"] if fields("computeDesc").get("transa", "OP_N") == "OP_N" else a["rows"]
    shape = tuple(map(int, (d["rows"], d["cols"], k, d.get("batchCount", 1))))
    return shape, {int(address, 16) for address in re.findall(r"\b[ABD]=(0X\w+)", line)}


def _own_calls(text):
    """The entry point, shape and entry of each call that the program itself made."""
    classic_operands = None
    for entry in ENTRY.finditer(text):
        if entry["classic"]:
            shape, classic_operands = _classic_call(entry["lines"])
            yield entry["classic"], shape, entry
            continue
        shape, operands = _lt_call(entry["line"])
        # A classic call goes on into cuBLASLt, mostly under a typed name such as cublasLtHSHMatmul.
        if entry["lt"] == "cublasLtMatmul" and operands != classic_operands:
            yield entry["lt"], shape, entry
        classic_operands = None


def logged_calls(text):
    return Counter((api, *shape) for api, shape, _ in _own_calls(text))


def matmul_lines(text):
    """The log, cut down to the program's own calls of cublasLtMatmul."""
    entries = (entry for _, _, entry in _own_calls(text) if entry["lt"])
    return "".join(text[text.rfind("\n", 0, e.start()) + 1 : e.end() + 1] for e in entries)


def traced_calls(trace):
    """The same from a trace. A graph's product is logged once, when it is captured."""
    calls = Counter()
    for series in trace.products:
        api, totals = series.problem["api"], series.totals
        if api not in ("cublasLtMatmulAlgoGetHeuristic", "cublasLtMatrixTransform"):
            made = totals["calls"] - totals["replayed"] + totals["captured"]
            calls[api, *series.shape, series.problem["batch"]] += made
    return calls

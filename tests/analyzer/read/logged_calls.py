"""Calls a real cuBLASLt through ctypes: logged_calls.py described|launched LIBRARY

`described` needs no GPU: with a null handle, queries and transforms are still logged in full.
"""

import ctypes
import random
import sys
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "shim/programs"))

from descriptors import Descriptor
from support.tables import constants, rows

N = {name[3:]: number for name, (_, number) in constants().items()}
library = ctypes.CDLL(sys.argv[2])


def make(stem, *arguments, **attributes):
    made = Descriptor(library, stem, *arguments)
    for name, value in attributes.items():
        assert made.set(name, N.get(value, value)) == 0, name
    return made


def scrambled(chance, stem, *arguments):
    """Every attribute may get a value that has a name."""
    named = {"TYPE": [N[name] for name in ("R_16F", "R_16BF", "R_8I", "C_32F", "R_8F_E4M3")]}
    for meaning, _, _, number in rows("GS_ENUM_VALUES"):
        named.setdefault(meaning, []).append(int(number))
    if sys.argv[2].endswith(".11"):
        named["COMPUTE"] = [number for number in named["COMPUTE"] if number < 78]
    elif sys.argv[2].endswith(".12"):
        named["COMPUTE"].remove(79)
    if not hasattr(library, "cublasLtGroupedMatrixLayoutCreate"):
        named["BATCH_MODE"].remove(N["BATCH_MODE_GROUPED"])
        named["SCALE_MODE"] = range(N["SCALE_PER_BATCH_SCALAR_32F"])
    made = make(stem, *arguments)
    # No release logs the strides. cuBLAS 11 has a private attribute with the batch mode's number.
    unlogged = ["emulation_descriptor", "alpha_vector_batch_stride"]
    unlogged += ["alpha_batch_stride", "beta_batch_stride", "batch_invariance_flags"]
    unlogged += ["batch_mode"] if sys.argv[2].endswith(".11") else []
    for name, (_, _, meaning) in made.fields.items():
        if name not in unlogged and chance.random() < 0.4:
            plain = {"POINTER": [0x1000, 0x2004], "FLOAT": [0x3FC00000]}.get(meaning, [1, 2, 64])
            made.set(name, chance.choice(named.get(meaning, plain)))
    return made


def described():
    chance, results, found, one = random.Random(1), ctypes.c_buffer(96), c_int(), c_float(1)
    for m in range(1, 41):
        a, b, c, d = (scrambled(chance, "MatrixLayout", 0, m, 8, 64).address for _ in range(4))
        desc = scrambled(chance, "MatmulDesc", N["COMPUTE_32F"], 0)
        preference = scrambled(chance, "MatmulPreference").address
        library.cublasLtMatmulAlgoGetHeuristic(
            None, desc.address, a, b, c if m % 5 else None, d, preference, 1, results, byref(found)
        )
        transform = make("MatrixTransformDesc", 0, transa=m % 2, transb=m % 3).address
        second = (byref(one), c_void_p(0x2000), b) if m % 4 else (byref(c_float(0)), None, None)
        first, output = (byref(one), c_void_p(0x1000), a), (c_void_p(0x3000), c)
        library.cublasLtMatrixTransform(None, transform, *first, *second, *output, None)


def launched():
    driver, context, handle, memory = ctypes.CDLL("libcuda.so.1"), *(c_void_p() for _ in range(3))
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == library.cublasLtCreate(byref(handle)) == 0
    assert driver.cuMemAlloc_v2(byref(memory), c_size_t(64 << 20)) == 0
    assert driver.cuMemsetD8_v2(memory, 0, c_size_t(64 << 20)) == 0
    a, b, c, d, extra, workspace = (c_void_p(memory.value + (i << 23)) for i in range(6))

    def product(m, types, compute="COMPUTE_32F", scale="R_32F", beta=0, to=d, layout=None, **desc):
        desc = make("MatmulDesc", N[compute], N[scale], **desc)
        layouts = [
            make("MatrixLayout", N[type_name], *sizes, 512, **layout or {}).address
            for type_name, sizes in zip(types, [(256, m), (256, 64), (m, 64), (m, 64)], strict=True)
        ]
        desc.set("transa", N["OP_T"])
        preference = make("MatmulPreference", max_workspace_bytes=1 << 22).address
        results, found = ctypes.c_buffer(96), c_int()
        library.cublasLtMatmulAlgoGetHeuristic(
            handle, desc.address, *layouts, preference, 1, results, byref(found)
        )
        number = c_double if scale.endswith("64F") else c_int if scale == "R_32I" else c_float
        scalars = [(number * 2)(1, 0), (number * 2)(beta, 0)]
        alpha, beta = (extra, extra) if desc.values()["pointer_mode"] else scalars
        for algo in (results, None) if found.value else ():
            operands = a, layouts[0], b, layouts[1], beta, c, layouts[2], to, layouts[3]
            status = library.cublasLtMatmul(
                handle, desc.address, alpha, *operands, algo, workspace, c_size_t(1 << 22), None
            )
            assert status == 0, (m, status)

    half, single = ["R_16BF"] * 4, ["R_32F"] * 4
    product(16, half)
    product(32, half, beta=1, to=c)
    product(48, half, epilogue="EPILOGUE_GELU_BIAS", bias_pointer=extra.value)
    product(64, single, "COMPUTE_32F_FAST_TF32", pointer_mode="POINTER_MODE_DEVICE")
    product(80, single, layout={"order": "ORDER_ROW"})
    product(96, half, layout={"batch_count": 3, "strided_batch_offset": 1 << 18})
    product(112, ["R_8I", "R_8I", "R_32I", "R_32I"], "COMPUTE_32I", "R_32I")
    product(128, ["R_64F"] * 4, "COMPUTE_64F", "R_64F", beta=0.5)
    product(144, ["C_32F"] * 4, scale="C_32F")
    product(160, ["C_32F"] * 4, scale="C_32F", beta=2)
    product(176, ["R_8F_E4M3"] * 2 + half[2:], a_scale_pointer=extra.value, fast_accum=1)
    product(192, half, layout={"order": "ORDER_ROW"}, epilogue="EPILOGUE_BIAS")
    product(208, half, scale="R_64F")
    assert driver.cuCtxSynchronize() == 0


{"described": described, "launched": launched}[sys.argv[1]]()

"""Calls a real cuBLASLt through ctypes, with a null handle: descriptors.py SCENARIO LIBRARY...

Each call has an m of its own. After it, a JSON line gives what the library's getters say.
"""

import ctypes
import json
import random
import sys
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p

from support.tables import rows

F32, COMPUTE_32F = 0, 68
ONE, DEVICE = c_float(1), c_void_p(0x100000)
STEMS = {
    "MatrixLayout": "GS_LAYOUT_FIELDS",
    "MatmulDesc": "GS_DESC_FIELDS",
    "MatrixTransformDesc": "GS_TRANSFORM_FIELDS",
    "MatmulPreference": "GS_PREFERENCE_FIELDS",
    "MatmulAlgoConfig": "GS_ALGO_FIELDS",
    "EmulationDesc": "GS_EMULATION_FIELDS",
}


class Descriptor:
    def __init__(self, library, stem, *arguments, memory=None):
        """Made by the library, or in the caller's memory."""
        self.library, self.stem = library, stem
        self.fields = {
            name: (int(number), getattr(ctypes, "c_" + c_type[:-2].replace("ptr", "64")), meaning)
            for name, number, c_type, _, meaning in rows(STEMS[stem])
            if number != "GS_NO_ATTRIBUTE"
        }
        self.address, self.memory = ctypes.cast(memory, c_void_p), memory
        if stem == "MatmulAlgoConfig":
            return
        arguments = map(c_int64, arguments)
        if memory:
            assert self.call("Init_internal", self.address, c_size_t(len(memory)), *arguments) == 0
        else:
            assert self.call("Create", byref(self.address), *arguments) == 0

    def call(self, verb, *arguments):
        return self.library[f"cublasLt{self.stem}{verb}"](*arguments)

    def set(self, name, value, size=None):
        number, c_type, _ = self.fields[name]
        size = c_size_t(size or ctypes.sizeof(c_type))
        return self.call("SetAttribute", self.address, number, byref(c_type(value)), size)

    def values(self):
        found = {}
        for name, (number, c_type, _) in self.fields.items():
            value, size = c_type(), c_size_t(ctypes.sizeof(c_type))
            if self.call("GetAttribute", self.address, number, byref(value), size, None) == 0:
                found[name] = value.value
        return found

    def scramble(self, chance, keep=("rows", "emulation_descriptor")):
        """Tries a value on each attribute. The library refuses some."""
        for name, (_, _, meaning) in self.fields.items():
            if name not in keep and chance.random() < 0.8:
                plain = chance.choice([1, 2, 3, 4, 6, 14, 64, 100, 1 << 33])
                self.set(name, {"POINTER": plain * 8, "FLOAT": 0x3FC00000}.get(meaning, plain))


class Caller:
    def __init__(self, path, first_m):
        self.path, self.library, self.m = path, ctypes.CDLL(path), first_m

    def make(self, stem, *arguments, memory=None):
        return Descriptor(self.library, stem, *arguments, memory=memory)

    def desc(self, memory=None):
        return self.make("MatmulDesc", COMPUTE_32F, F32, memory=memory)

    def layout(self, memory=None):
        return self.make("MatrixLayout", F32, 2, 3, 4, memory=memory)

    def output(self):
        self.m += 1
        return self.make("MatrixLayout", F32, self.m, 3, self.m)

    def tell(self, status, **descriptors):
        values = {key: made.values() for key, made in descriptors.items() if made}
        print(json.dumps({"m": self.m, "path": self.path, "status": status, "values": values}))

    def matmul(self, desc, a, b=None, c=None, algo=None, emulation=None):
        b, c, d = b or a, c or a, self.output()
        operands = [byref(ONE), DEVICE, a.address, DEVICE, b.address, byref(ONE), DEVICE, c.address]
        rest = [DEVICE, d.address, algo and algo.address, None, c_size_t(0), None]
        status = self.library.cublasLtMatmul(None, desc.address, *operands, *rest)
        self.tell(status, desc=desc, a=a, b=b, c=c, d=d, algo=algo, emulation=emulation)

    def query(self, desc, a, preference):
        d, results = self.output(), ctypes.create_string_buffer(256)
        descriptors = [made.address for made in (desc, a, a, a, d, preference)]
        find = self.library.cublasLtMatmulAlgoGetHeuristic
        status = find(None, *descriptors, 1, results, byref(c_int64()))
        self.tell(status, desc=desc, a=a, d=d, preference=preference)

    def transform(self, desc, a, b):
        c = self.output()
        operands = [byref(ONE), DEVICE, a.address, byref(ONE), DEVICE, b.address, DEVICE, c.address]
        status = self.library.cublasLtMatrixTransform(None, desc.address, *operands, None)
        self.tell(status, desc=desc, a=a, b=b, c=c, d=c)


def every_attribute(caller):
    chance = random.Random(caller.m)
    desc, a, b, c = caller.desc(), caller.layout(), caller.layout(), caller.layout()
    preference = caller.make("MatmulPreference")
    transform = caller.make("MatrixTransformDesc", F32)
    algo = caller.make("MatmulAlgoConfig", memory=ctypes.create_string_buffer(64))
    for _ in range(30):
        caller.matmul(desc, a, b, c, algo)
        caller.query(desc, a, preference)
        caller.transform(transform, a, b)
        for descriptor in (desc, a, b, c, preference, transform, algo):
            descriptor.scramble(chance)


def emulation(caller):
    chance = random.Random(caller.m)
    desc, settings = caller.desc(), caller.make("EmulationDesc")
    assert desc.set("emulation_descriptor", settings.address.value) == 0
    for _ in range(5):
        caller.matmul(desc, caller.layout(), emulation=settings)
        settings.scramble(chance)


def in_callers_memory(caller):
    desc = caller.desc(ctypes.create_string_buffer(256))
    a, other = (caller.layout(ctypes.create_string_buffer(64)) for _ in range(2))
    caller.matmul(desc, a)
    desc.set("transa", 1)
    a.set("ld", 40)
    caller.matmul(desc, a)

    # Assigned over a descriptor that has been seen, and then set further.
    other.set("order", 1)
    ctypes.memmove(a.memory, other.memory, 64)
    caller.matmul(desc, a)
    other.set("cols", 50)
    ctypes.memmove(a.memory, other.memory, 64)
    a.set("batch_count", 6)
    caller.matmul(desc, a)

    # Copied to where no descriptor has been.
    desc.memory = ctypes.create_string_buffer(desc.memory.raw, 256)
    desc.address = ctypes.cast(desc.memory, c_void_p)
    caller.matmul(desc, a)

    # The same memory, as a descriptor of another kind.
    caller.matmul(caller.desc(), caller.layout(desc.memory))


def reused_addresses(caller):
    desc = caller.desc()
    for round in range(20):
        a = caller.layout()
        if round % 2:
            a.set("batch_count", round)
        caller.matmul(desc, a)
        a.call("Destroy", a.address)
        desc.set("epilogue", 4)
        desc.call("Destroy", desc.address)
        desc = caller.desc()


def more_than_are_shadowed(caller):
    desc, layouts = caller.desc(), [c_void_p() for _ in range(20_000)]
    for ld, address in enumerate(layouts):
        caller.library.cublasLtMatrixLayoutCreate(byref(address), *map(c_int64, (F32, 2, 3, ld)))
    a = caller.layout()
    for a.address in layouts[::1000]:
        a.set("order", 1)
        caller.matmul(desc, a)


def grouped_layouts(caller):
    a, arguments = caller.layout(), (F32, 5, DEVICE, DEVICE, DEVICE)
    caller.library.cublasLtGroupedMatrixLayoutInit_internal(a.address, c_size_t(112), *arguments)
    assert a.values()["batch_count"] == 5
    caller.matmul(caller.desc(), a)
    assert caller.library.cublasLtGroupedMatrixLayoutCreate(byref(a.address), *arguments) == 0
    caller.matmul(caller.desc(), a)


def changed_unseen(caller):
    a, other = caller.layout(), caller.make("MatrixLayout", F32, 7, 8, 9)
    ctypes.memmove(a.address, other.address, 32)
    caller.matmul(caller.desc(), a)


def refused_settings(caller):
    desc, a = caller.desc(), caller.layout()
    assert desc.set("transa", 1, size=1) != 0
    assert a.set("ld", 99, size=4) != 0
    caller.matmul(desc, a)


if __name__ == "__main__":
    for index, path in enumerate(sys.argv[2:]):
        globals()[sys.argv[1]](Caller(path, 1000 * (index + 1)))

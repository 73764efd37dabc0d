"""JAX, which looks cuBLAS's functions up on the library's handle."""

import os

import jax
import numpy
from jax import numpy as jnp


def configure(repeatable):
    # XLA reads these at its first use. Its own GEMM kernels would keep the work from cuBLAS, and
    # tuning would choose by the clock.
    flags = ["--xla_gpu_enable_triton_gemm=false"] + repeatable * ["--xla_gpu_autotune_level=0"]
    os.environ["XLA_FLAGS"] = " ".join(flags)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def to_bytes(array):
    return numpy.asarray(array).tobytes()


def wait(outputs):
    jax.block_until_ready(outputs)


def products():
    generator, device = numpy.random.default_rng(0), jax.devices("gpu")[0]

    def random(dtype, *shape):
        return jax.device_put(generator.standard_normal(shape).astype(dtype), device)

    types = jnp.bfloat16, jnp.float16, jnp.float32
    pairs = [(random(t, 256, 512), random(t, 512, 384)) for t in types]
    pairs.append((random(jnp.bfloat16, 4, 128, 256), random(jnp.bfloat16, 4, 256, 192)))
    layer = [random(jnp.float32, *shape) for shape in ((320, 256), (256, 640), (640,))]

    @jax.jit
    def multiply(pairs, inputs, weights, bias):
        return [*(a @ b for a, b in pairs), jax.nn.relu(inputs @ weights + bias)]

    return lambda: multiply(pairs, *layer)

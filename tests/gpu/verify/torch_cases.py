"""PyTorch programs with a fault each. Prints how many terms `a @ b.t()` loses on ones."""

import torch

torch.manual_seed(0)


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(*shape, device="cuda").to(dtype)


def lost_terms(k):
    """Only the last terms are not zero, so that BF16 holds the count."""
    ones = torch.zeros(64, k, device="cuda", dtype=torch.bfloat16)
    ones[:, -128:] = 1
    return 128 - int((ones @ ones.t())[0, 0])


k = next((k for k in range(16384, 30000, 8) if lost_terms(k)), None)
print("k", k, "loses", k and lost_terms(k))
if k:
    a, b = normal(64, k), normal(64, k)
    a @ b.t()

torch.backends.cuda.matmul.allow_tf32 = True
normal(256, 256, dtype=torch.float32) @ normal(256, 256, dtype=torch.float32)
torch.backends.cuda.matmul.allow_fp16_accumulation = True
normal(512, 4096, dtype=torch.float16) @ normal(4096, 512, dtype=torch.float16)
torch.cuda.synchronize()

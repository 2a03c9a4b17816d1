"""Compiles and runs one kernel. Triton takes its device and its memory from torch."""

import torch
import triton
import triton.language as tl
from harness import Job


@triton.jit  # type: ignore[untyped-decorator]
def multiply_add(left, right, result, count: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.arange(0, count)
    value = tl.load(left + at)
    tl.store(result + at, value * tl.load(right + at) + value)


def work(job: Job) -> None:
    operands = job.begin("kernel")
    torch.cuda.set_device(job.gpu)
    left, right = (torch.tensor(operand.values, device="cuda") for operand in operands)
    result = torch.zeros_like(left)
    compiled = multiply_add[(1,)](left, right, result, count=len(left))
    job.require_gpu(compiled is not None, "TRITON_INTERPRET")
    job.deliver(result.tolist())

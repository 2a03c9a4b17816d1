"""Compiles and runs one kernel."""

from harness import Job
from numba import config, cuda


def multiply_add(left, right, result):  # type: ignore[no-untyped-def]
    at = cuda.grid(1)
    result[at] = left[at] * right[at] + left[at]


def work(job: Job) -> None:
    operands = job.begin("kernel")
    job.require_gpu(not config.ENABLE_CUDASIM, "NUMBA_ENABLE_CUDASIM")
    cuda.select_device(job.gpu)
    left, right = (cuda.to_device(operand.array().ravel()) for operand in operands)
    result = cuda.device_array_like(left)
    cuda.jit(multiply_add)[1, left.size](left, right, result)
    job.deliver(result.copy_to_host())

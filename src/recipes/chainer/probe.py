"""Chainer convolves through cuDNN where CuPy has it, and with CuPy's own kernels otherwise."""

import chainer
from harness import Job


def work(job: Job) -> None:
    cuda, functions = chainer.backends.cuda, chainer.functions
    cuda.check_cuda_available()
    cuda.get_device_from_id(job.gpu).use()
    tasks = (("product", functions.matmul), ("convolution", functions.convolution_2d))
    for task, operation in tasks:
        result = operation(*[cuda.to_gpu(each.array(), job.gpu) for each in job.begin(task)]).array
        job.require_gpu(isinstance(result, cuda.ndarray), type(result))
        job.deliver(cuda.to_cpu(result).flat)

"""The product goes through cuBLAS. The convolution's kernels are compiled now, from headers."""

import cupy
from harness import Job


def work(job: Job) -> None:
    cupy.cuda.Device(job.gpu).use()
    left, right = (cupy.asarray(each.array()) for each in job.begin("product"))
    job.deliver(left.dot(right).get().flat)

    image, weights = (cupy.asarray(each.array()) for each in job.begin("convolution"))
    _, _, height, width = weights.shape
    rows, columns = image.shape[2] - height + 1, image.shape[3] - width + 1
    terms = [
        image[:, :, y : y + rows, x : x + columns] * weights[:, :, y : y + 1, x : x + 1]
        for y in range(height)
        for x in range(width)
    ]
    job.deliver(sum(terms[1:], terms[0]).sum(axis=1).get().flat)

"""Takes JAX's default backend, as a program does, so that a fallback shows as one."""

import jax
from harness import Job


def work(job: Job) -> None:
    job.require_gpu(jax.default_backend() == "gpu", jax.default_backend())
    device = jax.devices()[job.gpu]
    left, right = (jax.device_put(each.array(), device) for each in job.begin("product"))
    job.deliver(jax.device_get(jax.numpy.matmul(left, right)).flat)
    image, weights = (jax.device_put(each.array(), device) for each in job.begin("convolution"))
    job.deliver(jax.device_get(jax.lax.conv(image, weights, (1, 1), "VALID")).flat)

"""TensorFlow moves work to the CPU by itself, so each result is asked where it is."""

import tensorflow
from harness import Job


def work(job: Job) -> None:
    gpus = tensorflow.config.experimental.list_physical_devices("GPU")
    job.require_gpu(len(gpus) > job.gpu, "CPU")
    # It would otherwise start on every GPU, beside the probes that run there.
    tensorflow.config.experimental.set_visible_devices(gpus[job.gpu], "GPU")
    with tensorflow.device("/GPU:0"):
        result = tensorflow.matmul(*[each.array() for each in job.begin("product")])
        job.require_gpu("GPU" in result.device, result.device)
        job.deliver(result.numpy().flat)

        image, weights = (each.array() for each in job.begin("convolution"))
        image, weights = image.transpose(0, 2, 3, 1), weights.transpose(2, 3, 1, 0)
        result = tensorflow.nn.conv2d(image, weights, strides=1, padding="VALID")
        job.require_gpu("GPU" in result.device, result.device)
        job.deliver(result.numpy().transpose(0, 3, 1, 2).flat)

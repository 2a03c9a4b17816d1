"""For TensorRT 7 and later. The GPU's memory comes from the driver, so nothing else is needed."""

import ctypes
import functools
import operator
import os
from typing import Any

import onnx_models
import tensorrt
from harness import Job

WORKSPACE_BYTES = 256 << 20


class Gpu:
    def __init__(self, ordinal: int) -> None:
        self.driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), ordinal)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: Any) -> None:
        status = getattr(self.driver, name)(*arguments)
        if status:
            meaning = ctypes.c_char_p()
            self.driver.cuGetErrorName(status, ctypes.byref(meaning))
            raise RuntimeError(name, status, (meaning.value or b"").decode())

    def upload(self, values: Any) -> ctypes.c_uint64:
        address, size = ctypes.c_uint64(), ctypes.c_size_t(ctypes.sizeof(values))
        self.call("cuMemAlloc_v2", ctypes.byref(address), size)
        self.call("cuMemcpyHtoD_v2", address, values, size)
        return address

    def download(self, address: ctypes.c_uint64, values: Any) -> None:
        self.call("cuCtxSynchronize")
        self.call("cuMemcpyDtoH_v2", values, address, ctypes.c_size_t(ctypes.sizeof(values)))


def require(result: Any, call: str) -> Any:
    """TensorRT logs the reason, and returns None or False."""
    if result is None or result is False:
        raise RuntimeError(call, result)
    return result


def build_engine(logger: Any, runtime: Any, model: bytes) -> Any:
    builder = tensorrt.Builder(logger)
    explicit = getattr(tensorrt.NetworkDefinitionCreationFlag, "EXPLICIT_BATCH", None)
    network = builder.create_network(0 if explicit is None else 1 << int(explicit))
    parser = tensorrt.OnnxParser(network, logger)
    if not parser.parse(model):
        raise RuntimeError(*[str(parser.get_error(i)) for i in range(parser.num_errors)])
    config = builder.create_builder_config()
    if hasattr(config, "builder_optimization_level"):
        config.builder_optimization_level = 0
    if not hasattr(config, "set_memory_pool_limit"):
        config.max_workspace_size = WORKSPACE_BYTES
    if not hasattr(builder, "build_serialized_network"):
        return require(builder.build_engine(network, config), "build_engine")
    plan = require(builder.build_serialized_network(network, config), "build_serialized_network")
    return require(runtime.deserialize_cuda_engine(plan), "deserialize_cuda_engine")


def work(job: Job) -> None:
    gpu = Gpu(job.gpu)
    logger = tensorrt.Logger(tensorrt.Logger.WARNING)
    runtime = tensorrt.Runtime(logger)
    for task in onnx_models.TASKS:
        operands = job.begin(task)
        engine = build_engine(logger, runtime, onnx_models.model(job, task, operands))
        context = require(engine.create_execution_context(), "create_execution_context")
        image = (ctypes.c_float * len(operands[0].values))(*operands[0].values)
        count = functools.reduce(operator.mul, onnx_models.result_shape(task, operands))
        result = (ctypes.c_float * count)(*[float("nan")] * count)
        source, target = gpu.upload(image), gpu.upload(result)
        require(context.execute_v2([source.value, target.value]), "execute_v2")
        gpu.download(target, result)
        job.deliver(result)
        del context, engine  # in this order

"""A listed provider proves little, so the profile says which provider ran each node."""

import json
import os
from typing import Any, Set

import onnx_models
import onnxruntime
from harness import Job

PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


def providers_used(session: Any) -> Set[str]:
    with open(session.end_profiling()) as file:
        nodes = [event.get("args", {}) for event in json.load(file)]
    return {
        node["provider"]
        for node in nodes
        if "provider" in node and not node.get("op_name", "").startswith("Memcpy")
    }


def work(job: Job) -> None:
    wanted = PROVIDERS[job.provider]
    for task in onnx_models.TASKS:
        operands = job.begin(task)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_profiling = True
        options.profile_file_prefix = os.path.join(job.folder, f"{os.getpid()}-{task}")
        session = onnxruntime.InferenceSession(
            onnx_models.model(job, task, operands),
            options,
            providers=[(wanted, {"device_id": str(job.gpu)})],
        )
        (result,) = session.run(None, {"image": operands[0].array()})
        job.require_gpu(wanted in session.get_providers(), ", ".join(session.get_providers()))
        used = providers_used(session)
        job.require_gpu(used == {wanted}, ", ".join(sorted(used)))
        job.deliver(result.flat)

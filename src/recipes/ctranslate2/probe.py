"""CTranslate2 has no single operations, so a tiny Whisper encoder convolves and multiplies.

The reference is the same encoder on CTranslate2's CPU backend.
"""

import os
from typing import Any

import ctranslate2
import numpy
from harness import Job

MELS, WIDTH, FRAMES, HEADS = 8, 16, 32, 2


def save_model(folder: str, random: Any) -> None:
    def fill(layer: Any, *shape: int) -> None:
        layer.weight = random.uniform(-0.3, 0.3, shape).astype("float32")
        layer.bias = numpy.zeros(shape[0], "float32")

    def normalise(layer: Any) -> None:
        layer.gamma, layer.beta = numpy.ones(WIDTH, "float32"), numpy.zeros(WIDTH, "float32")

    def fill_block(block: Any, parts: Any, *multiples: int) -> None:
        normalise(block.layer_norm)
        for index, multiple in enumerate(multiples):
            fill(parts[index], multiple * WIDTH, WIDTH)

    spec = ctranslate2.specs.WhisperSpec(1, HEADS, 1, HEADS)
    fill(spec.encoder.conv1, WIDTH, MELS, 3)
    fill(spec.encoder.conv2, WIDTH, WIDTH, 3)
    for half in (spec.encoder, spec.decoder):
        (layer,) = half.layer
        half.position_encodings.encodings = numpy.zeros((FRAMES // 2, WIDTH), "float32")
        normalise(half.layer_norm)
        fill_block(layer.self_attention, layer.self_attention.linear, 3, 1)
        fill_block(layer.ffn, [layer.ffn.linear_0, layer.ffn.linear_1], 1, 1)
    attention = spec.decoder.layer[0].attention
    fill_block(attention, attention.linear, 1, 2, 1)
    words = ["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>", "<|nospeech|>"]
    spec.decoder.embeddings.weight = numpy.zeros((len(words), WIDTH), "float32")
    fill(spec.decoder.projection, len(words), WIDTH)
    spec.register_vocabulary(words)
    spec.validate()
    os.mkdir(folder)
    spec.save(folder)


def encode(folder: str, features: Any, device: str, index: int) -> Any:
    model = ctranslate2.models.Whisper(folder, device, device_index=index, compute_type="float32")
    return numpy.array(model.encode(ctranslate2.StorageView.from_array(features), to_cpu=True))


def work(job: Job) -> None:
    job.begin("encoder")
    folder, random = os.path.join(job.folder, str(os.getpid())), numpy.random.RandomState(0)
    save_model(folder, random)
    features = random.uniform(-1, 1, (1, MELS, FRAMES)).astype("float32")
    job.deliver(encode(folder, features, "cpu", 0).flat, "reference")
    job.deliver(encode(folder, features, "cuda", job.gpu).flat)

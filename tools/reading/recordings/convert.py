"""Turn OpenAI's own Whisper weights into CTranslate2's format. The library's converter would need PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

SECONDS_PER_TIME_TOKEN = 0.02


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights = _Weights(source)
    for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights.take(f"{name}.embed_positions.weight")
        weights.set_norm(stack.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(stack.layer):
            weights.set_layer(layer, f"{name}.layers.{number}")
    weights.set_linear(spec.encoder.conv1, "encoder.conv1")
    weights.set_linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights.take("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = spec.decoder.embeddings.weight.copy()

    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    numbers = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(numbers, key=lambda token: numbers[token])
    tokens += [f"<|{step * SECONDS_PER_TIME_TOKEN:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


class _Weights:
    def __init__(self, source: Path) -> None:
        self._arrays = {
            name: array for file in source.glob("model*.safetensors") for name, array in load_file(file).items()
        }

    def take(self, name: str) -> Any:
        return self._arrays.pop(f"model.{name}").astype(np.float32, copy=False)

    def set_layer(self, layer: Any, name: str) -> None:
        own = f"{name}.self_attn"
        self.set_norm(layer.self_attention.layer_norm, f"{own}_layer_norm")
        self.set_linear(layer.self_attention.linear[0], f"{own}.q_proj", f"{own}.k_proj", f"{own}.v_proj")
        self.set_linear(layer.self_attention.linear[1], f"{own}.out_proj")
        if name.startswith("decoder"):
            cross = f"{name}.encoder_attn"
            self.set_norm(layer.attention.layer_norm, f"{cross}_layer_norm")
            self.set_linear(layer.attention.linear[0], f"{cross}.q_proj")
            self.set_linear(layer.attention.linear[1], f"{cross}.k_proj", f"{cross}.v_proj")
            self.set_linear(layer.attention.linear[2], f"{cross}.out_proj")
        self.set_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        self.set_linear(layer.ffn.linear_0, f"{name}.fc1")
        self.set_linear(layer.ffn.linear_1, f"{name}.fc2")

    def set_norm(self, norm: Any, name: str) -> None:
        norm.gamma = self.take(f"{name}.weight")
        norm.beta = self.take(f"{name}.bias")

    def set_linear(self, linear: Any, *names: str) -> None:
        """Several projections are stacked into one. That of the keys has no bias."""
        matrices = [self.take(f"{name}.weight") for name in names]
        biases = []
        for name, matrix in zip(names, matrices, strict=True):
            if name.endswith("k_proj"):
                biases.append(np.zeros(len(matrix), np.float32))
            else:
                biases.append(self.take(f"{name}.bias"))
        linear.weight = np.concatenate(matrices)
        linear.bias = np.concatenate(biases)

"""Runs a GPT-2 on Hone's kernels. See model.md."""
# Some methods of PyOpenCL's arrays have no annotations.
# mypy: allow-untyped-calls, no-warn-return-any

import argparse
import json
import time
from pathlib import Path
from typing import Any

import gguf
import hone
import numpy as np
import pyopencl as cl
from huggingface_hub import snapshot_download
from pyopencl.array import Array, empty, to_device
from safetensors.numpy import load_file
from tokenizers import CompiledTokenizer, Tokenizer

Host = np.ndarray[Any, Any]


def load(model: str) -> tuple[dict[str, Any], dict[str, Host], CompiledTokenizer]:
    """The configuration, weights and tokenizer, from a folder or else from the model hub."""
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = Path(model if Path(model).is_dir() else snapshot_download(model, allow_patterns=files))
    config = json.loads((folder / files[0]).read_text())
    if (config.get("model_type"), config.get("activation_function")) != ("gpt2", "gelu_new"):
        raise SystemExit(f"{model} is not a GPT-2")
    weights = {name.removeprefix("transformer."): each.astype(np.float32, copy=False)
               for name, each in load_file(folder / files[1]).items()}
    return config, weights, Tokenizer.from_file(str(folder / files[2])).compile()


class Model:
    def __init__(self, handle: hone.Handle, config: dict[str, Any], weights: dict[str, Host], format: str) -> None:
        self.hone, self.config, self.format = handle, config, format
        self.tokens, self.positions = weights["wte.weight"], weights["wpe.weight"]
        self.weights: dict[str, Array] = {}
        for name, each in weights.items():
            if name == "wte.weight" or (".c_" in name and each.ndim == 2):
                each = np.ascontiguousarray(each if name == "wte.weight" else each.T)  # a row for each output
                if format != "single":
                    each = gguf.quants.quantize(each, gguf.GGMLQuantizationType[self.format_of(name).upper()])
            self.weights[name] = to_device(handle.queue, each)
        # Each layer's projection writes Q, K and V straight into its cache, a row for each token.
        self.caches = [self.new(len(self.positions), 3 * config["n_embd"]) for _ in range(config["n_layer"])]

    def format_of(self, name: str) -> str:
        """The output layer suffers most from rounding, so it keeps 8 bits."""
        return "q8_0" if name.startswith("wte") else self.format

    def new(self, *shape: int) -> Array:
        return empty(self.hone.queue, shape, np.float32)

    def norm(self, name: str, x: Array) -> Array:
        y = self.new(*x.shape)
        self.hone.layer_norm(self.config["layer_norm_epsilon"], x, self.weights[f"{name}.weight"],
                             self.weights[f"{name}.bias"], y)
        return y

    def linear(self, name: str, x: Array, y: Array, activation: str = "none", residual: Array | None = None) -> Array:
        weight, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        if self.format == "single":
            self.hone.linear(1.0, x, weight, bias, residual, y, transw="T", activation=activation)
            return y
        # A linear layer without inputs supplies what qgemm lacks: first the bias and residual, then the activation.
        self.hone.linear(0.0, None, None, bias, residual, y, inputs=0)
        self.hone.qgemm(1.0, weight.data, x, 1.0, y, format=self.format_of(name), lda=weight.shape[1])
        if activation != "none":
            product, y = y.reshape(y.size), self.new(*y.shape)
            self.hone.linear(0.0, None, None, product, None, y.reshape(1, y.size), inputs=0, activation=activation)
        return y

    def by_head(self, x: Array, parts: int) -> Array:
        """A view of [token][part][head][element] as [part][head][token][element]."""
        return x.reshape(len(x), parts, self.config["n_head"], -1).transpose((1, 2, 0, 3))

    def logits(self, tokens: list[int], seen: int, last: int) -> Array:
        """Takes the tokens that follow the `seen` ones in the cache, and predicts from each of the `last`."""
        x = to_device(self.hone.queue, self.tokens[tokens] + self.positions[seen:seen + len(tokens)])
        end, attended, hidden = seen + len(tokens), self.new(*x.shape), self.new(len(x), 4 * x.shape[1])
        for layer, cache in enumerate(self.caches):
            self.linear(f"h.{layer}.attn.c_attn", self.norm(f"h.{layer}.ln_1", x), cache[seen:end])
            qkv = self.by_head(cache[:end], 3)
            self.hone.attention(qkv.shape[-1] ** -0.5, qkv[0, :, seen:], qkv[1], qkv[2], None,
                                self.by_head(attended, 1), causal=1)
            self.linear(f"h.{layer}.attn.c_proj", attended, x, residual=x)
            activated = self.linear(f"h.{layer}.mlp.c_fc", self.norm(f"h.{layer}.ln_2", x), hidden, "gelu_tanh")
            self.linear(f"h.{layer}.mlp.c_proj", activated, x, residual=x)
        return self.linear("wte", self.norm("ln_f", x[-last:]), self.new(last, len(self.tokens)))

    def greedy(self, prompt: list[int], count: int) -> list[int]:
        tokens, seen = list(prompt), 0
        for _ in range(count):
            logits, seen = self.logits(tokens[seen:], seen, 1), len(tokens)
            tokens.append(int(logits.get().argmax()))
        return tokens[len(prompt):]

    def perplexity(self, tokens: list[int]) -> float:
        logits = self.logits(tokens[:-1], 0, len(tokens) - 1)
        self.hone.softmax(1.0, logits, logits)
        return float(np.exp(-np.log(logits.get()[np.arange(len(logits)), tokens[1:]]).mean()))


PROMPT = "The best way to make a program faster is"
PARAGRAPH = (
    "The town lies at the mouth of a river, where the water is deep enough for large ships. For most of its history "
    "the people lived by fishing and by trade with the cities to the south. When the railway arrived, at the end of "
    "the nineteenth century, the population doubled in ten years, and new streets were built on the hills above the "
    "harbour. Today the old warehouses have been turned into shops and restaurants, and many visitors come in the "
    "summer to walk along the coast.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="distilbert/distilgpt2", help="a name on the hub, or a folder")
    parser.add_argument("--formats", nargs="+", choices=["single", "q8_0", "q4_0"], default=["single", "q8_0", "q4_0"])
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=32)
    given = parser.parse_args()
    config, weights, tokenizer = load(given.model)
    prompt = tokenizer.encode(given.prompt).ids
    if not (prompt and 0 < given.tokens <= config["n_positions"] - len(prompt)):
        parser.error(f"it needs a prompt and some tokens, which are at most {config['n_positions']} together")
    with hone.Handle(cl.CommandQueue(cl.create_some_context(interactive=False))) as handle:
        for format in given.formats:
            model = Model(handle, config, weights, format)
            perplexity = model.perplexity(tokenizer.encode(PARAGRAPH).ids)
            model.greedy(prompt, min(given.tokens, 2))  # builds the kernels
            start = time.perf_counter()
            tokens = model.greedy(prompt, given.tokens)
            rate = len(tokens) / (time.perf_counter() - start)
            print(f"{format}: perplexity {perplexity:.2f}, {rate:.0f} tokens/s: {tokenizer.decode(tokens)!r}")


if __name__ == "__main__":
    main()

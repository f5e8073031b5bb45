"""Checks docs/gpt2.py against the same model in plain NumPy. .ci/model runs it."""

import sys

import gguf
import gpt2
import hone
import numpy as np
import pyopencl as cl


def reference(config, weights, tokens):
    """The logits after each token, with no cache."""
    def norm(name, x):
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + config["layer_norm_epsilon"])
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(name, x):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    n = len(tokens)
    x = weights["embedding"][tokens] + weights["wpe.weight"][:n]
    for layer in (f"h.{index}" for index in range(config["n_layer"])):
        projected = linear(f"{layer}.attn.c_attn", norm(f"{layer}.ln_1", x))
        q, k, v = projected.reshape(n, 3, config["n_head"], -1).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(n, dtype=bool), q @ k.transpose(0, 2, 1) * q.shape[-1] ** -0.5, -np.inf)
        terms = np.exp(scores - scores.max(-1, keepdims=True))
        attended = terms / terms.sum(-1, keepdims=True) @ v
        x = x + linear(f"{layer}.attn.c_proj", attended.transpose(1, 0, 2).reshape(n, -1))
        h = linear(f"{layer}.mlp.c_fc", norm(f"{layer}.ln_2", x))
        x = x + linear(f"{layer}.mlp.c_proj", h / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h * h * h))))
    return norm("ln_f", x) @ weights["wte.weight"].T


def perplexity(logits, tokens):
    shifted = (logits - logits.max(-1, keepdims=True))[:-1].astype(np.float64)
    return np.exp(np.mean(np.log(np.exp(shifted).sum(-1)) - shifted[np.arange(len(shifted)), tokens[1:]]))


def as_quantised(model, weights):
    """The weights that the model's blocks stand for, as gguf decodes them."""
    decoded = {"embedding": weights["wte.weight"], **weights}
    for name, array in model.weights.items():
        if array.dtype == np.uint8:
            values = gguf.quants.dequantize(array.get(), gguf.GGMLQuantizationType[model.format_of(name).upper()])
            decoded[name] = values if name == "wte.weight" else values.T
    return decoded


def main():
    config, weights, tokenizer = gpt2.load(sys.argv[1] if len(sys.argv) > 1 else "distilbert/distilgpt2")
    prompt, paragraph = tokenizer.encode(gpt2.PROMPT).ids, tokenizer.encode(gpt2.PARAGRAPH).ids
    handle = hone.Handle(cl.CommandQueue(cl.create_some_context(interactive=False)))
    for format in ("single", "q8_0", "q4_0"):
        model = gpt2.Model(handle, config, weights, format)
        exact = as_quantised(model, weights)
        got, wanted = model.perplexity(paragraph), perplexity(reference(config, exact, paragraph), paragraph)
        print(f"{format}: the perplexity is {got:.3f}, and NumPy's {wanted:.3f}")
        np.testing.assert_allclose(got, wanted, rtol=1e-3)
        # If each token is what the reference picks after those before it, its own greedy tokens are the same.
        tokens = model.greedy(prompt, 32 if format == "single" else 8)
        picked = reference(config, exact, prompt + tokens[:-1])[len(prompt) - 1:].argmax(-1)
        np.testing.assert_array_equal(tokens, picked)
        print(f"{format}: {len(tokens)} greedy tokens equal NumPy's")


main()

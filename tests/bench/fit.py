"""Compares eros fit's memory for SmolLM2-135M with the peak resident size of runs on the CPU."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import torch
from peer import Peer
from text import TARGETS, run_ours, save_random_model

TOKENS, LENGTH = 1024, 64


def computed_bytes(config, *flags):
    command = [Path(os.environ["EROS_BUILD"]) / "eros", "fit", "--json", "--link=pcie", *flags, config]
    one_card = json.loads(subprocess.check_output(command))["layouts"][0]
    return one_card["bytes_per_card"] - one_card["context_bytes"]


def main():
    options = argparse.Namespace(device="cpu", threads=2, repeat=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_random_model("smollm2-135m", "cpu", folder / "model")
        prompts = torch.randint(32768, (TOKENS // LENGTH, LENGTH)).tolist()
        Peer.load(folder / "model", prompts, TARGETS).save_case(folder)
        # The real model's head is its embedding.
        config = json.loads((folder / "model/config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": True}))
        for mode, training in ("inference", []), ("lora", ["--train"]):
            for precision, bits in ("bf16", []), ("4bit", ["--four-bits"]):
                computed = computed_bytes(folder, f"--mode={mode}", f"--precision={precision}")
                _, (_, measured) = run_ours(folder, training + bits, options)
                print(
                    f"{mode:10}{precision}  computed {computed / 1e9:.3f} GB"
                    f"  measured {measured / 1e9:.3f} GB  {computed / measured - 1:+.0%}"
                )


if __name__ == "__main__":
    main()

"""Stands for a user's model and data: a tiny random Llama, which counts its steps in a buffer."""

import torch
from halfway import note_step
from transformers import LlamaConfig, LlamaForCausalLM


def count_step(module, _):
    module.steps += 1
    note_step(int(module.steps), stop_at=35)


torch.manual_seed(1)
model = LlamaForCausalLM(
    LlamaConfig(
        vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
)
model.register_buffer("steps", torch.zeros(()))
model.register_forward_pre_hook(count_step)
dataset = [{"input_ids": row, "labels": row} for row in torch.randint(32, (200, 12))]

"""The decoders that text.py times, one to a class. Each imports its own library.

A decoder has `adapters` by PEFT's names, and is told whether to compute activations again going
back. None keeps the vocabulary-sized head, which the text branch does not use either.
"""

import json

import torch
from peer import ALPHA, RANK, adapters_of
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from torch.utils.checkpoint import checkpoint
from transformers import AutoModelForCausalLM, BitsAndBytesConfig


class PyTorch:
    """transformers and PEFT."""

    def __init__(self, folder, targets, dtype, device):
        self.model = self.load(folder, targets, dtype, device)
        self.model.get_base_model().lm_head.weight = None
        self.decoder = self.model.get_base_model().model
        self.adapters = adapters_of(self.model)

    def load(self, folder, targets, dtype, device, **more):
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, device_map=device, **more)
        model = get_peft_model(model, LoraConfig(r=RANK, lora_alpha=ALPHA, target_modules=targets))
        # Under autocast, a copy of each adapter's input in FP32 would be wasted.
        for module in model.modules():
            if hasattr(module, "cast_input_dtype_enabled"):
                module.cast_input_dtype_enabled = False
        return model

    def convert(self, name, tensor, saving):
        """Between an adapter's or its gradient's layout here, and that in PEFT's file."""
        return tensor

    def set_training(self, training, recompute):
        self.model.train(training)
        if recompute:
            self.model.gradient_checkpointing_enable({"use_reentrant": False})
        else:
            self.model.gradient_checkpointing_disable()

    def embed(self, ids):
        return self.decoder.embed_tokens(ids)

    def decode(self, embeddings):
        return self.decoder(inputs_embeds=embeddings, use_cache=False).last_hidden_state


class Bitsandbytes(PyTorch):
    """The same with NF4 in blocks of 64, as ours is."""

    def load(self, folder, targets, dtype, device):
        nf4 = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
        return super().load(folder, targets, dtype, device, quantization_config=nf4)


class Unsloth(PyTorch):
    """With its defaults: quantised scales, and checkpoints that move to the host's memory.

    It fuses a block's projections only if all of them have adapters.
    """

    def load(self, folder, targets, dtype, device):
        from unsloth import FastLanguageModel

        model, _ = FastLanguageModel.from_pretrained(
            str(folder), max_seq_length=2048, dtype=dtype, load_in_4bit=True, fix_tokenizer=False
        )
        projection = model.model.layers[0].self_attn.q_proj
        assert hasattr(projection.weight, "quant_state"), "Unsloth has fallen back to 16 bits"
        return FastLanguageModel.get_peft_model(
            model, r=RANK, lora_alpha=ALPHA, target_modules=targets
        )

    def set_training(self, training, recompute):
        self.model.for_training(use_gradient_checkpointing=recompute)
        self.model.train(training)


class Torchtune:
    """torchao's NF4, whose scales are quantised too, and adapters in the model's precision."""

    def __init__(self, folder, targets, dtype, device):
        from torchao.dtypes.nf4tensor import to_nf4
        from torchtune.models.convert_weights import _FROM_HF, get_mapped_key
        from torchtune.models.mistral import lora_mistral

        config = json.loads((folder / "config.json").read_text())
        self.heads = {
            "q_proj": config["num_attention_heads"],
            "k_proj": config["num_key_value_heads"],
        }
        attention = {"q_proj": "q_proj", "k_proj": "k_proj", "v_proj": "v_proj"}
        attention["o_proj"] = "output_proj"
        torch.set_default_dtype(dtype)
        with torch.device(device):
            self.decoder = lora_mistral(
                [attention[name] for name in targets if name in attention],
                apply_lora_to_mlp="up_proj" in targets,
                vocab_size=config["vocab_size"],
                num_layers=config["num_hidden_layers"],
                num_heads=self.heads["q_proj"],
                num_kv_heads=self.heads["k_proj"],
                embed_dim=config["hidden_size"],
                intermediate_dim=config["intermediate_size"],
                max_seq_len=2048,
                norm_eps=config["rms_norm_eps"],
                rope_base=config["rope_parameters"]["rope_theta"],
                lora_rank=RANK,
                lora_alpha=ALPHA,
                quantize_base=True,
            )
        torch.set_default_dtype(torch.float32)
        self.decoder.requires_grad_(False)
        self.adapters, self.recompute = {}, False
        for file in folder.glob("model*.safetensors"):
            for name, weight in load_file(file).items():
                path, attribute = get_mapped_key(name, _FROM_HF).rsplit(".", 1)
                module = self.decoder.get_submodule(path)
                weight = self.convert(name, weight.to(device, dtype), saving=False)
                weight = to_nf4(weight) if name.endswith("_proj.weight") else weight
                setattr(module, attribute, torch.nn.Parameter(weight, requires_grad=False))
                if hasattr(module, "lora_a"):
                    stem = "base_model.model." + name.removesuffix("weight")
                    self.adapters[stem + "lora_A.weight"] = module.lora_a.weight.requires_grad_()
                    self.adapters[stem + "lora_B.weight"] = module.lora_b.weight.requires_grad_()
        self.decoder.output = None

    def convert(self, name, tensor, saving):
        """Its rotary pairs are neighbours, and those of transformers half a head apart."""
        for projection, heads in self.heads.items():
            if projection in name and "lora_A" not in name:
                pairs = (heads, -1, 2) if saving else (heads, 2, -1)
                return tensor.unflatten(0, pairs).transpose(1, 2).flatten(0, 2)
        return tensor

    def set_training(self, training, recompute):
        self.decoder.train(training)
        self.recompute = recompute

    def embed(self, ids):
        return self.decoder.tok_embeddings(ids)

    def decode(self, hidden):
        """The decoder's own forward takes no embeddings."""
        for layer in self.decoder.layers:
            if self.recompute:
                hidden = checkpoint(layer, hidden, use_reentrant=False)
            else:
                hidden = layer(hidden)
        return self.decoder.norm(hidden)


DECODERS = {
    "pytorch": PyTorch,
    "bitsandbytes": Bitsandbytes,
    "unsloth": Unsloth,
    "torchtune": Torchtune,
}

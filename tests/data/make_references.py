"""Rewrites references/: tiny checkpoints made by transformers, with PyTorch's outputs. Needs torch."""

import json
from pathlib import Path

import torch
import transformers

SIZE = {
    "vocab_size": 40,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": 50,
    "initializer_range": 0.4,
    "num_labels": 3,
}
DEBERTA = {"relative_attention": True, "pooler_hidden_size": 16, "position_biased_input": False}
V3 = {
    "position_buckets": 16,
    "norm_rel_ebd": "layer_norm",
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
}
VARIANTS = {
    "bert": ("bert", {}),
    "roberta": ("roberta", {"type_vocab_size": 1, "layer_norm_eps": 1e-5}),
    "xlm-roberta": ("xlm-roberta", {"type_vocab_size": 1, "hidden_act": "gelu_new"}),
    "deberta-v3": ("deberta-v2", {**DEBERTA, **V3}),
    "deberta-v2": ("deberta-v2", {**DEBERTA, **V3, "conv_kernel_size": 3, "conv_act": "gelu"}),
    "deberta-unshared": (
        "deberta-v2",
        {
            **DEBERTA,
            "pos_att_type": ["p2c", "c2p"],
            "max_relative_positions": 8,
            "position_biased_input": True,
        },
    ),
}

for name, (kind, settings) in VARIANTS.items():
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZE, **settings)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        if parameter.ndim == 1:  # Biases and scales start as constants, which would hide a mix-up.
            parameter += 0.2 * torch.randn_like(parameter)
    cases = []
    for length in (3, 17, 48):
        ids, second = torch.randint(3, 40, (1, length)), length // 2 if kind == "bert" else length
        output = model(ids, token_type_ids=(torch.arange(length) >= second).long()[None], output_hidden_states=True)
        cases.append(
            {
                "ids": ids[0].tolist(),
                "second_start": second,
                "embedded_last_token": output.hidden_states[0][0, -1].tolist(),
                "cls": output.hidden_states[-1][0, 0].tolist(),
                "mean": output.hidden_states[-1][0].mean(0).tolist(),
                "logits": output.logits[0].tolist(),
            }
        )
    folder = Path(__file__).parent / "references" / name
    model.save_pretrained(folder)
    (folder / "outputs.json").write_text(json.dumps(cases) + "\n")

"""The shipped reader: LoRA over the hub's NLI model, on rows from `r2f corrupt`.

r2f corrupt defacto.jsonl ragtruth_*.jsonl --output claims.jsonl
r2f train --config=r2f_adapter --workdir=runs/adapter --config.data.train=claims.jsonl
"""

from ml_collections import ConfigDict

from docjax.encoders.hub import NLI_ENCODER
from docjax.training.configs import default_config
from r2f_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.model.update(name=NLI_ENCODER, frozen_layers=6, lora_rank=16, dropout=0.0)
    config.train.update(epochs=1, batch_size=32, learning_rate=4e-4, schedule="linear", warmup_steps=20)
    config.train.checkpoint_every = 50
    return config

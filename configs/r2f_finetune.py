"""Adapts the default reader to your own labelled rows.

r2f train --config=r2f_finetune --workdir=runs/mine --config.data.train=train.jsonl --config.data.dev=dev.jsonl
"""

from ml_collections import ConfigDict

from docjax.training.configs import default_config
from r2f_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.model.frozen_layers = 3
    config.train.epochs = 2
    config.train.batch_size = 16
    config.train.learning_rate = 5e-5
    config.train.schedule = "linear"
    config.train.warmup_steps = 5
    config.train.checkpoint_every = 50
    return config

"""The paper's RSLN at full size, for English. Give a GloVe file as model.name to use the paper's word vectors.

rsln train --config=rsln_en --workdir=runs/en --config.data.train=train.jsonl
"""

from ml_collections import ConfigDict

from docjax.training.configs import default_config
from rsln_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.train.epochs = 10
    config.train.batch_size = 16
    config.train.learning_rate = 2e-4
    config.train.warmup_steps = 10
    return config

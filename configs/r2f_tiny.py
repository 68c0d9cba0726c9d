"""A run of seconds that needs no network, to try the machinery. It takes any text, and learns little.

r2f train --config=r2f_tiny --workdir=runs/tiny
"""

from ml_collections import ConfigDict

from docjax.training.configs import default_config, shipped_folder
from r2f_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.data.train = str(shipped_folder() / "r2f_tiny.jsonl")
    config.model.name = "random:tiny"
    config.recipe.max_length = 128
    config.train.epochs = 10
    config.train.batch_size = 8
    config.train.learning_rate = 3e-3
    config.train.log_every = 1
    config.train.checkpoint_every = 10
    config.recipe.any_script = True
    return config

"""The paper's R2F with RoBERTa-base on DocNLI (section 3.4 and appendix B).

r2f train --config=r2f_base --workdir=runs/base
"""

from dataclasses import asdict

from ml_collections import ConfigDict

from docjax.training.configs import default_config
from r2f_jax.recipe import RECIPES
from r2f_jax.training.settings import Settings


def get_config() -> ConfigDict:
    config = default_config(Settings)
    config.data.train = "tfds:doc_nli"
    config.data.dev = "tfds:doc_nli"
    config.model.name = "FacebookAI/roberta-base"
    config.model.head = "new"
    config.recipe.update(asdict(RECIPES["paper"]))
    config.match_substrings = True
    config.train.epochs = 5
    config.train.batch_size = 32  # The paper's 8, accumulated 4 times.
    config.train.learning_rate = 1e-5
    config.train.clip_norm = 0.0
    config.train.evaluate_every = 3750
    return config

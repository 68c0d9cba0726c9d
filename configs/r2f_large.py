"""The paper's R2F with RoBERTa-large.

r2f train --config=r2f_large --workdir=runs/large
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config


def get_config() -> ConfigDict:
    config = load_config("r2f_base")
    config.model.name = "FacebookAI/roberta-large"
    config.train.learning_rate = 5e-6
    return config

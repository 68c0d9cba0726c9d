"""The paper's semantic-match baseline: each document is encoded apart, in chunks.

r2f train --config=r2f_semantic_match --workdir=runs/semantic_match
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config


def get_config() -> ConfigDict:
    config = load_config("r2f_base")
    config.recipe.fusion = "semantic_match"
    return config

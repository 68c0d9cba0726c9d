"""The paper's concatenation baseline: both documents in one sequence, cut to fit.

r2f train --config=r2f_concatenation --workdir=runs/concatenation
"""

from ml_collections import ConfigDict

from docjax.training.configs import load_config


def get_config() -> ConfigDict:
    config = load_config("r2f_base")
    config.recipe.fusion = "concatenation"
    config.recipe.max_length = 512
    return config

import json
import os
from functools import cache

import jax
import pytest
from hypothesis import settings

from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.errors import HubError
from r2f_jax import Checker

# Compiling is most of what a tiny model costs. Commands that tests start inherit this.
os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} --xla_backend_optimization_level=0"
jax.config.update("jax_numpy_rank_promotion", "raise")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

NLI_LABELS = ("neutral", "entailment", "contradiction")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests leave the user's cache alone. Hub downloads stay where they were."""
    from huggingface_hub import constants

    os.environ["HF_HOME"] = constants.HF_HOME
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Random weights, large enough that scores spread over both sides of the threshold."""
    return write_blank_model(tmp_path_factory.mktemp("tiny"), SHAPES["tiny"], NLI_LABELS, deviation=0.3)


@pytest.fixture(scope="session")
def tiny(tiny_model):
    return Checker.load(tiny_model, threshold=0.3)


@pytest.fixture(scope="session")
def from_hub():
    @cache
    def load(*arguments, **options):
        try:
            return Checker.load(*arguments, **options)
        except HubError as error:
            pytest.skip(str(error))

    return load


@pytest.fixture
def write_rows(tmp_path):
    def write(rows, name="rows.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write

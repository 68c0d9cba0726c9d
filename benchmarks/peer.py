"""The same reader in PyTorch, through transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from docjax.encoders.batching import TokenSequence, pad

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class TorchReader:
    def __init__(self, folder: Path, dtype: str) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=getattr(torch, dtype))
        self.model = model.to(self.device).eval()

    @torch.inference_mode()
    def __call__(self, sequences: Sequence[TokenSequence], batch_size: int) -> np.ndarray:
        """Logits. Each batch is padded only to its longest sequence."""
        outputs = []
        for start in range(0, len(sequences), batch_size):
            chosen = sequences[start : start + batch_size]
            batch = pad(chosen, len(chosen), max(len(sequence.ids) for sequence in chosen))
            places = np.arange(batch.ids.shape[1])
            mask = places < batch.lengths[:, None]
            inputs = {
                "input_ids": np.where(mask, batch.ids, self.model.config.pad_token_id),
                "attention_mask": mask,
                "token_type_ids": mask & (places >= batch.second_start[:, None]),
            }
            tensors = {name: torch.from_numpy(array).long().to(self.device) for name, array in inputs.items()}
            outputs.append(self.model(**tensors).logits)
        return torch.cat(outputs).float().cpu().numpy()

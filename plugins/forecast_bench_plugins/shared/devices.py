"""Where PyTorch runs."""

import torch


def torch_device(wanted: str) -> str:
    """For `Spec.device`. Never Apple's GPU, which lacks float64 and some operations."""
    return "cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu"


def lightning_settings(wanted: str) -> dict[str, object]:
    """A quiet trainer on one device: on several, Lightning would start copies of the worker."""
    quiet = dict.fromkeys(("logger", "enable_progress_bar", "enable_model_summary"), False)
    return {"accelerator": torch_device(wanted), "devices": 1, **quiet}

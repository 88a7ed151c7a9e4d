import os
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download


@pytest.fixture(scope="session")
def smollm():
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return Path(
        os.environ.get("EROS_TEST_MODEL")
        or snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    )

"""Runs the programs of the build tree that EROS_BUILD names."""

import os
import subprocess
from pathlib import Path


def run(program, *arguments):
    command = [Path(os.environ["EROS_BUILD"]) / program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout

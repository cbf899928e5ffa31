"""What tests need to find the corpus and the judges."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside the checkout")
needs_mlir = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs Debian's mlir-22-tools")

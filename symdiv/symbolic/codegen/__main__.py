"""Rewrite the generated files: of the targets that are named, or of all."""

import sys
from pathlib import Path

from symdiv.symbolic.codegen.targets import TARGETS, generate

for target in sys.argv[1:] or TARGETS:
    for path, text in generate(target).items():
        file = Path(__file__).parents[2] / path
        if not file.exists() or file.read_text(encoding="utf-8") != text:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
            print("wrote", path)

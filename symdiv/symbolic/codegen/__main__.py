"""Rewrite the generated files."""

from pathlib import Path

from symdiv.symbolic.codegen.pipeline import generate

for path, text in generate().items():
    target = Path(__file__).parents[2] / path
    if not target.exists() or target.read_text(encoding="utf-8") != text:
        target.write_text(text, encoding="utf-8")
        print("wrote", path)

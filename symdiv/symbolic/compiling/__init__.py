"""Compile a user's link, with the generator that makes the built-in ones."""

from symdiv.symbolic.compiling.compiled import CompiledLink, NoCompilerWarning, compile_link

__all__ = ["CompiledLink", "NoCompilerWarning", "compile_link"]

"""Generated from symdiv/symbolic/catalog."""

"""The sources of docs/accuracy.md. Each module with ``measurements()`` is a section."""

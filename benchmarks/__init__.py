"""likelier beside its peers, in one run: ``python -m benchmarks FOLDER``."""

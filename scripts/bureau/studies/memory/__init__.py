"""The memory benchmark: layers that do not fit one process, streamed or in a pipeline."""

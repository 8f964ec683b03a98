"""The speed benchmark: the engine beside a loop over `Llama` and beside llama-server."""

"""The speed benchmark, which compares the engine with llama-server and a loop over `Llama`.

All engines get the same GGUF file, threads, tokens, grammars and stop strings, and decode greedily.
Only Bureau's engine also stops at the end of a function.
"""

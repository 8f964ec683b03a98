"""Requests in, replies out: llama.cpp and the reply cache."""

# llama_cpp imports this after loading its own libraries. In a conda environment it must come
# first, as it needs conda's C++ runtime and a build of llama.cpp may bring the system's older one.
import sqlite3  # noqa: F401

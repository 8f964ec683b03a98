"""Requests in, replies out: llama.cpp and the reply cache."""

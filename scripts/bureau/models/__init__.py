"""Requests in, replies out: the engines, the reply cache and the learners."""

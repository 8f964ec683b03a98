"""Typed values as documents and models write them."""

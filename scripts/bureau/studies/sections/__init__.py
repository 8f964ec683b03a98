"""The sections study and its MBPP experiment."""

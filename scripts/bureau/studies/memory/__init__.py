"""The memory benchmark (Table 2): layers that do not fit in one process's memory.

The layers are either streamed from disk or split over a pipeline of processes. Every condition
multiplies in slices of 4 MiB, with one thread per process, after one untimed step. Each step's
output is compared with that of a single process that holds all the layers.
"""

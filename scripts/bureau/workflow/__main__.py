"""Snakemake, without the waits at its start and its end."""

import gc
import threading

gc.disable()  # Its many modules would be searched for garbage again and again.
from snakemake.cli import main  # noqa: E402

gc.freeze()
gc.enable()
try:
    main()
finally:
    # Its scheduler leaves a timer of one second, for which Python would wait.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()

"""Run Snakemake without its delays at start-up and exit."""

import gc
import threading

gc.disable()  # Garbage collection would slow down the import of Snakemake's many modules.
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

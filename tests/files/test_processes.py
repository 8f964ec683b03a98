"""What every process of a run does with Ctrl-C."""

import subprocess
import sys

from bureau.files.processes import child

SCRIPT = """
import signal, time
from bureau.files.processes import keep_interrupts

class Finalised:
    def __init__(self, error):
        self.error = error
    def __del__(self):
        raise self.error

signal.signal(signal.SIGINT, signal.default_int_handler)
keep_interrupts()
Finalised(ValueError("another fault"))
try:
    Finalised(KeyboardInterrupt)
    time.sleep(20)
except KeyboardInterrupt:
    print("stopped")
"""


def test_an_interrupt_in_a_finaliser_still_stops_the_work_and_prints_nothing():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with child([sys.executable, "-c", SCRIPT], **pipes) as process:
        output, errors = process.communicate()
    assert output == "stopped\n" and "another fault" in errors and "KeyboardInterrupt" not in errors

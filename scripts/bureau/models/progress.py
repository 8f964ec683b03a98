"""Progress bars on standard error."""

import sys
import time
from typing import Any

from tqdm import tqdm


def _interval() -> float:
    """Return the seconds between updates, which are longer in a log as it keeps every one."""
    return 0.5 if sys.stderr.isatty() else 15


class ByteBar(tqdm):  # type: ignore[type-arg]
    """The progress of a download or a conversion."""

    def __init__(self, desc: str = "", **options: Any) -> None:
        options |= {"unit": "B", "unit_scale": True, "mininterval": _interval()}
        # The hub's client describes a file by the end of its address.
        super().__init__(desc=desc.rpartition("/")[2], **options)


class Progress:
    """A progress bar that shows the finished requests, tokens per second and time left."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total = label, total
        self._tokens = self._requests = 0
        self._share_done: float | None = None
        self._started = time.perf_counter()
        self._bar = tqdm(
            desc=f"{label} 0/{total} done",
            total=1,
            bar_format="{desc}{postfix}, {percentage:.0f}%, {remaining} left |{bar}|",
            mininterval=_interval(),
            miniters=0,
            smoothing=0,
        )

    def add_tokens(self, count: int, share_done: float | None = None) -> None:
        self._tokens += count
        self._share_done = share_done
        rate = self._tokens / (time.perf_counter() - self._started)
        self._bar.set_postfix_str(f"{rate:.0f} tokens/s", refresh=False)
        self._show()

    def add_requests(self, count: int) -> None:
        self._requests += count
        self._bar.desc = f"{self._label} {self._requests}/{self._total} done"
        self._show()

    def _show(self) -> None:
        by_requests = self._requests / self._total
        self._bar.n = (self._share_done or by_requests) if by_requests < 1 else 1
        # tqdm draws only if the count has not fallen, and a forecast can.
        self._bar.last_print_n = 0
        self._bar.update(0)

    def close(self) -> None:
        self._bar.close()

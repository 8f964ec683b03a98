"""Progress bars on standard error."""

import sys
import time
from typing import Any

from tqdm import tqdm


def _interval() -> float:
    """Return the seconds between two updates. A log keeps every one of them."""
    return 0.5 if sys.stderr.isatty() else 15


class ByteBar(tqdm):  # type: ignore[type-arg]
    """The progress of a download or a conversion."""

    def __init__(self, desc: str = "", **options: Any) -> None:
        options |= {"unit": "B", "unit_scale": True, "mininterval": _interval()}
        # The hub's client describes a file by the end of its address.
        super().__init__(desc=desc.rpartition("/")[2], **options)


class Progress:
    """Requests done, tokens a second and time left."""

    def __init__(self, label: str, total: int) -> None:
        self._tokens = 0
        self._started = time.perf_counter()
        self._bar = tqdm(
            desc=label,
            total=total,
            bar_format="{desc} {n}/{total} requests{postfix}, {remaining} left |{bar}|",
            mininterval=_interval(),
            miniters=0,
            smoothing=0,
        )

    def add_tokens(self, count: int) -> None:
        self._tokens += count
        rate = self._tokens / (time.perf_counter() - self._started)
        self._bar.set_postfix_str(f"{rate:.0f} tokens/s", refresh=False)
        self._bar.update(0)

    def add_requests(self, count: int) -> None:
        self._bar.update(count)

    def close(self) -> None:
        self._bar.close()

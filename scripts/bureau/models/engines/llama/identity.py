"""The engine's identity in the cache: the weights, the build, the device and the kernels."""

from bureau.files.records import Record
from bureau.models import machine
from bureau.models.engines import Settings
from bureau.models.engines.llama import kernels, library
from bureau.models.request import Card

# Raise this when a change to the engine changes any reply.
REVISION = 2
# These revisions differ only in rounding, so their cached replies are still used.
_EARLIER_REVISIONS = (1,)


def layers_on_gpu(settings: Settings) -> int:
    if settings.workers or not library.gpus():
        return 0
    return settings.gpu_layers if isinstance(settings.gpu_layers, int) else -1


def has_own_kernels(settings: Settings) -> bool:
    return settings.kernels == "auto" and not settings.workers and kernels.callback() is not None


def identities(card: Card, settings: Settings) -> list[Record]:
    gpu_layers = layers_on_gpu(settings)
    shared = {
        "weights": card["sha256"],
        "build": library.build(),
        "gpu": [gpu_layers, *library.gpus()] if gpu_layers else None,
        "kernel_switches": machine.kernel_switches(),
    }
    if card.get("long_rope"):  # Replies stored without this mark depended on the pool's size.
        shared["rope_factors"] = "by request"
    if settings.workers:  # Addresses are left out, so that a lost worker can be replaced.
        return [shared | {"engine": REVISION, "workers": True, "independent": settings.independent}]
    if settings.independent:
        stock = [shared | {"engine": revision} for revision in (REVISION, *_EARLIER_REVISIONS)]
    else:
        stock = [shared | {"engine": REVISION, "independent": False}]
    # Earlier kernels and llama.cpp's differ from ours in rounding alone, so their replies count.
    revisions = range(kernels.REVISION, 0, -1) if has_own_kernels(settings) else ()
    return [stock[0] | {"kernels": revision} for revision in revisions] + stock

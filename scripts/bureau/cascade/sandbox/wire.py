"""Calls between the generated code and the test, which live in two processes.

Plain data is copied and rebuilt from a fixed list of types, so the code cannot bring its own
`__eq__` into the test. A subclass arrives as its base type, and an exception as its nearest
built-in type. Changes to a list, set or dictionary that was passed by position are copied back. Any
other object is passed as a handle.
"""

import builtins
import json
import operator
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, KeysView
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from io import BufferedReader, BufferedWriter

MOST_MESSAGE_BYTES = 4 << 20

Operations = dict[str, Callable[..., object]]

# The generated code may call a function that a test passes to it, but may not inspect it.
CALLBACKS: Operations = {"call": operator.call, "iter": iter, "next": next}
EVERYTHING: Operations = CALLBACKS | {
    "attribute": getattr, "item": operator.getitem, "len": len, "bool": bool, "str": str,
}  # fmt: skip

_MAPPINGS = {"Counter": Counter, "OrderedDict": OrderedDict, "dict": dict}
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset, "deque": deque}
# Each type has an encoder to plain parts and a decoder. Subclasses come before their bases.
_SCALARS: dict[str, tuple[type, Callable[..., list[object]], Callable[..., object]]] = {
    "int": (int, lambda v: [hex(v)], lambda text: int(text, 16)),
    "complex": (complex, lambda v: [v.real, v.imag], complex),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
    "bytearray": (bytearray, lambda v: [v.hex()], bytearray.fromhex),
    "range": (range, lambda v: [v.start, v.stop, v.step], range),
    "Decimal": (Decimal, lambda v: [str(v)], Decimal),
    "Fraction": (Fraction, lambda v: [v.numerator, v.denominator], Fraction),
    "datetime": (datetime, lambda v: [v.isoformat()], datetime.fromisoformat),
    "date": (date, lambda v: [v.isoformat()], date.fromisoformat),
    "time": (time, lambda v: [v.isoformat()], time.fromisoformat),
    "timedelta": (timedelta, lambda v: [v.days, v.seconds, v.microseconds], timedelta),
}


class PeerGone(BaseException):
    """The other process ended or sent an invalid message."""


class Remote:
    """A handle to an object in the other process. It equals only itself."""

    def __init__(self, channel: "Channel", handle: int, label: str) -> None:
        self._channel, self._handle, self._label = channel, handle, label

    def __repr__(self) -> str:
        return f"<{self._label}>"

    def __call__(self, *arguments: object, **keywords: object) -> object:
        return self._channel.ask("call", self, *arguments, **keywords)

    def __getattr__(self, name: str) -> object:
        return self._channel.ask("attribute", self, name)

    def __getitem__(self, key: object) -> object:
        return self._channel.ask("item", self, key)

    def __iter__(self) -> object:
        return self._channel.ask("iter", self)

    def __next__(self) -> object:
        return self._channel.ask("next", self)

    def __len__(self) -> object:
        return self._channel.ask("len", self)

    def __bool__(self) -> bool:
        return self._channel.ask("bool", self) is True

    def __str__(self) -> str:
        return str(self._channel.ask("str", self))


class Channel:
    def __init__(self, reader: BufferedReader, writer: BufferedWriter, offers: Operations) -> None:
        self._reader, self._writer, self._offers = reader, writer, offers
        self._lent: list[object] = []
        self._borrowed: dict[int, Remote] = {}
        self.results: deque[object] = deque(maxlen=1)  # What the latest call returned.
        self.broken = False

    def ask(self, operation: str, /, *arguments: object, **keywords: object) -> object:
        self._send(["ask", operation, arguments, keywords])
        match self.serve():
            case ["value", value, tuple(afterwards)]:
                for ours, theirs in zip(arguments, afterwards, strict=False):
                    _mirror(ours, theirs)
                if operation == "call":
                    self.results.append(value)
                return value
            case ["error", str(name), str(message)]:
                raise _rebuild_error(name, message)
        raise self._gone()

    def serve(self) -> object:
        """Serve the other process's requests, and return its first other message."""
        while True:
            match message := self._receive():
                case ["ask", str(operation), tuple(arguments), dict(keywords)]:
                    try:
                        value = self._offers[operation](*arguments, **keywords)
                        self._send(["value", value, arguments])
                    except Exception as error:
                        bases = (each.__name__ for each in type(error).__mro__)
                        name = next(each for each in bases if each in vars(builtins))
                        self._send(["error", name, str(error)])
                case _:
                    return message

    def _gone(self) -> PeerGone:
        self.broken = True
        return PeerGone()

    def _send(self, message: list[object]) -> None:
        line = json.dumps(self._encode(message)).encode() + b"\n"
        if len(line) > MOST_MESSAGE_BYTES:
            raise ValueError(f"the value is over the limit of {MOST_MESSAGE_BYTES >> 20} MiB")
        try:
            self._writer.write(line)
            self._writer.flush()
        except OSError:
            raise self._gone() from None

    def _receive(self) -> object:
        try:
            return self._decode(json.loads(self._reader.readline(MOST_MESSAGE_BYTES)))
        except Exception:
            raise self._gone() from None

    def _encode(self, value: object) -> object:
        if value is None or isinstance(value, bool | float | str):
            return value
        if isinstance(value, Remote):
            return ["yours", value._handle]
        for name, (kind, to_parts, _) in _SCALARS.items():
            if isinstance(value, kind):
                return [name, *to_parts(value)]
        if isinstance(value, KeysView):
            return ["keys", *map(self._encode, value)]
        if isinstance(value, dict):
            name = next(name for name, kind in _MAPPINGS.items() if isinstance(value, kind))
            return [name, *map(self._encode, value.items())]
        if isinstance(value, list | tuple | set | frozenset | deque):
            name = next(name for name, kind in _COLLECTIONS.items() if isinstance(value, kind))
            return [name, *map(self._encode, value)]
        handle = next((i for i, lent in enumerate(self._lent) if lent is value), len(self._lent))
        if handle == len(self._lent):
            self._lent.append(value)
        return ["mine", handle, type(value).__name__]

    def _decode(self, data: object) -> object:
        match data:
            case None | bool() | float() | str():
                return data
            case ["yours", int(handle)]:
                return self._lent[handle]
            case ["mine", int(handle), str(label)]:
                return self._borrowed.setdefault(handle, Remote(self, handle, label))
            case ["keys", *keys]:
                return dict.fromkeys(map(self._decode, keys)).keys()
            case [str(name), *parts] if name in _SCALARS:
                return _SCALARS[name][2](*parts)
            case [str(name), *pairs] if name in _MAPPINGS:
                return _MAPPINGS[name](dict(map(self._decode, pairs)))  # type: ignore[arg-type]
            case [str(name), *members]:
                return _COLLECTIONS[name](map(self._decode, members))
        raise ValueError(data)


def _mirror(ours: object, theirs: object) -> None:
    """Apply to our argument the changes that the call made to its copy."""
    if isinstance(ours, list) and isinstance(theirs, list):
        if ours != theirs:
            ours[:] = theirs
    elif isinstance(ours, dict | set) and type(theirs) is type(ours) and ours != theirs:
        ours.clear()
        ours.update(theirs)


def _rebuild_error(name: str, message: str) -> Exception:
    kind = getattr(builtins, name, None)
    if not isinstance(kind, type) or not issubclass(kind, Exception) or kind is ExceptionGroup:
        kind = Exception
    # Each built-in error takes other arguments and prints them its own way.
    twin = type(name, (kind,), {"__init__": Exception.__init__, "__str__": lambda _: message})
    error: Exception = twin(message)
    return error

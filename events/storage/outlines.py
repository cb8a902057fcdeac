"""A large value as the tree of parts that it is stored in.

That follows from its text alone, so any thread can work it out, and need not hold up a turn. What
has lately been cut and hashed is remembered, and then costs only a comparison.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Raw, Struct

from taskloom.events.recent import Shared
from taskloom.events.storage.cutting import end_of_part
from taskloom.events.storage.parts import Hasher, finished, part_hash, value_hasher

LARGE = 8_192  # bytes
REMEMBERED = 16 * 2**20  # bytes, of each kind

_USUAL_LIST = 8  # members
_LONGEST_LIST = 32
_SAMPLE_BYTES = 256
_SAMPLE_PLACES = 64


class Part(Struct, gc=False):
    """Either a piece of text, or a list of other parts."""

    hash: bytes
    text: bytes | None
    members: tuple[Part, ...] = ()


class Head(Struct, gc=False):
    """All but the last piece of a text: what it has in common with one that it may grow into."""

    text: memoryview
    pieces: list[Part]
    hasher: Hasher
    outline: tuple[int, bytes] | None = None  # the key of the whole text's


class Outline(Struct, gc=False):
    value: Raw
    hash: str
    root: Part


# Each is found by a sample of its text
_outlines: Shared[tuple[int, bytes], Outline] = Shared(REMEMBERED)
_heads: Shared[bytes, Head] = Shared(REMEMBERED)
_pieces: Shared[int, tuple[bytes, Part]] = Shared(REMEMBERED)


def prepare(*values: Raw) -> None:
    """For values that a turn is about to store."""
    for value in values:
        if len(value) >= LARGE:
            outline_of(value)


def outline_of(value: Raw) -> Outline:
    known = _outlines.get(sample := _sample(value))
    if known is None or (known.value is not value and known.value != value):
        known = _outline(value.copy())  # a member of a list would keep all of that in memory
        _outlines.put(sample, known, len(value))
    return known


def _sample(value: Raw) -> tuple[int, bytes]:
    return len(value), memoryview(value)[:: len(value) // _SAMPLE_PLACES].tobytes()


def _outline(value: Raw) -> Outline:
    text, view = bytes(value), memoryview(value)
    head = _heads.get(text[:_SAMPLE_BYTES])
    if head is None or not text.startswith(head.text, 0, -1):
        head = Head(view[:0], [], value_hasher())
    elif head.outline:  # or every stage of a growing value would be kept
        _outlines.pop(head.outline)
    level = head.pieces + list(_pieces_of(text, len(head.text)))
    end = len(text) - len(level[-1].text or b"")
    hasher = head.hasher.copy()
    hasher.update(view[len(head.text) : end])
    head = Head(view[:end], level[:-1], hasher.copy(), _sample(value))
    _heads.put(text[:_SAMPLE_BYTES], head, len(text))
    hasher.update(view[end:])
    while len(level) > 1:
        level = list(map(_list_of, _grouped(level)))
    return Outline(value, finished(hasher), level[0])


def _pieces_of(text: bytes, start: int) -> Iterator[Part]:
    while start < len(text):
        sample = hash(text[start : start + _SAMPLE_BYTES])
        known = _pieces.get(sample)
        if known is None or not text.startswith(known[0], start):
            piece = text[start : end_of_part(text, start)]
            known = piece, Part(part_hash(piece), piece)
            _pieces.put(sample, known, len(piece))
        yield known[1]
        start += len(known[0])


def _list_of(members: list[Part]) -> Part:
    hashes = b"".join([member.hash for member in members])
    return Part(part_hash(hashes, is_list=True), None, tuple(members))


def _grouped(parts: list[Part]) -> Iterator[list[Part]]:
    """A list ends where a member's hash says so, so that lists too are shared between values."""
    members: list[Part] = []
    for part in parts:
        members.append(part)
        if len(members) == _LONGEST_LIST or (len(members) > 1 and part.hash[0] % _USUAL_LIST == 0):
            yield members
            members = []
    if members:
        yield members

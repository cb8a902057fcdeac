"""Where to cut a long text into parts.

A cut is chosen by the bytes just before it, not by its position. So a text that has changed, or has
been put inside another, is cut at the same places as before wherever it is still the same.
"""

from zlib import crc32

SHORTEST = 1_024
LONGEST = 6_144

_MIXER = 0x2E3779B9  # under 2**30, which Python multiplies by several times faster
_MIXER_BYTES = 4
_CONTEXT = 128  # the bytes that decide between candidates
_APART = 32  # the least distance between candidates, which bounds their number


def end_of_part(text: bytes, start: int) -> int:
    """Where the part that begins at `start` ends, which is never inside a character of UTF-8."""
    if len(text) - start <= LONGEST:
        return len(text)
    end = _best_place(text, start + SHORTEST, start + LONGEST)
    while text[end] & 0xC0 == 0x80:
        end -= 1
    return end


def _best_place(text: bytes, low: int, high: int) -> int:
    """Of those at which a rolling hash is lowest, the last whose context has the lowest checksum.

    Each byte of a product depends on the few bytes before it in the text, so one multiplication
    gives that hash for every place, at the speed of C.
    """
    window = text[low - _MIXER_BYTES : high]
    product = int.from_bytes(window, "little") * _MIXER
    hashes = product.to_bytes(len(window) + _MIXER_BYTES, "little")[_MIXER_BYTES:-_MIXER_BYTES]
    lowest = 0
    while (place := hashes.rfind(lowest)) < 0:
        lowest += 1
    best, least = 0, 2**32
    while place >= 0:
        end = low + place
        if (checksum := crc32(text[end - _CONTEXT : end])) < least:
            best, least = end, checksum
        place = hashes.rfind(lowest, 0, place - _APART) if place > _APART else -1
    return best

import hashlib
import os
import random

import pytest
from msgspec import Raw

from taskloom.events.recent import Shared
from taskloom.events.storage import outlines
from taskloom.events.storage.cutting import LONGEST
from taskloom.events.storage.outlines import outline_of


def text_of(part):
    return part.text or b"".join(map(text_of, part.members))


def unseen(length):
    return os.urandom(length // 2).hex().encode()


@pytest.fixture
def hashed(monkeypatch):
    """The length of each text that has been given to the hash of a value or of a part."""
    lengths, sha256 = [], hashlib.sha256

    class Counting:
        def __init__(self, start=b"", hasher=None):
            self._hasher = hasher or sha256()
            self.digest, self.hexdigest = self._hasher.digest, self._hasher.hexdigest
            self.update(start)

        def update(self, text):
            lengths.append(len(text))
            self._hasher.update(text)

        def copy(self):
            return Counting(hasher=self._hasher.copy())

    monkeypatch.setattr(hashlib, "sha256", Counting)
    return lengths


def test_an_outline_has_the_text_and_its_hash_whatever_came_before():
    dice = random.Random(1)
    text = unseen(30_000)
    for _ in range(200):
        place = dice.choice([len(text), len(text) - 1, dice.randrange(9_000, len(text) + 1)])
        rest = dice.choice([b"", text[place:]])
        text = text[:place] + b"z" * dice.choice([0, 1, 5_000]) + rest
        outline = outline_of(Raw(text))
        assert text_of(outline.root) == text
        assert outline.hash == hashlib.sha256(text).hexdigest()[:32]


def test_what_has_been_prepared_is_not_hashed_again(hashed):
    text = unseen(100_000)
    outlines.prepare(Raw(b"1"), Raw(text))
    assert sum(hashed) > len(text)
    hashed.clear()
    assert text_of(outline_of(Raw(bytes(bytearray(text)))).root) == text
    assert hashed == []


def test_only_the_end_of_a_text_that_has_grown_is_hashed(hashed):
    text = unseen(500_000)
    outline_of(Raw(text + b"]"))
    hashed.clear()
    outline_of(Raw(text + b",1]"))
    assert 0 < sum(hashed) < 3 * LONGEST


def test_a_text_that_has_grown_takes_the_place_of_the_one_before():
    text = unseen(100_000)
    before, after = Raw(text + b"]"), Raw(text + b",1]")
    outlines.prepare(before, after)
    kept = [outlines._outlines.get(outlines._sample(each)) is not None for each in (before, after)]
    assert kept == [False, True]


def test_a_shared_cache_has_the_room_of_what_was_taken_out():
    cache = Shared(25_000)
    for key in "abc":
        cache.put(key, key, 10_000)
    assert [cache.pop(key) for key in "ac"] == [None, "c"]
    cache.put("d", "d", 10_000)
    assert [cache.get(key) for key in "bcd"] == ["b", None, "d"]

"""A disk that keeps only what POSIX promises.

Syncing a file makes its content certain, and syncing a folder its names. Of the other changes, any
may be there without those before it, and a write may be there for only some of its sectors.
"""

from typing import NamedTuple

SECTOR = 512


class Node:
    """A file, whose content is a bytearray, or a folder, whose content maps names to nodes."""

    def __init__(self, content):
        self.certain = content
        self.unsynced = {}  # changes, by their position in the recording

    def sync(self, before):
        for position in [position for position in self.unsynced if position < before]:
            self.unsynced.pop(position).apply(self.certain)

    def build(self, path, survivors, built):
        """Makes it at `path`, with what `survivors` leaves of each unsynced change."""
        if self in built:
            path.hardlink_to(built[self])
            return
        built[self], content = path, self.certain.copy()
        for change in self.unsynced.values():
            for survivor in survivors(change):
                survivor.apply(content)
        if isinstance(content, dict):
            path.mkdir()
            for name, node in content.items():
                node.build(path / name, survivors, built)
        else:
            path.write_bytes(content)


class Write(NamedTuple):
    node: Node
    offset: int
    data: bytes

    def apply(self, content):
        content.extend(bytes(max(0, self.offset - len(content))))
        content[self.offset : self.offset + len(self.data)] = self.data

    def sectors(self):
        for start in range(-(self.offset % SECTOR), len(self.data), SECTOR):
            first = max(start, 0)
            yield Write(self.node, self.offset + first, self.data[first : start + SECTOR])


class Truncate(NamedTuple):
    node: Node
    size: int

    def apply(self, content):
        content[self.size :] = b""
        content.extend(bytes(self.size - len(content)))


class Relink(NamedTuple):
    """Names in one folder change at once. None removes a name."""

    node: Node
    names: dict

    def apply(self, content):
        for name, node in self.names.items():
            content.pop(name, None)
            if node:
                content[name] = node


def at_random(chance):
    """The survivors of one cut: from nothing that is unsynced, to nearly all of it."""
    data, names = chance.choice([0, 0.5, 0.9, 0.99]), chance.choice([0, 0.5, 0.5, 1])

    def survivors(change):
        if chance.random() < (names if isinstance(change, Relink) else data):
            return [change]
        if isinstance(change, Write) and chance.random() < data:
            return [sector for sector in change.sectors() if chance.random() < 0.5]
        return []

    return survivors

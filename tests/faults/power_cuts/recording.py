"""Runs a program under strace, and gives what it did to one folder and what it said, in order."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.faults.power_cuts.disk import Node, Relink, Truncate, Write
from tests.faults.processes import ROOT

_CALLS = "openat|write|pwrite64|lseek|ftruncate|f(data)?sync|(rename|link|unlink|mkdir)(at2?)?"
_STRACE = [
    "strace",
    "-f",
    "--seccomp-bpf",
    "-qq",
    "-y",
    "-xx",
    "-s",
    "1000000",
    "-e",
    "signal=none",
]
_CALL = re.compile(r"(\w+)\((.*)\) += (\d+)")  # a call that failed changed nothing
_UNFINISHED = " <unfinished ...>"


class Sync(NamedTuple):
    node: Node
    path: Path
    began: int  # it covers the changes before this position


class Said(NamedTuple):
    line: bytes


def record(command, folder):
    """Gives the folder's node as it was at first, and the steps that followed."""
    recording = _Recording(folder)
    root = recording.nodes[folder]
    with tempfile.NamedTemporaryFile("r") as trace:
        tracing = [*_STRACE, "-e", f"trace=/^({_CALLS})$", "-o", trace.name]
        subprocess.run([*tracing, *command], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        recording.read(trace)
    return root, recording.steps


class _Recording:
    def __init__(self, folder):
        self.steps = []
        self.folder = folder
        self.nodes = {file: Node(bytearray(file.read_bytes())) for file in folder.iterdir()}
        self.nodes[folder] = Node({file.name: node for file, node in self.nodes.items()})
        self.opened, self.offsets = {}, {}  # by descriptor

    def read(self, trace):
        unfinished = {}  # by thread
        for line in trace:
            thread, text = line.rstrip().split(maxsplit=1)
            began = len(self.steps)
            if text.endswith(_UNFINISHED):
                unfinished[thread] = began, text.removesuffix(_UNFINISHED)
                continue
            if text.startswith("<..."):
                began, start = unfinished.pop(thread)
                text = start + text.partition("resumed>")[2]
            if call := _CALL.match(text):
                name, arguments, result = call[1], call[2].split(", "), int(call[3])
                if arguments[0][0].isdigit() and not name.endswith(("at", "at2")):
                    self.on_descriptor(name, arguments, result, began)
                else:
                    self.on_paths(name, arguments, result)

    def on_descriptor(self, name, arguments, result, began):
        number, _, target = arguments[0].partition("<")
        descriptor = int(number)
        if (name, descriptor) == ("write", 1):
            self.steps.append(Said(_bytes(arguments[1])))
        elif (path := _path(target.partition(">")[0])).is_relative_to(self.folder):
            node = self.opened[descriptor]
            match name:
                case "write":
                    data = _bytes(arguments[1])[:result]
                    self.steps.append(Write(node, self.offsets[descriptor], data))
                    self.offsets[descriptor] += result
                case "pwrite64":
                    self.steps.append(Write(node, int(arguments[3]), _bytes(arguments[1])[:result]))
                case "lseek":
                    self.offsets[descriptor] = result
                case "ftruncate":
                    self.steps.append(Truncate(node, int(arguments[1])))
                case "fsync" | "fdatasync":
                    self.steps.append(Sync(node, path, began))

    def on_paths(self, name, arguments, result):
        path, *others = (_path(argument) for argument in arguments if argument.startswith('"'))
        if not path.is_relative_to(self.folder):
            return
        match name.removesuffix("2").removesuffix("at"):
            case "open":
                if path not in self.nodes and "O_CREAT" in arguments[2]:
                    self.relink({path: Node(bytearray())})
                self.opened[result], self.offsets[result] = self.nodes.get(path), 0
            case "mkdir":
                self.relink({path: Node({})})
            case "link":
                self.relink({others[0]: self.nodes[path]})
            case "rename":
                self.relink({path: None, others[0]: self.nodes[path]})
            case "unlink":
                self.relink({path: None})

    def relink(self, paths):
        [folder] = {path.parent for path in paths}
        names = {path.name: node for path, node in paths.items()}
        self.steps.append(Relink(self.nodes[folder], names))
        Relink(None, paths).apply(self.nodes)


def _bytes(text):
    return bytes.fromhex(text.strip('"').replace("\\x", ""))


def _path(text):
    return Path(_bytes(text).decode())

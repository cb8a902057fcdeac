"""Users' values: as the log stores them, and as a step gets them."""

from taskloom.events.values.conversion import load
from taskloom.events.values.decoding import decode, decode_all
from taskloom.events.values.encoding import encode
from taskloom.events.values.equality import canonical, digest, same
from taskloom.events.values.form import MAX_BYTES, MAX_DEPTH, NULL, Value
from taskloom.events.values.handover import Handover
from taskloom.events.values.parts import fields, follow, is_mapping, join, split
from taskloom.events.values.shapes import is_record

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "NULL",
    "Handover",
    "Value",
    "canonical",
    "decode",
    "decode_all",
    "digest",
    "encode",
    "fields",
    "follow",
    "is_mapping",
    "is_record",
    "join",
    "load",
    "same",
    "split",
]

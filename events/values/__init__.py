"""Users' values: as the log stores them, and as a step gets them."""

from taskloom.events.values.codec import (
    MAX_BYTES,
    MAX_DEPTH,
    NULL,
    Value,
    canonical,
    decode,
    decode_all,
    digest,
    encode,
    fields,
    follow,
    is_mapping,
    join,
    same,
    split,
)
from taskloom.events.values.convert import is_record
from taskloom.events.values.handover import Handover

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
    "same",
    "split",
]

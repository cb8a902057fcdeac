"""Users' values: as the log stores them, and as a step gets them."""

from taskloom.events.values.codec import (
    MAX_BYTES,
    MAX_DEPTH,
    NULL,
    Value,
    canonical,
    decode,
    decode_all,
    encode,
    fields,
    is_mapping,
    join,
    split,
)

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "NULL",
    "Value",
    "canonical",
    "decode",
    "decode_all",
    "encode",
    "fields",
    "is_mapping",
    "join",
    "split",
]

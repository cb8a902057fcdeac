"""Users' values: as the log stores them, and as a step gets them.

`form` says what a stored value is: JSON, with tags for `scalars`, `tables` and names of classes.
`writing` makes one. `decoding` reads it back without any user's class, which is all that `parts`
and `equality` need. `reading` then gives it what an annotation asks for: it converts plain data,
and rebuilds records. Both directions handle a class through its entry in `layouts`, and work on
`columns` of values, which is what makes them fast. `handover` joins the two for a call of a step,
and `spares` saves it some decoding. `declared` has what `takes=` needs beyond that.
"""

from taskloom.events.values.decoding import decode, decode_all
from taskloom.events.values.equality import canonical, digest, same
from taskloom.events.values.form import MAX_BYTES, MAX_DEPTH, NULL, Value
from taskloom.events.values.handover import Handover, is_record, load
from taskloom.events.values.parts import fields, follow, is_mapping, join, mapping, members, split
from taskloom.events.values.writing.encoding import encode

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
    "mapping",
    "members",
    "same",
    "split",
]

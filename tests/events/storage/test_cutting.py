import json
import random

import pytest

from taskloom.events.storage.cutting import LONGEST, SHORTEST, end_of_part

SIZE = 200_000
dice = random.Random(1)
TEXTS = {
    "one string": dice.randbytes(SIZE // 2).hex(),
    "numbers": json.dumps([dice.randrange(1000) for _ in range(SIZE // 5)]),
    "counting": json.dumps(list(range(SIZE // 6))),
    "bits": json.dumps([dice.randrange(2) for _ in range(SIZE // 3)]),
    "rows": json.dumps(
        [{"id": 10_000 + n, "state": "open", "tags": []} for n in range(SIZE // 45)]
    ),
    "wide characters": "".join(dice.choices("é語🙂", k=SIZE // 3)),
    "one letter": "x" * SIZE,
    "a pattern": "a short pattern " * (SIZE // 16),
}
CHANGES = {
    "appended": lambda text: text + "more",
    "prepended": lambda text: "more" * 77 + text,
    "inserted": lambda text: text[: len(text) // 2] + "more!" + text[len(text) // 2 :],
    "beheaded": lambda text: text[1_234:],
    "embedded": lambda text: f'{{"count":7,"rows":{text},"done":false}}',
}


def cut(text):
    data, start, parts = text.encode(), 0, []
    while start < len(data):
        parts.append(data[start : (start := end_of_part(data, start))])
    return parts


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_parts_are_text_of_a_bounded_size(text):
    parts = cut(text)
    assert "".join(part.decode() for part in parts) == text
    assert all(SHORTEST - 4 < len(part) <= LONGEST for part in parts[:-1])


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_a_changed_text_has_few_new_parts(text, change):
    new = set(cut(change(text))) - set(cut(text))
    assert sum(map(len, new)) <= 5 * LONGEST

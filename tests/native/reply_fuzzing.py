"""A reply that every reader takes, and seeded damage to it."""

import copy

from feedbench.sampling import replies

READERS = [
    replies.parse,
    replies.inspect,
    replies.feed_times,
    replies.held_back,
    replies.allocation,
]
_ANSWER = {"reasoning": "a", "content": ["b"], "calls": [["f", {"x": 1}]]}
CASE = {
    "turns": [{"chunks": ["a", "b"], "ids": None, "options": 0, "answer": _ANSWER}],
    "order": [0],
    "replay": False,
}
_EVENTS = [
    ["reasoning", None, "a"],
    ["content", None, "b"],
    ["tool_start", 0, "f"],
    ["tool_args", 0, '{"x": 1}'],
    ["tool_call", 0, ["f", {"x": 1}]],
]
VALID = {
    "cpu": [0.1],
    "elapsed": [0.1],
    "waited": [False],
    "events": [_EVENTS],
    "feeds": [[[0.1, 1], [0.1, 2], [0.1, 5]]],
    "peaks": [[1, 2, 3]],
    "retained": [0],
}
_ODD = [
    None,
    True,
    -1,
    0,
    3,
    1 << 70,
    1e308,
    float("nan"),
    "",
    "\ud800",
    "[" * 2000,
    [],
    {},
    *_EVENTS,
]


def damaged(value, chance):
    value = copy.deepcopy(value)
    for _ in range(chance.randint(1, 3)):
        parent = value
        while parent:
            key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not (
                parent[key] and isinstance(parent[key], list | dict) and chance.random() < 0.85
            ):
                parent[key] = copy.deepcopy(chance.choice([*_ODD, *chance.choice(_EVENTS)]))
                if chance.random() < 0.2:
                    del parent[key]
                break
            parent = parent[key]
    return value

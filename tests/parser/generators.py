"""Random model output: sound calls, damaged calls, and soup made of the format's pieces."""

import json
import re

from feedbench_workloads import Call, Scenario

BLANKS = ["", "", "\n", "\n", "\n", "\r\n", " ", "\n\n", "\t", " \n", "\r"]
CLOSERS = ["</parameter>", "</function>", "</tool_call>"]
WORDS = ["a", "b c", "null", "nu", "12", "[1]", "True", "é😀", "\\", '"', "'", "(", "<b>", "<", ">"]
CODE = ["`", "``", "```", "````", "~~~", "~", "\n```\n", "\n~~~\n", "\n- ", "\n12. ", "* ", "```py"]
CODE += ["\n    ```\n", "\n\t~~~", "\n    "]
TAGS = [
    *CLOSERS * 3,
    *["<tool_call>", "\n<tool_call>\n", "<function=", "<parameter=", "</par", "<tool_", "</"],
    *["<function=read>", "<function=ping>", "<function=fly>", "<function='write'>", "<function= >"],
    *["<parameter=path>", "<parameter=text>", '<parameter="text">', "<parameter=text", "read"],
    *["<parameter=read>", "<parameter=ping>", "<function=write", "<parameter=n>"],
    *["\n</parameter\n", "\n</parameters>\n", "</parameter/>", "</invoke>", "</tool_calls>"],
    *["<think>", "</think>", ' "</think>"', "`</think>`", "{", "}", '{"name": "ping"}'],
]
PIECES = BLANKS * 2 + WORDS + CODE + TAGS
KEYS = {
    "read": ["path"],
    "write": ["path", "text"],
    "ping": [],
    "put": ["rows", "n", "note"],
    "fly": ["to"],
}


def soup(rng, longest, pieces=PIECES):
    return rng.choices(pieces, k=rng.randint(0, longest))


def call(rng, depth=0):
    """A call as a list of pieces, whose values may quote further calls."""
    name = rng.choice(list(KEYS))
    keys = rng.sample(KEYS[name], rng.randint(len(KEYS[name]) // 2, len(KEYS[name])))
    if rng.random() < 0.15:
        arguments = {key: "".join(soup(rng, 3)) for key in keys}
        arguments = rng.choice([arguments, arguments, json.dumps(arguments), None])
        written = json.dumps({"name": name, rng.choice(["arguments", "parameters"]): arguments})
        return ["<tool_call>", rng.choice(BLANKS), written.replace("\\n", "\n"), "\n</tool_call>"]
    pieces = ["<tool_call>", rng.choice(BLANKS), f"<function={name}>", rng.choice(BLANKS)]
    for key in keys:
        value = soup(rng, 4, rng.choice([WORDS + BLANKS, WORDS + BLANKS, PIECES]))
        value += call(rng, depth + 1) if depth < 2 and rng.random() < 0.15 else []
        frame = rng.choice(["", "\n", "\n", "\r\n"])
        pieces += [f"<parameter={key}>", frame, *value, frame, "</parameter>", rng.choice(BLANKS)]
    return [*pieces, "</function>", rng.choice(BLANKS), "</tool_call>"]


def sound_calls(rng):
    pieces = []
    for _ in range(rng.randint(1, 3)):
        between = soup(rng, 3, rng.choice([BLANKS, BLANKS, WORDS + BLANKS, CODE + BLANKS]))
        pieces += [*between, rng.choice(BLANKS), *call(rng)]
    return pieces + rng.choice([[], ["\n</think>\n"], soup(rng, 3)])


def damaged_calls(rng):
    pieces = sound_calls(rng)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces) + 1)
        piece = "".join(pieces[at : at + 1])
        misspelt = [piece[:-1] + "\n", piece.replace("function=", "parameter="), piece * 2]
        misspelt.append(piece.replace("</parameter>", "\n</parameter_x>\n"))
        pieces[at : at + 1] = [rng.choice(["", "", *misspelt, piece + rng.choice(PIECES)])]
    if rng.random() < 0.3:
        pieces = [piece for piece in pieces if piece != rng.choice(["<tool_call>", *CLOSERS])]
    return pieces[: rng.choice([None, None, -rng.randint(1, 5)])]


def tag_soup(rng):
    return soup(rng, 25)


def markdown_then_call(rng):
    return [
        *soup(rng, 14, [*CODE, *BLANKS, "a", "1", "."]),
        "<tool_call><function=ping></function>",
    ]


def think_closers_in_code(rng):
    return soup(rng, 14, [*CODE, *BLANKS, "a", "<tool_call>", *["</think>"] * 6])


def long_runs(rng):
    """Runs longer than the limits at which the parser changes how it keeps text."""
    pieces = damaged_calls(rng)
    for _ in range(2):
        run = rng.choice([" ", "\n", " \n", "x", "`", "1"]) * rng.choice([255, 256, 257, 300, 2100])
        pieces.insert(rng.randrange(len(pieces) + 1), run)
    return pieces


def hard_text(rng, dialect):
    """Markers, quotes and escapes. A letter follows each, as no grammar allows after a closer."""
    markers = [marker for marker in dialect.markers if marker not in dialect.reserved]
    pieces = [*markers, dialect.stop, *WORDS, *CODE, *BLANKS, "{", "}", "[T", "\\\\", '\\"', "\x00"]
    return "".join(f"{piece}x" for piece in soup(rng, 5, pieces)) + rng.choice(["", "\\", "\n"])


def json_value(rng, dialect, depth=0):
    items = [json_value(rng, dialect, depth + 1) for _ in range(rng.randrange(3 - depth))]
    members = {f"key {number}": item for number, item in enumerate(items)}
    return rng.choice([items, members, hard_text(rng, dialect), -2.5e-7, 3, True, None])


def scenario(rng, dialect, tools):
    calls = [
        Call("write", {"path": hard_text(rng, dialect), "text": hard_text(rng, dialect)}),
        Call("put", {"rows": [json_value(rng, dialect)], "n": 7, "note": rng.choice([None, "12"])}),
        Call("ping", {}),
    ]
    thinking = rng.random() < 0.5
    return Scenario(
        rng.choices(calls, k=rng.randint(1, 3)),
        content=rng.choice(["", "A <b> [c] `d`."]),
        reasoning="If a < b,\nthen [c]." if thinking else "",
        tools=tools,
        thinking=thinking,
        layout=rng.choice(["template", "tight", "call-ids", "recipient-first"]),
    )


def damaged_turn(rng, dialect, tools):
    """A written turn as pieces, some of them dropped, doubled or replaced."""
    text = dialect.write(scenario(rng, dialect, tools)).text
    pieces = re.findall(f"{dialect.tag_pattern}|\\w+|.", text + dialect.stop, re.DOTALL)
    for _ in range(rng.randint(0, 3)):
        at = rng.randrange(len(pieces))
        pieces[at] = rng.choice(["", "", pieces[at] * 2, rng.choice(pieces), rng.choice(CODE)])
    return pieces[rng.choice([0, 0, 0, 3]) : rng.choice([None, None, -rng.randint(1, 9)])]


def random_chunks(rng, text):
    chunks, at = [], 0
    while at < len(text):
        chunks.append(text[at : at + rng.choice([0, 1, 2, 3, 5, 8, 16, 40])])
        at += len(chunks[-1])
    return chunks

"""Where the contract's rules meet, with the right answers spelled out."""

import pytest

from parser.promises import parse

PING = "<tool_call><function=ping></function></tool_call>"
WRITE = "<tool_call><function=write><parameter=text>"
END = "</parameter></function></tool_call>"
PINGED = [["ping", {}]]


def read(text, **options):
    whole = parse([text], **options)
    assert parse(text, **options) == whole
    return whole


@pytest.mark.parametrize(
    ("before", "is_code"),
    [
        ("``a`b ", True),
        ("``a`b`` ", False),
        ("```a``` ", False),
        ("```a`\n", False),
        ("~~~ `a`\n", True),
        ("\t12. \t~~~\n ", True),
        ("\t12. \t~~~\n", False),
        ("   ```\na\n", True),
        ("    ```\n\n    a\n  ", True),
        ("    ```\na\n    ", False),
        ("    ```\n```\n", False),
        ("    ```\n```py\n", True),
        ("- - ```\n", False),
        ("-```\n", False),
        ("~~~\n```\n", True),
        ("```\n``` a\n", True),
        ("```\n- ```\n", True),
        ("```\r\n  ```` \r\n", False),
        ("a\r```\n", False),
    ],
)
def test_code(before, is_code):
    assert read(before + PING)[2] == ([] if is_code else PINGED)


def test_a_call_ends_its_line_and_its_values_open_no_code():
    assert read(f"a{PING}```\n{PING}") == ("", f"a```\n{PING}", PINGED)
    assert read(f"{WRITE}\n```\n{END}{PING}")[2] == [["write", {"text": "```"}], *PINGED]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("n" * 256, "n" * 256), ("n" * 257, None), (" \t", None), ("a b\r", "a b")],
)
def test_names(name, expected):
    text = f"<tool_call><function={name}></function>"
    assert read(text) == (("", "", [[expected, {}]]) if expected else ("", text, []))


@pytest.mark.parametrize(
    ("written", "value"),
    [("\na\r\n", "a\r"), ("\r\na\r\n", "a"), ("\r\na\n", "a"), ("\r\na\r", "a\r"), ("\r", "\r")],
)
def test_framing(written, value):
    assert read(WRITE + written + END)[2] == [["write", {"text": value}]]


def test_reading_goes_on_after_an_unreadable_parameter():
    broken = f"a\n{WRITE}b</parameter><parameter="
    assert read(broken + PING) == ("", broken, PINGED)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (f"{WRITE}\na\n\n</parameter>\n", "a\n"),
        (f"{WRITE}a</function>b</tool_call> </function>", "a</function>b"),
        (f"{WRITE}a</parameter></func", None),
        (f"{WRITE}{PING}</parameter>", None),
        (f"{WRITE}a\r\n</parameter/>\r\n</tool_call>", "a\r"),
        (f"{WRITE}a</parameter/>\n</function>", "a</parameter/>"),
        (f"{WRITE}a\n</parameter/>\n</function>", None),
        (f"{WRITE}a{END}</invoke>\n</tool_calls>", "a"),
        ("<tool_call><function=write\r\n<parameter='text'\r\na\r\n" + END, "a"),
    ],
)
def test_recovered_values(text, value):
    expected = ("", "", [["write", {"text": value}]]) if value else ("", text, [])
    assert read(text, recover=True) == expected


def test_a_line_with_a_key_that_is_already_set_is_part_of_the_value():
    value = "b\n<parameter=text>c\n<parameter=path>d"
    text = f"{WRITE}a\n<parameter=path>{value}{END}"
    assert read(text, recover=True)[2] == [["write", {"text": "a", "path": value}]]


def test_a_cut_is_never_repaired():
    text = f"{WRITE}a</parameter>"
    assert read(text, recover=True, finish="length") == ("", text, [])


@pytest.mark.parametrize(
    ("fields", "calls"),
    [
        ('"name": "read", "arguments": null, "id": 1', [["read", {}]]),
        ('"name": "ping", "arguments": {"a": ' + "[" * 101 + "]" * 101 + "}", []),
        ('"name": "ping", "arguments": {"a": NaN}', []),
        ('"name": "ping", "arguments": "null"', []),
        ('"name": ["ping"]', []),
        ('"arguments": {}', []),
        ("", []),
    ],
)
def test_json_form(fields, calls):
    text = f"<tool_call>{{{fields}}}</tool_call>"
    assert read(text, recover=True) == ("", "" if calls else text, calls)


@pytest.mark.parametrize(
    ("reasoning", "calls"),
    [
        (PING + PING, PINGED * 2),
        (f"{PING} </function>{PING}", PINGED * 2),
        (f"{PING}\n {PING}", []),
        (f"{PING}\n</tool_", []),
        (f"<tool_call><function=fly><parameter=to>\n{PING}", []),
        ("<function=ping></function>", []),
        ('("</think>")', []),
    ],
)
def test_reasoning(reasoning, calls):
    result = read(f"{reasoning}</think>\r\nHi", thinking=True, recover=True, finish="length")
    assert result == ("" if calls else reasoning, "Hi", calls)


@pytest.mark.parametrize(
    ("before", "after", "is_quoted"),
    [
        ("a `b", "c` d", True),
        ("a `b", "c`` d\n`", False),
        ("a ``b", "`c``", True),
        ("a `b", "c" * 4094 + "`.", True),
        ("a `b", "c" * 4096 + "`.", False),
        ("~~~\n", "\n```\n  ~~~~ \r\n", True),
        ("````\n", "\n```\n````\n", True),
        ("```\n", "\n```py\n```\n", False),
        ("```\n", "\n" * 4096 + "```\n", False),
        ("    ```\n    ", "\n    ```\n", True),
        ("    ```\n    ", "\nSee:\n```\n", False),
        (f"{WRITE}`", "`", False),
    ],
    ids=range(12),
)
def test_the_end_of_reasoning_in_code(before, after, is_quoted):
    text = f"{before}</think>{after}"
    expected = (text, "", []) if is_quoted else (before, after.lstrip("\n"), [])
    assert read(text, thinking=True) == expected


def test_the_answer_starts_outside_the_reasonings_code():
    assert read(f"```\n</think>{PING}", thinking=True) == ("```\n", "", PINGED)

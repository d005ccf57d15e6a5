"""A slow, plain reading of the contract on a whole text, to compare the streaming parser with.

It shares no code with the parser, and treats every value as a string.
"""

import json
import re

BLANK = r"[ \t\r\n]*"
NAME = r"(?![ \t\r]*>)[^<>\n]{1,256}"
BODY = rf"{BLANK}(?=<parameter=|</function>)"
CLOSER = r"</(?:parameter|function|tool_call)>"
FOREIGN_CLOSER = r"</(?:parameter|function|tool|invoke)[a-z_]{0,32}>"
MISSPELT = rf"</parameter(?!>)[^<\n]{{0,16}}[ \t\r]*\n{BLANK}"
QUOTATION = rf"(?:<function=|<tool_call>{BLANK}<parameter=){NAME}>{BODY}"


def match(pattern, text, at=0):
    return re.compile(pattern).match(text, at)


def open_code(before):
    """For a tag that came next: its fence's first line, its own line, and its span's run."""
    *lines, last = (before + "<").split("\n")
    opener = None
    for line in lines:
        if opener and re.fullmatch(f"{opened_fence(opener)}+", line.strip(" \t\r")):
            opener = None
        elif not opener or outdents(line, opener):
            opener = line if opened_fence(line) else None
    span = None
    for run in re.findall("`+", last):
        span = run if span is None else None if run == span else span
    return (None if opener and outdents(last, opener) else opener), last, span


def outdents(line, opener):
    return match(r" {4}| *\t", opener) and match(r"[^ \t\r]", line)


def in_code(before):
    opener, last, span = open_code(before)
    return bool(opener or opened_fence(last) or span)


def code_closes(before, after):
    """Whether a tag between the two texts is in code that closes soon enough."""
    opener, last, span = open_code(before)
    rest, *lines = (after if len(after) < 4096 else after[:4096] + "`?").split("\n")
    if not opener and opened_fence(last + rest):
        opener = last
    if not opener:
        return span in re.findall("`+", rest)
    for line in lines:
        if line.lstrip(" \t").startswith(fence := opened_fence(opener)):
            return bool(re.fullmatch(f"{fence}+", line.strip(" \t\r")))
        if outdents(line, opener):
            return False
    return False


def opened_fence(line):
    found = match(r"[ \t]*(?:(?:[-*+]|[0-9]+\.) [ \t]*)?(~{3,}|`{3,}(?!.*`))", line)
    return found and found[1]


def at_line_start(before):
    return before[-1:] in ("", "\n")


def unframe(value):
    if value.startswith("\r\n"):
        return re.sub(r"\r?\n\Z", "", value[2:])
    return value.removeprefix("\n").removesuffix("\n")


class Calls:
    """Methods that read at a position return what they found, or None, and where they ended."""

    def __init__(self, text, tools, recover, natural):
        self.text, self.recover, self.natural = text, recover, natural
        self.schemas = {tool["name"]: tool["parameters"] for tool in tools}

    def name_tag(self, kind, at, declared):
        if self.recover:
            tag = match(rf"<{kind}=([^<>\n]{{1,256}}?)(?:>|(?=\r?\n))", self.text, at)
            for name in declared if tag else ():
                if tag[1].strip(" \t\r") in (name, f'"{name}"', f"'{name}'"):
                    return name, tag.end()
        tag = match(rf"<{kind}=({NAME})>", self.text, at)
        return (tag[1].strip(" \t\r"), tag.end()) if tag else (None, at)

    def key_at(self, at, schema):
        return self.name_tag("parameter", at, schema.get("properties", ()))

    def head(self, at, may_be_bare):
        wrapper = match(f"<tool_call>{BLANK}", self.text, at)
        start = wrapper.end() if wrapper else at
        kind = "function" if self.text.startswith("<function=", start) else "parameter"
        name, end = self.name_tag(kind, start, self.schemas)
        body = name and match(BODY, self.text, end)
        if body and wrapper and kind == "function":
            return name, body.end()
        if body and self.recover and name in self.schemas and (wrapper or may_be_bare):
            is_empty = self.text.startswith("</function>", body.end())
            if not (is_empty and self.schemas[name].get("required")):
                return name, body.end()
        return None, at

    def call(self, at, may_be_bare=False):
        wrapper = self.recover and match(rf"<tool_call>{BLANK}(?=\{{)", self.text, at)
        if wrapper:
            return self.json_call(wrapper.end())
        name, at = self.head(at, may_be_bare)
        if name is None:
            return None, at
        schema, arguments = self.schemas.get(name, {}), {}
        while not self.text.startswith("</function>", at):
            key, start = self.key_at(at, schema)
            if key is None:
                return None, at
            unset = set(schema.get("properties", ())) - {key, *arguments}
            value, at = self.value(start, schema, unset)
            if value is None:
                repaired = self.repaired_value(start, name, unset)
                return repaired and [name, {**arguments, key: repaired[0]}], at
            arguments[key] = value
            if self.text.startswith("</tool_call>", at):  # after a misspelt closer
                return [name, arguments], at
        return [name, arguments], at + len("</function>")

    def value(self, start, schema, unset):
        depth = 0
        for at in range(start, len(self.text)):
            if match(QUOTATION, self.text, at):
                depth += 1
            elif depth:
                depth -= self.text.startswith("</function>", at)
            elif end := match(f"</parameter>{BODY}", self.text, at):
                return unframe(self.text[start:at]), end.end()
            elif self.recover and (end := self.near_miss(at, schema, unset)):
                return unframe(self.text[start:at]), end
        return None, len(self.text)

    def near_miss(self, at, schema, unset):
        """Where reading goes on, if the value's closer is missing or misspelt here."""
        if not schema or self.text[at - 1] != "\n":
            return None
        if last := match(f"{MISSPELT}(?:</function>{BLANK})?(?=</tool_call>)", self.text, at):
            return last.end()
        misspelt = match(MISSPELT, self.text, at)
        at = misspelt.end() if misspelt else at
        return at if self.key_at(at, schema)[0] in unset else None

    def repaired_value(self, start, name, unset):
        rest = self.text[start:]
        closers = re.search(rf"(?:{CLOSER}{BLANK})+\Z", rest)
        if not (self.recover and self.natural and name in self.schemas and closers):
            return None
        if re.search(QUOTATION, rest) or unset & set(self.schemas[name].get("required", ())):
            return None
        if re.search(rf"\n{MISSPELT}</function>{BLANK}\Z", self.text[start - 1 :]):
            return None
        is_closed = "</parameter>" in closers[0] or "</function>" in closers[0]
        return [unframe(rest[: closers.start()])] if is_closed else None

    def json_call(self, start):
        depth, in_string, escaped = 0, False, False
        for at, character in enumerate(self.text[start:], start):
            if self.text.startswith("\n</tool_call>", at - 1):
                return None, at
            if in_string:
                in_string = escaped or character != '"'
                escaped = character == "\\" and not escaped
            elif character == "<":
                return None, at
            else:
                in_string = character == '"'
                depth += (character == "{") - (character == "}")
                if not depth:
                    return self.decoded(self.text[start : at + 1]), at + 1
        return None, len(self.text)

    def decoded(self, written):
        try:
            fields = json.loads(written, strict=False)
            absent = None if list(fields) == ["name"] else False
            arguments = fields.get("arguments", fields.get("parameters", absent))
            if arguments is None:
                arguments = {}
            elif isinstance(arguments, str):
                arguments = json.loads(arguments, strict=False)
            json.dumps([fields, arguments], allow_nan=False)
        except ValueError:
            return None
        if fields.get("name") in list(self.schemas) and isinstance(arguments, dict):
            return [fields["name"], arguments]
        return None


def read_answer(reader):
    text, content, calls = reader.text, "", []
    outside, at, since_call = "", 0, None
    while at < len(text):
        in_batch = since_call is not None and not since_call.strip(" \t\r\n")
        call, end = None, at
        if text[at] == "<" and not in_code(outside):
            call, end = reader.call(at, in_batch or at_line_start(outside))
        if call:
            calls.append(call)
            is_bare = not text.startswith("<tool_call>", at)
            content = content.removesuffix(since_call) if in_batch and is_bare else content
            content = content.rstrip("\r\n")
            closer = FOREIGN_CLOSER if reader.recover and call[0] in reader.schemas else CLOSER
            end = match(rf"(?:{BLANK}{closer})*[\r\n]*", text, end).end()
            outside, since_call = outside + "?\n", ""
        else:
            end = max(end, at + 1)
            content, outside = content + text[at:end], outside + text[at:end]
            since_call = None if since_call is None else since_call + text[at:end]
        at = end
    return content, calls


def read_reasoning(reader):
    """The reasoning, the calls, and the text that makes code; None if it ends inside a call."""
    text, outside, at = reader.text, "", 0
    held, held_from = [], 0
    while at < len(text):
        name, call, end = None, None, at
        if text[at] == "<" and at_line_start(outside) and not in_code(outside):
            name, (call, end) = reader.head(at, False)[0], reader.call(at)
        if call:
            held_from = held_from if held else at
            held = [*held, call] if name in reader.schemas else []
            end = match(f"(?:{BLANK}{CLOSER})*", text, end).end()
            outside += "?\n"
        else:
            end = max(end, at + 1)
            outside += text[at:end] if name is None or name in reader.schemas else "?"
            held = [] if text[at:end].strip(" \t\r\n") else held
            if name is not None and match(
                r"(<parameter=(?![ \t\r]*>)[^<>\n]{0,256})?\Z", text, end
            ):
                return text, [], None
        at = end
    return (text[:held_from], held, outside) if held and reader.natural else (text, [], outside)


def is_quoted(text, tools, start, end):
    if match(r"""[\s(](["'`])</think>\1""", "  " + text, start):
        return True
    outside = read_reasoning(Calls(text[:start], tools, False, True))[2]
    return outside is not None and code_closes(outside, text[end:])


def read(text, tools, thinking, recover, finish):
    """The reasoning, the content and the calls."""
    natural, reasoning, early_calls = finish == "stop", "", []
    if thinking:
        text = text.removeprefix("<think>")
        ends = [
            end for end in re.finditer("</think>", text) if not is_quoted(text, tools, *end.span())
        ]
        thought = text[: ends[0].start()] if ends else text
        text = text[ends[0].end() :].lstrip("\r\n") if ends else ""
        reasoning, early_calls, _ = read_reasoning(
            Calls(thought, tools, False, natural or bool(ends))
        )
    content, calls = read_answer(Calls(text, tools, recover, natural))
    return reasoning, content, early_calls + calls

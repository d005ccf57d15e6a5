"""A slow, plain reading of the contract on a whole text, to compare the streaming parser with.

It shares no code with the parser, and treats every value as a string.
"""

import json
import re

BLANK = r"[ \t\r\n]*"
NAME = r"(?![ \t\r]*>)[^<>\n]{1,256}"
BODY = rf"{BLANK}(?=<parameter=|</function>)"
CLOSER = r"</(?:parameter|function|tool_call)>"
QUOTATION = rf"(?:<function=|<tool_call>{BLANK}<parameter=){NAME}>{BODY}"


def match(pattern, text, at=0):
    return re.compile(pattern).match(text, at)


def in_code(before):
    *lines, last = (before + "<").split("\n")
    fence = None
    for line in lines:
        if fence is None:
            fence = opened_fence(line)
        elif re.fullmatch(f"{fence}+", line.strip(" \t\r")):
            fence = None
    span = None
    for run in re.findall("`+", last):
        span = run if span is None else None if run == span else span
    return bool(fence or opened_fence(last) or span)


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
            elif self.recover and self.text[at - 1] == "\n" and self.key_at(at, schema)[0] in unset:
                return unframe(self.text[start:at]), at
        return None, len(self.text)

    def repaired_value(self, start, name, unset):
        rest = self.text[start:]
        closers = re.search(rf"(?:{CLOSER}{BLANK})+\Z", rest)
        if not (self.recover and self.natural and name in self.schemas and closers):
            return None
        if re.search(QUOTATION, rest) or unset & set(self.schemas[name].get("required", ())):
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
            end = match(rf"(?:{BLANK}{CLOSER})*[\r\n]*", text, end).end()
            outside, since_call = outside + "\n", ""
        else:
            end = max(end, at + 1)
            content, outside = content + text[at:end], outside + text[at:end]
            since_call = None if since_call is None else since_call + text[at:end]
        at = end
    return content, calls


def read_reasoning(reader):
    text, outside, at = reader.text, "", 0
    held, held_from = [], 0
    while at < len(text):
        name, call, end = None, None, at
        if at_line_start(outside) and not in_code(outside):
            name, (call, end) = reader.head(at, False)[0], reader.call(at)
        if call:
            held_from = held_from if held else at
            held = [*held, call] if name in reader.schemas else []
            end = match(f"(?:{BLANK}{CLOSER})*", text, end).end()
            outside += "\n"
        else:
            end = max(end, at + 1)
            outside += text[at:end] if name is None or name in reader.schemas else "?"
            held = [] if text[at:end].strip(" \t\r\n") else held
        at = end
    return (text[:held_from], held) if held and reader.natural else (text, [])


def read(text, tools, thinking, recover, finish):
    """The reasoning, the content and the calls."""
    natural, reasoning, early_calls = finish == "stop", "", []
    if thinking:
        text = text.removeprefix("<think>")
        ends = [
            end
            for end in re.finditer("</think>", text)
            if not match(r"""[\s(](["'`])</think>\1""", "  " + text, end.start())
        ]
        thought = text[: ends[0].start()] if ends else text
        text = text[ends[0].end() :].lstrip("\r\n") if ends else ""
        reasoning, early_calls = read_reasoning(Calls(thought, tools, False, natural or bool(ends)))
    content, calls = read_answer(Calls(text, tools, recover, natural))
    return reasoning, content, early_calls + calls

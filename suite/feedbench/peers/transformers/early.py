"""Releases 5.13 and 5.14 have the response parser, but no templates and no server for it."""

import json
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from transformers.cli.serving.utils import ReasoningText


def _template(**call: Any) -> dict[str, Any]:
    return {
        "start_anchor": "<|im_start|>assistant\n",
        "fields": {
            "thinking": {"open": "<think>", "close": "</think>", "content": "text"},
            "tool_calls": {"repeats": True, **call},
            "content": {"close": "<|im_end|>", "content": "text"},
        },
    }


TEMPLATES = {
    "qwen-xml": _template(
        open_pattern=r"\s*<tool_call>\s*<function=(?P<name>[^>]+)>",
        close_pattern=r"</function>\s*</tool_call>",
        content="xml-inline",
        content_args={"tag_pattern": r"<parameter=(?P<key>[^>]+)>\n?(?P<value>.*?)\n?</parameter>"},
        transform={"function": {"name": "{name}", "arguments": "{content}"}},
    ),
    "hermes": _template(
        open_pattern=r"\s*<tool_call>",
        close="</tool_call>",
        content="json",
        transform={"function": "{content}"},
    ),
}


def events_to_chunks(events: list[dict[str, Any]]) -> Iterator[Any]:
    for event in events:
        if event["field"] == "tool_calls":
            if event["type"] == "region_close":
                call = event["value"]["function"]
                yield SimpleNamespace(name=call["name"], arguments=json.dumps(call["arguments"]))
        elif event["type"] == "region_chunk":
            yield ReasoningText(event["text"]) if event["field"] == "thinking" else event["text"]

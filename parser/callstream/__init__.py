"""A streaming parser that splits a model's output into reasoning, content and tool calls."""

from .dialects import DIALECTS
from .events import Event, ToolCall
from .parser import OutputParser

__all__ = ["DIALECTS", "Event", "OutputParser", "ToolCall"]

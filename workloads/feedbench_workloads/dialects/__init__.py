"""How each model family writes a turn."""

from feedbench_workloads.dialects.base import Dialect
from feedbench_workloads.dialects.deepseek import DeepSeek
from feedbench_workloads.dialects.gemma import Gemma
from feedbench_workloads.dialects.glm import Glm45, Glm47
from feedbench_workloads.dialects.harmony import Harmony
from feedbench_workloads.dialects.hermes import Hermes
from feedbench_workloads.dialects.kimi import Kimi
from feedbench_workloads.dialects.minimax import MiniMax
from feedbench_workloads.dialects.mistral import Mistral
from feedbench_workloads.dialects.qwen_xml import QWEN_XML
from feedbench_workloads.model import DEFAULT_DIALECT

__all__ = ["DEFAULT_DIALECT", "DIALECTS", "Dialect"]

#: Every dialect by name, in display order. Where several would do, the earliest is measured.
DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect
    for dialect in (
        QWEN_XML,
        Hermes(),
        Glm47(),
        Glm45(),
        DeepSeek("deepseek-v4", "tool_calls"),
        DeepSeek("deepseek-v3.2", "function_calls"),
        DeepSeek("deepseek-v4.1", "calls", gap=" "),
        MiniMax(),
        Kimi(),
        Mistral(),
        Harmony(),
        Gemma(),
    )
}

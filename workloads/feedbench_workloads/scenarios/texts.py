"""Seeded text of the kinds that models write. None of it holds a marker of any dialect."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

# Long texts draw from this many distinct blocks, which keeps building far quicker than parsing.
_DISTINCT_BLOCKS = 256


class Dice:
    """Choices made from `random()` alone, the one method that Python keeps stable."""

    def __init__(self, seed: int) -> None:
        self.fraction = random.Random(seed).random

    def below(self, limit: int) -> int:
        return int(self.fraction() * limit)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.below(len(choices))]


Block = Callable[[Dice], str]

_NOUNS = (
    "account", "batch", "cache", "column", "config", "entry", "handler", "index", "invoice",
    "message", "order", "payload", "queue", "record", "request", "route", "session", "worker",
)  # fmt: skip
_VERBS = ("build", "check", "close", "fetch", "load", "merge", "parse", "render", "save", "sort")

_SENTENCES = (
    "The {a} is created before the {b}, so `{v}_{a}` never sees it.",
    "I should {v} the {a} first and then look at how each {b} is used.",
    "That doesn't explain why the test fails once there are {n} of them.",
    'The log says "cannot {v} {a}", which points at the {b}.',
    "If the count is < {n}, we can keep the old {a}; otherwise we {v} it again.",
    "Wait, the {b} may be empty here (see line {n}).",
    "A simpler fix is to **{v} every {a} once** and pass the result to the {b}.",
)
_CODE = (
    'def {v}_{a}({b}: dict[str, int], limit: int = {n}) -> list[str]:\n'
    '    """Return each {a} whose {b} is under the limit."""\n'
    "    return [key for key, count in {b}.items() if count < limit]",
    "class {A}Error(ValueError):\n"
    "    def __str__(self):\n"
    "        return f\"cannot {v} {{self.args[0]!r}}:\\n\\tthe {b} isn't ready\"",
    '{a}_pattern = re.compile(r"^(?P<{b}>\\w+)\\s*=\\s*\\d{{1,{n}}}$")',
    "for {a} in {v}_all({b}):\n"
    "    if {a}.size <= {n} and {a}.flags & (1 << 3):\n"
    '        totals[{a}.name] = {{"{b}": {a}.size, "path": "C:\\\\data\\\\{b}"}}\n'
    "    else:\n"
    "        continue  # too large to {v}",
)  # fmt: skip
_HTML = (
    '<section id="{a}-{n}">\n  <h2>{A} &amp; {b}</h2>\n'
    '  <p>Please <a href="/{b}?page={n}&amp;do={v}">{v}</a> the <em>{a}</em>.</p>\n</section>',
    '<table class="{a}">\n  <thead><tr><th>{A}</th><th>Total</th></tr></thead>\n'
    "  <tbody><tr><td>{b}</td><td>{n}</td></tr></tbody>\n</table>",
    '<form method="post">\n  <fieldset><input name="{a}" value="{n}"/></fieldset>\n'
    "  <button onclick=\"{v}('{b}')\">{A}</button>\n</form>",
    "<!-- {v} the {a} -->\n<script>for (let i = 0; i<{n}; i++) {{ {v}({b}[i]); }}</script>",
)
_WORLD = (
    "配置文件已经更新，请在 {n} 秒后重新启动 {a} 服务。",
    "{a} の読み込みに失敗しました。{n} 行目を確認してください。",
    "Не удалось открыть «{a}»: осталось {n} попыток.",
    "Die Größe von „{a}“ überschreitet {n} Einträge – bitte prüfen.",
    "تم حفظ {n} من الملفات في {a}.",
    "{a} में {n} नई पंक्तियाँ जोड़ी गईं।",
    "{a} 작업 {n}개를 완료했습니다 ✅🎉👩\u200d💻",
    "Le cafe\u0301 coûte {n}\u00a0€, soit ≈ ½ du total.",
)


def noun(dice: Dice) -> str:
    return dice.pick(_NOUNS)


def path(dice: Dice) -> str:
    return f"src/{noun(dice)}/{dice.pick(_VERBS)}_{noun(dice)}.py"


def sentence(dice: Dice) -> str:
    return _fill_in(dice, _SENTENCES)


def paragraph(dice: Dice) -> str:
    return " ".join(sentence(dice) for _ in range(2 + dice.below(4)))


def code(dice: Dice) -> str:
    return _fill_in(dice, _CODE)


def html(dice: Dice) -> str:
    return _fill_in(dice, _HTML)


def non_ascii(dice: Dice) -> str:
    return _fill_in(dice, _WORLD)


def markdown(dice: Dice) -> str:
    return dice.pick((paragraph, paragraph, _fence, _bullets))(dice)


def document(dice: Dice, block: Block, size: int) -> str:
    """Blocks between empty lines, cut to `size`, with no whitespace at either end."""
    blocks: list[str] = []
    length = 0
    while length < size:
        fresh = len(blocks) < _DISTINCT_BLOCKS
        blocks.append(block(dice) + "\n\n" if fresh else blocks[dice.below(_DISTINCT_BLOCKS)])
        length += len(blocks[-1])
    return "".join(blocks)[:size].rstrip()


def _fence(dice: Dice) -> str:
    language, block = dice.pick((("python", code), ("html", html)))
    return f"```{language}\n{block(dice)}\n```"


def _bullets(dice: Dice) -> str:
    return "\n".join(f"- {sentence(dice)}" for _ in range(3))


def _fill_in(dice: Dice, templates: Sequence[str]) -> str:
    first, second, verb = noun(dice), noun(dice), dice.pick(_VERBS)
    number = 2 + dice.below(500)
    return dice.pick(templates).format(a=first, A=first.title(), b=second, v=verb, n=number)

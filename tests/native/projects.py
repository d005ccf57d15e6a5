"""Small Rust and Go repositories, made of a driver and its example parser."""

import shutil
from pathlib import Path
from typing import NamedTuple

import feedbench
from support import GitRepository, write

DRIVERS = Path(feedbench.__file__).parent / "drivers"


class Language(NamedTuple):
    tool: str
    settings: str
    parser: str
    #: Edits after which every parse takes longer by the share `EXTRA` of its own time.
    stretching: dict[str, str]


LANGUAGES = {
    "rust": Language(
        "cargo",
        'build = "cargo build --release --example qwen"\n'
        'program = "target/release/examples/qwen"\n',
        "examples/qwen.rs",
        {
            "use serde_json": "use std::time::Instant;\nuse serde_json",
            "struct Parser {": "const EXTRA: f64 = 0.0;\nstruct Parser { began: Instant,",
            "Parser { state,": "Parser { began: Instant::now(), state,",
            "parser.release(parser.buffer.len(), log);": """
                parser.release(parser.buffer.len(), log);
                let end = parser.began.elapsed().mul_f64(1.0 + EXTRA);
                while parser.began.elapsed() < end {}""",
        },
    ),
    "go": Language(
        "go",
        'build = "go build -o bin/qwen ./example"\nprogram = "bin/qwen"\n',
        "example/main.go",
        {
            '"strings"': '"strings"; "time"',
            "type parser struct {": "const EXTRA = 0.0\ntype parser struct { began time.Time",
            "&parser{": "&parser{began: time.Now(), ",
            "p.release(len(p.buffer), log)": """p.release(len(p.buffer), log)
                end := time.Since(p.began).Seconds() * (1 + EXTRA)
                for time.Since(p.began).Seconds() < end {}""",
        },
    ),
}


class Project(GitRepository):
    def __init__(self, folder, language):
        super().__init__(folder)
        own = LANGUAGES[language]
        products = shutil.ignore_patterns("target", "Cargo.lock")
        shutil.copytree(DRIVERS / language, folder, ignore=products, dirs_exist_ok=True)
        write(folder / "feedbench.toml", own.settings)
        self.parser = folder / own.parser
        for old, new in own.stretching.items():
            self.edit(old, new)
        self.first = self.commit("Add the parser")

    def edit(self, old, new):
        text = self.parser.read_text(encoding="utf-8")
        assert text.count(old) == 1, old
        write(self.parser, text.replace(old, new))

    def add_comment(self, text):
        write(self.parser, f"{self.parser.read_text(encoding='utf-8')}// {text}\n")
        return self.commit(text)

    def slow_down(self, share):
        self.edit(" = 0.0", f" = {share}")
        return self.commit("Do more")

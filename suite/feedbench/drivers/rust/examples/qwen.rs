//! A small parser of `qwen-xml`, to show how one is connected. It delivers each call whole.

use std::alloc::System;

use feedbench::{Abilities, Adapter, Counted, Log, Refusal, Turn};
use serde_json::{Map, Value};

#[global_allocator]
static ALLOCATOR: Counted<System> = Counted(System);

struct Request {
    tools: Vec<Value>,
    thinking: bool,
}

#[derive(Clone, Copy)]
enum State {
    Reasoning,
    Content,
    Call,
}

struct Parser {
    state: State,
    buffer: String,
    calls: usize,
}

impl Adapter for Request {
    type Parser = Parser;

    fn prepare(turn: &Turn) -> Result<Self, Refusal> {
        Ok(Request { tools: turn.tools.clone(), thinking: turn.thinking })
    }

    fn start(&mut self) -> Parser {
        let state = if self.thinking { State::Reasoning } else { State::Content };
        Parser { state, buffer: String::new(), calls: 0 }
    }

    fn feed(&mut self, parser: &mut Parser, chunk: &str, log: &mut Log) {
        let mut searched = parser.buffer.len();
        parser.buffer.push_str(chunk);
        loop {
            let (closer, next) = match parser.state {
                State::Reasoning => ("</think>", State::Content),
                State::Content => ("<tool_call>", State::Call),
                State::Call => ("</tool_call>", State::Content),
            };
            let from = searched.saturating_sub(closer.len());
            let mut windows = parser.buffer.as_bytes()[from..].windows(closer.len());
            let Some(at) = windows.position(|window| window == closer.as_bytes()) else {
                let started = |&length: &usize| parser.buffer.ends_with(&closer[..length]);
                let held = (1..closer.len()).rfind(started).unwrap_or(0);
                return parser.release(parser.buffer.len() - held, log);
            };
            if let State::Call = parser.state {
                self.deliver(&parser.buffer[..from + at], parser.calls, log);
                parser.calls += 1;
                parser.buffer.drain(..from + at);
            }
            parser.release(from + at, log);
            parser.buffer.drain(..closer.len());
            (parser.state, searched) = (next, 0);
        }
    }

    fn finish(&mut self, mut parser: Parser, log: &mut Log) {
        parser.release(parser.buffer.len(), log);
    }
}

impl Parser {
    fn release(&mut self, length: usize, log: &mut Log) {
        match self.state {
            State::Reasoning => log.reasoning(self.buffer.drain(..length).as_str()),
            State::Content => log.content(self.buffer.drain(..length).as_str()),
            State::Call => {}
        }
    }
}

impl Request {
    fn deliver(&self, call: &str, index: usize, log: &mut Log) {
        let call = call.trim_start().trim_start_matches("<function=");
        let Some((name, body)) = call.split_once('>') else { return };
        let tool = self.tools.iter().find(|tool| tool["name"] == name).unwrap_or(&Value::Null);
        let mut arguments = Map::new();
        for parameter in body.split("<parameter=").skip(1) {
            let Some((key, rest)) = parameter.split_once('>') else { continue };
            let text = rest.rsplit_once("</parameter>").map_or(rest, |(text, _)| text);
            let text = text.strip_prefix('\n').unwrap_or(text);
            let text = text.strip_suffix('\n').unwrap_or(text);
            let is_text = tool["parameters"]["properties"][key]["type"] == "string";
            let typed = if is_text { None } else { serde_json::from_str(text).ok() };
            arguments.insert(key.into(), typed.unwrap_or_else(|| text.into()));
        }
        log.tool_start(index, name);
        log.tool_args(index, &Value::Object(arguments).to_string());
    }
}

fn main() {
    feedbench::serve::<Request>(Abilities { dialects: &["qwen-xml"], ..Abilities::default() });
}

//! SMG's parsers, driven as its gateway drives them for a chat request.

use std::sync::LazyLock;

use feedbench::{Abilities, Adapter, Counted, Log, Refusal, Turn};
use openai_protocol::common::Tool;
use pollster::block_on;
use reasoning_parser::ReasoningParser;
use tool_parser::types::ToolCallItem;
use tool_parser::ToolParser;

// The gateway's allocator, on the systems where it has one of its own.
#[cfg(any(target_env = "msvc", target_env = "musl"))]
use std::alloc::System as Allocator;
#[cfg(not(any(target_env = "msvc", target_env = "musl")))]
use tikv_jemallocator::Jemalloc as Allocator;

#[global_allocator]
static ALLOCATOR: Counted<Allocator> = Counted(Allocator);

static TOOL_PARSERS: LazyLock<tool_parser::ParserFactory> = LazyLock::new(Default::default);
static REASONING_PARSERS: LazyLock<reasoning_parser::ParserFactory> =
    LazyLock::new(Default::default);

/// A dialect, its tool parser and its reasoning parser.
const PARSERS: [(&str, &str, &str); 10] = [
    ("qwen-xml", "qwen_xml", "qwen3"),
    ("hermes", "qwen", "qwen3"),
    ("glm-4.5", "glm45_moe", "glm45"),
    ("glm-4.7", "glm47_moe", "glm45"),
    ("deepseek-v3.2", "deepseek32", "deepseek_v31"),
    ("deepseek-v4", "deepseek_v4", "deepseek_v4"),
    ("deepseek-v4.1", "deepseek_v41", "deepseek_v41"),
    ("minimax-m2", "minimax_m2", "minimax"),
    ("kimi-k2", "kimik2", "kimi_k25"),
    ("gemma-4", "gemma4", "gemma4"),
];

struct Smg {
    tool_parser: &'static str,
    reasoning_parser: Option<&'static str>,
    tools: Vec<Tool>,
    prompt_opens_reasoning: bool,
    complete: bool,
}

struct Parsers {
    reasoning: Option<Box<dyn ReasoningParser>>,
    /// The gateway makes it when the first text outside the reasoning arrives.
    tools: Option<Box<dyn ToolParser>>,
}

impl Adapter for Smg {
    type Parser = Parsers;

    fn prepare(turn: &Turn) -> Result<Self, Refusal> {
        let named = PARSERS.iter().find(|names| names.0 == turn.dialect);
        let &(_, tool_parser, reasoning_parser) = named.ok_or("it has no such dialect")?;
        let tools = turn.tools.iter().map(|tool| {
            serde_json::from_value(serde_json::json!({"type": "function", "function": tool}))
        });
        LazyLock::force(&TOOL_PARSERS);
        LazyLock::force(&REASONING_PARSERS);
        Ok(Smg {
            tool_parser,
            reasoning_parser: turn.thinking.then_some(reasoning_parser),
            tools: tools.collect::<Result<_, _>>()?,
            prompt_opens_reasoning: turn.prefill.contains("<think>"),
            complete: turn.complete,
        })
    }

    fn start(&mut self) -> Parsers {
        let reasoning = self.reasoning_parser.map(|name| {
            let parser = REASONING_PARSERS.registry().create_parser(name);
            let mut parser = parser.expect("a registered reasoning parser");
            if self.prompt_opens_reasoning {
                parser.mark_reasoning_started();
                if !self.complete {
                    parser.mark_think_start_stripped();
                }
            }
            parser
        });
        Parsers { reasoning, tools: None }
    }

    fn feed(&mut self, parsers: &mut Parsers, chunk: &str, log: &mut Log) {
        if self.complete {
            return self.parse_complete(parsers, chunk, log);
        }
        let Some(reasoning) = &mut parsers.reasoning else {
            return self.feed_tools(parsers, chunk, log);
        };
        let Ok(split) = reasoning.parse_reasoning_streaming_incremental(chunk) else {
            return self.feed_tools(parsers, chunk, log);
        };
        log.reasoning(&split.reasoning_text);
        if reasoning.is_in_reasoning() {
            log.content(&split.normal_text);
        } else {
            self.feed_tools(parsers, &split.normal_text, log);
        }
    }

    fn finish(&mut self, mut parsers: Parsers, log: &mut Log) {
        if let Some(Ok(split)) = parsers.reasoning.as_mut().map(|parser| parser.flush()) {
            log.reasoning(&split.reasoning_text);
            if !split.normal_text.is_empty() {
                self.feed_tools(&mut parsers, &split.normal_text, log);
            }
        }
        if let Some(mut tools) = parsers.tools {
            log.content(&tools.take_unstreamed_normal_text());
            relay(tools.get_unstreamed_tool_args().unwrap_or_default(), log);
        }
    }
}

impl Smg {
    fn feed_tools(&self, parsers: &mut Parsers, text: &str, log: &mut Log) {
        if self.tools.is_empty() {
            return log.content(text);
        }
        let parser = parsers.tools.get_or_insert_with(|| {
            let parser = TOOL_PARSERS.registry().create_parser(self.tool_parser);
            parser.expect("a registered tool parser")
        });
        // The gateway logs an error and goes on.
        if let Ok(parsed) = block_on(parser.parse_incremental(text, &self.tools)) {
            log.content(&parsed.normal_text);
            relay(parsed.calls, log);
        }
    }

    /// A request that is not streamed shares one pooled tool parser with all others.
    fn parse_complete(&self, parsers: &mut Parsers, text: &str, log: &mut Log) {
        let split = parsers.reasoning.as_mut().map(|parser| parser.detect_and_parse_reasoning(text));
        let (reasoning, text) = match &split {
            Some(Ok(split)) => (split.reasoning_text.as_str(), split.normal_text.as_str()),
            _ => ("", text),
        };
        log.reasoning(reasoning);
        if self.tools.is_empty() {
            return log.content(text);
        }
        let pooled = TOOL_PARSERS.registry().get_pooled_parser(self.tool_parser);
        let pooled = pooled.expect("a registered tool parser");
        let parser = pooled.blocking_lock();
        let Ok((content, calls)) = block_on(parser.parse_complete_with_tools(text, &self.tools))
        else {
            return log.content(text);
        };
        log.content(&content);
        for (index, call) in calls.iter().enumerate() {
            log.tool_start(index, &call.function.name);
            log.tool_args(index, &call.function.arguments);
        }
    }
}

fn relay(calls: Vec<ToolCallItem>, log: &mut Log) {
    for call in calls {
        if let Some(name) = call.name {
            log.tool_start(call.tool_index, &name);
        }
        log.tool_args(call.tool_index, &call.parameters);
    }
}

fn main() {
    feedbench::serve::<Smg>(Abilities {
        dialects: &PARSERS.map(|names| names.0),
        completes: true,
        whole_tags: true, // it loses a call whose opening tag is cut
        ..Abilities::default()
    });
}

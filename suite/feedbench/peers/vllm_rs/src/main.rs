//! The parsers of vLLM's Rust front end, driven as its chat stream drives them.

mod tokens;

use feedbench::{Abilities, Adapter, Counted, Log, Refusal, Turn};
use mimalloc::MiMalloc;
use vllm_parser::reasoning::{self as thought, ReasoningParser, ReasoningParserContext};
use vllm_parser::tool::{self, Tool, ToolParser, ToolParserContext};
use vllm_parser::unified::{
    self, CombinedParser, HfTemplateError, UnifiedParser, UnifiedParserContext, UnifiedParserEvent,
    UnifiedParserOutput,
};
use vllm_tokenizer::{DecodedText, DynTokenizer};

#[global_allocator]
static ALLOCATOR: Counted<MiMalloc> = Counted(MiMalloc);

const WARM_HEAP_BYTES: usize = 24 << 20;

#[derive(Clone, Copy)]
enum Creators {
    Split(
        fn(ToolParserContext) -> tool::Result<Box<dyn ToolParser>>,
        fn(ReasoningParserContext) -> thought::Result<Box<dyn ReasoningParser>>,
    ),
    Unified(fn(UnifiedParserContext) -> unified::Result<Box<dyn UnifiedParser>>),
}
use Creators::{Split, Unified};

#[rustfmt::skip]
const PARSERS: [(&str, Creators); 12] = [
    ("qwen-xml", Split(tool::Qwen3CoderToolParser::create, thought::Qwen3ReasoningParser::create)),
    ("hermes", Split(tool::Qwen3JsonToolParser::create, thought::Qwen3ReasoningParser::create)),
    ("glm-4.5", Split(tool::Glm45MoeToolParser::create, thought::Glm45ReasoningParser::create)),
    ("glm-4.7", Split(tool::Glm47MoeToolParser::create, thought::Glm47ReasoningParser::create)),
    ("deepseek-v3.2", Split(tool::DeepSeekV32ToolParser::create, thought::DeepSeekV3ReasoningParser::create)),
    ("deepseek-v4", Split(tool::DeepSeekV4ToolParser::create, thought::DeepSeekV4ReasoningParser::create)),
    ("deepseek-v4.1", Split(tool::DeepSeekV41ToolParser::create, thought::DeepSeekV41ReasoningParser::create)),
    ("minimax-m2", Split(tool::MinimaxM2ToolParser::create, thought::MiniMaxM2ReasoningParser::create)),
    ("kimi-k2", Split(tool::KimiK2ToolParser::create, thought::KimiK2ReasoningParser::create)),
    ("mistral", Split(tool::MistralToolParser::create, thought::MistralReasoningParser::create)),
    ("harmony", Unified(unified::HarmonyUnifiedParser::create)),
    ("gemma-4", Unified(unified::Gemma4UnifiedParser::create)),
];

struct Vllm {
    creators: Creators,
    tools: Vec<Tool>,
    thinking: bool,
    tokenizer: DynTokenizer,
    prompt: Vec<u32>,
    /// Each chunk as the detokenizer hands it over, with its tokens' ids.
    deltas: Vec<DecodedText>,
    fed: usize,
}

impl Adapter for Vllm {
    /// None once it has failed: the server then passes the rest on as text.
    type Parser = Option<Box<dyn UnifiedParser>>;

    fn prepare(turn: &Turn) -> Result<Self, Refusal> {
        let named = PARSERS.iter().find(|entry| entry.0 == turn.dialect);
        let tools = turn.tools.iter().cloned().map(serde_json::from_value);
        let tokenizer = tokens::tokenizer(&turn.single_tokens);
        Ok(Vllm {
            creators: named.ok_or("it has no such dialect")?.1,
            tools: tools.collect::<Result<_, _>>()?,
            thinking: turn.thinking,
            prompt: tokenizer.encode(&turn.prefill, false)?,
            deltas: tokens::decoded(turn),
            fed: 0,
            tokenizer,
        })
    }

    fn start(&mut self) -> Self::Parser {
        let mut parser = self.create().expect("the dialect's tokens");
        parser.initialize(&self.prompt).expect("a valid prompt");
        Some(parser)
    }

    fn feed(&mut self, state: &mut Self::Parser, chunk: &str, log: &mut Log) {
        let delta = self.deltas[self.fed].clone(); // the server, too, copies each delta's text
        self.fed += 1;
        let Some(parser) = state else {
            return log.content(chunk);
        };
        let mut output = UnifiedParserOutput::default();
        let parsed = parser.parse_into(delta, &mut output);
        let silent = output.events.is_empty();
        relay(output, log);
        if parsed.is_err() {
            let recovered = parser.reset();
            log.content(if recovered.is_empty() && silent { chunk } else { &recovered });
            *state = None;
        }
    }

    fn finish(&mut self, state: Self::Parser, log: &mut Log) {
        let Some(mut parser) = state else { return };
        match parser.finish() {
            Ok(output) => relay(output, log),
            Err(error) if error.is_incomplete_tool_call() => {}
            Err(_) => log.content(&parser.reset()),
        }
    }
}

impl Vllm {
    fn create(&self) -> unified::Result<Box<dyn UnifiedParser>> {
        let (tools, tokenizer) = (self.tools.as_slice(), self.tokenizer.clone());
        match self.creators {
            Unified(create) => {
                let response_template = &Err(HfTemplateError::Missing);
                create(UnifiedParserContext { tools, tokenizer, response_template })
            }
            Split(create_tool, create_reasoning) => {
                let context = || ToolParserContext { tools, tokenizer: tokenizer.clone() };
                let tool = (!tools.is_empty()).then(|| create_tool(context())).transpose()?;
                let context = ReasoningParserContext { tokenizer };
                let reasoning = self.thinking.then(|| create_reasoning(context)).transpose()?;
                Ok(Box::new(CombinedParser::new(reasoning, tool)))
            }
        }
    }
}

fn relay(output: UnifiedParserOutput, log: &mut Log) {
    for event in output.events {
        match event {
            UnifiedParserEvent::Text(text) => log.content(&text),
            UnifiedParserEvent::Reasoning(piece) => log.reasoning(&piece.text),
            UnifiedParserEvent::ToolCall(call) => {
                if let Some(name) = call.name {
                    log.tool_start(call.tool_index, &name);
                }
                log.tool_args(call.tool_index, &call.arguments);
            }
        }
    }
}

fn main() {
    // mimalloc takes new pages for the first several requests. A server has long since touched them.
    drop(std::hint::black_box(vec![1u8; WARM_HEAP_BYTES]));
    feedbench::serve::<Vllm>(Abilities {
        dialects: &PARSERS.map(|entry| entry.0),
        // For a request that is not streamed, the server hands the same parser all the text at once.
        completes: true,
        stand_ins: &["the tokenizer", "pcre2"],
        ..Abilities::default()
    });
}

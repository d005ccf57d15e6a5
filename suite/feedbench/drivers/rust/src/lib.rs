//! Makes a Rust parser a target of feedbench: implement [`Adapter`], and call [`serve`] in `main`.

mod instruments;
mod log;
mod passes;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{json, Value};

pub use instruments::Counted;
pub use log::Log;

const PROTOCOL: u32 = 1;
/// Starts each reply, so that a parser may print what it likes.
const REPLY_MARK: &str = "\n\x1e";

/// Why a turn cannot be run. The case is then shown as unsupported.
pub type Refusal = Box<dyn std::error::Error>;

/// One request, as a server holds it. All but `prepare` is timed.
pub trait Adapter: Sized {
    type Parser;

    /// Build what the server has before the first token, such as its own objects for the tools.
    fn prepare(turn: &Turn) -> Result<Self, Refusal>;
    fn start(&mut self) -> Self::Parser;
    fn feed(&mut self, parser: &mut Self::Parser, chunk: &str, log: &mut Log);
    fn finish(&mut self, parser: Self::Parser, log: &mut Log);
}

/// A model's output, and the request that it answers.
pub struct Turn {
    pub chunks: Vec<String>,
    /// Each chunk's token ids if a real tokenizer was named, and else none.
    pub ids: Vec<Vec<u32>>,
    /// Each is `{"name": ..., "parameters": schema}`.
    pub tools: Vec<Value>,
    pub dialect: String,
    pub thinking: bool,
    /// The client wants a call's arguments as they come.
    pub stream_tools: bool,
    /// The request is not streamed, and the text is one chunk.
    pub complete: bool,
    /// How the prompt ends.
    pub prefill: String,
    /// The dialect's markers that are one token each.
    pub single_tokens: Vec<String>,
}

/// The harness sends no turn that needs more than this.
#[derive(Default)]
pub struct Abilities<'a> {
    pub dialects: &'a [&'a str],
    /// Whether the adapter heeds `Turn::complete`.
    pub completes: bool,
    /// Whether the parser relies on no chunk ending inside a tag.
    pub whole_tags: bool,
    /// The parts of the server that were replaced, for reports to name.
    pub stand_ins: &'a [&'a str],
}

/// Answer the harness until it closes standard input.
pub fn serve<A: Adapter>(abilities: Abilities) {
    // The harness shows a dead program's last line.
    std::panic::set_hook(Box::new(|panic| eprintln!("{}", panic.to_string().replace('\n', " "))));
    reply(json!(["ok", {"protocol": PROTOCOL, "pid": std::process::id()}]));
    let mut log = Log::default();
    for line in io::stdin().lines().map_while(Result::ok) {
        reply(match answer::<A>(&line, &abilities, &mut log) {
            Ok(value) => Value::Array(vec!["ok".into(), value]),
            Err(refusal) => json!(["unsupported", refusal.to_string()]),
        });
    }
}

fn answer<A: Adapter>(line: &str, abilities: &Abilities, log: &mut Log) -> Result<Value, Refusal> {
    let (operation, arguments): (String, Value) = serde_json::from_str(line)?;
    let pass = match operation.as_str() {
        "load" => {
            let &Abilities { dialects, completes, whole_tags, stand_ins } = abilities;
            return Ok(json!({
                "runtime": "Rust", "dialects": dialects, "completes": completes,
                "whole_tags": whole_tags, "stand_ins": stand_ins,
            }));
        }
        "parse" => passes::parse::<A>,
        "inspect" => passes::inspect::<A>,
        "allocate" if instruments::counts_allocations() => passes::allocate::<A>,
        "allocate" => return Err("its global allocator is not a feedbench::Counted".into()),
        _ => return Err(format!("it has no operation {operation}").into()),
    };
    let mut case: Value =
        serde_json::from_slice(&std::fs::read(arguments["case"].as_str().ok_or("no case")?)?)?;
    let options: Vec<String> = take(&mut case, "options")?;
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for mut stored in std::mem::take(case["turns"].as_array_mut().ok_or("no turns")?) {
        let place: usize = take(&mut stored, "options")?;
        let turn = read_turn(stored, serde_json::from_str(&options[place])?)?;
        let mut adapter = A::prepare(&turn)?;
        log.make_room(&turn.chunks);
        for (name, value) in pass(&mut adapter, &turn.chunks, log) {
            columns.entry(name).or_default().push(value);
        }
    }
    Ok(columns.into_iter().collect())
}

fn read_turn(mut turn: Value, mut options: Value) -> serde_json::Result<Turn> {
    Ok(Turn {
        chunks: take(&mut turn, "chunks")?,
        ids: take::<Option<_>>(&mut turn, "ids")?.unwrap_or_default(),
        tools: take(&mut options, "tools")?,
        dialect: take(&mut options, "dialect")?,
        thinking: take(&mut options, "thinking")?,
        stream_tools: take(&mut options, "stream_tools")?,
        complete: take(&mut options, "complete")?,
        prefill: take(&mut options, "prefill")?,
        single_tokens: take(&mut options, "single_tokens")?,
    })
}

fn take<T: serde::de::DeserializeOwned>(object: &mut Value, key: &str) -> serde_json::Result<T> {
    serde_json::from_value(object[key].take())
}

fn reply(outcome: Value) {
    let line = format!("{REPLY_MARK}{outcome}\n");
    io::stdout().write_all(line.as_bytes()).expect("the harness has gone");
}

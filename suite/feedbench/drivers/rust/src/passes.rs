//! The loop over a turn, and the three ways in which it is watched.

use std::time::Instant;

use serde_json::{json, Value};

use crate::instruments::{self, read_cpu};
use crate::{Adapter, Log};

/// A turn's item for each of the reply's lists.
type Outcome = Vec<(&'static str, Value)>;

/// What a server does with a request. `finish` counts as the last feed, and drops the parser.
fn drive<A: Adapter>(
    adapter: &mut A,
    chunks: &[String],
    log: &mut Log,
    mut after_feed: impl FnMut(&mut Log),
) {
    let mut parser = adapter.start();
    for chunk in chunks {
        adapter.feed(&mut parser, chunk, log);
        after_feed(log);
    }
    adapter.finish(parser, log);
    after_feed(log);
}

pub fn parse<A: Adapter>(adapter: &mut A, chunks: &[String], log: &mut Log) -> Outcome {
    let (cpu_before, waits_before) = read_cpu();
    let began = Instant::now();
    drive(adapter, chunks, log, |_| {});
    let elapsed = began.elapsed().as_secs_f64();
    let (cpu, waits) = read_cpu();
    log.join_runs();
    vec![
        ("cpu", json!(cpu - cpu_before)),
        ("elapsed", json!(elapsed)),
        ("waited", json!(waits != waits_before)),
        ("events", log.to_json()),
    ]
}

pub fn inspect<A: Adapter>(adapter: &mut A, chunks: &[String], log: &mut Log) -> Outcome {
    let mut feeds = Vec::with_capacity(chunks.len() + 1);
    let mut began = Instant::now();
    drive(adapter, chunks, log, |log| {
        feeds.push((began.elapsed().as_secs_f64(), log.count()));
        began = Instant::now();
    });
    vec![("feeds", json!(feeds)), ("events", log.to_json())]
}

pub fn allocate<A: Adapter>(adapter: &mut A, chunks: &[String], log: &mut Log) -> Outcome {
    let mut peaks = Vec::with_capacity(chunks.len() + 1);
    let retained = instruments::count_allocations(|| {
        drive(adapter, chunks, log, |log| {
            peaks.push(instruments::take_peak());
            log.clear();
        })
    });
    vec![("peaks", json!(peaks)), ("retained", json!(retained))]
}

//! Stands in for the model's tokenizer. The parsers know a marker by its token's id, so each delta
//! must say which tokens it came from.

use std::sync::Arc;

use feedbench::Turn;
use vllm_tokenizer::test_utils::TestTokenizer;
use vllm_tokenizer::{DecodedText, DynTokenizer, TokenAnchor, TokenAttribution};

/// The ids below are the bytes'.
const FIRST_MARKER_ID: u32 = 256;
/// About what real tokenizers reach on code and prose.
const BYTES_PER_TOKEN: usize = 4;

pub fn tokenizer(markers: &[String]) -> DynTokenizer {
    let add = |tokenizer: TestTokenizer, (marker, id)| tokenizer.with_regular_token(marker, id);
    Arc::new(markers.iter().zip(FIRST_MARKER_ID..).fold(TestTokenizer::new(), add))
}

/// A marker is one token, even where a chunk ends inside it. Other text has a token for each real
/// one where the turn brings ids, and else for every few bytes.
pub fn decoded(turn: &Turn) -> Vec<DecodedText> {
    let text = turn.chunks.concat();
    let (mut start, mut marker_end) = (0, 0);
    let mut deltas = Vec::with_capacity(turn.chunks.len());
    for (number, chunk) in turn.chunks.iter().enumerate() {
        let real = turn.ids.get(number).filter(|ids| !ids.is_empty());
        let stride = real.map_or(BYTES_PER_TOKEN, |ids| chunk.len().div_ceil(ids.len()));
        let mut delta = DecodedText::unattributed(chunk);
        let mut next_token = start.max(marker_end);
        for (offset, _) in chunk.char_indices() {
            let at = start + offset;
            let markers = turn.single_tokens.iter().zip(FIRST_MARKER_ID..);
            let found = markers.filter(|(marker, _)| text[at..].starts_with(*marker));
            let token_id = match found.max_by_key(|(marker, _)| marker.len()) {
                Some((marker, id)) if at >= marker_end => {
                    marker_end = at + marker.len();
                    next_token = marker_end;
                    id
                }
                _ if at >= next_token => {
                    next_token = at + stride;
                    text.as_bytes()[at].into()
                }
                _ => continue,
            };
            let anchor = TokenAnchor::Visible { byte_offset: offset as u32 };
            delta.attributions.push(TokenAttribution { token_id, anchor });
        }
        start += chunk.len();
        deltas.push(delta);
    }
    deltas
}

use serde_json::{json, Value};

/// Takes a parser's events, as a server's response buffer would: their text is copied into room
/// that was made before the timing, so that the events themselves can be dropped.
#[derive(Default)]
pub struct Log {
    text: String,
    /// Each event's kind, its call's index, and where its text ends.
    events: Vec<(&'static str, Option<usize>, usize)>,
}

impl Log {
    pub fn reasoning(&mut self, text: &str) {
        self.add("reasoning", None, text);
    }

    pub fn content(&mut self, text: &str) {
        self.add("content", None, text);
    }

    pub fn tool_start(&mut self, call: usize, name: &str) {
        self.add("tool_start", Some(call), name);
    }

    /// A call's pieces, joined, are its arguments as JSON.
    pub fn tool_args(&mut self, call: usize, piece: &str) {
        self.add("tool_args", Some(call), piece);
    }

    #[inline]
    fn add(&mut self, kind: &'static str, call: Option<usize>, text: &str) {
        if !text.is_empty() {
            self.text.push_str(text);
            self.events.push((kind, call, self.text.len()));
        }
    }

    /// The room is written to, or the parser would pay for its pages.
    pub(crate) fn make_room(&mut self, chunks: &[String]) {
        let bytes: usize = chunks.iter().map(String::len).sum();
        self.text = " ".repeat(3 * bytes + 1024); // escapes lengthen JSON
        self.events = vec![("", None, 1); 2 * chunks.len() + bytes / 32 + 16];
        std::hint::black_box(&mut *self).clear();
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.events.clear();
    }

    pub(crate) fn count(&self) -> usize {
        self.events.len()
    }

    /// Makes one event of each run of like ones: thousands take longer to send than to parse.
    pub(crate) fn join_runs(&mut self) {
        self.events.dedup_by(|next, kept| {
            let continues = (next.0, next.1) == (kept.0, kept.1) && next.0 != "tool_start";
            if continues {
                kept.2 = next.2;
            }
            continues
        });
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut start = 0;
        let triple = |&(kind, call, end): &(_, _, usize)| {
            json!([kind, call, self.text[std::mem::replace(&mut start, end)..end]])
        };
        self.events.iter().map(triple).collect()
    }
}

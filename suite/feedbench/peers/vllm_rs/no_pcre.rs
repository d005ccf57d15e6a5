//! Stands in for the one file of vllm-parser that needs a fork of `pcre2`, which no registry has.
//! Only the `hf` and `beam` parsers use it, and feedbench drives neither. No regex can be made.

use std::ops::Range;

#[derive(Debug)]
pub(super) enum Regex {}

#[derive(Debug, thiserror::Error)]
pub(super) enum MatchError {}

pub(super) struct Found {
    pub start: usize,
    pub end: usize,
    pub partial: bool,
    pub groups: Vec<Option<Range<usize>>>,
}

impl Regex {
    pub fn new(_: &str, _: &str) -> super::Result<Self> {
        let message = "this build has no PCRE2".into();
        Err(super::HfTemplateError::Unsupported { message })
    }

    pub fn max_lookbehind(&self) -> usize {
        match *self {}
    }

    pub fn group_names(&self) -> std::iter::Empty<(usize, &str)> {
        match *self {}
    }

    pub fn search(&self, _: &str, _: usize, _: bool, _: bool) -> Result<Option<Found>, MatchError> {
        match *self {}
    }

    pub fn find_iter(&self, _: &str) -> Result<Vec<Found>, MatchError> {
        match *self {}
    }
}

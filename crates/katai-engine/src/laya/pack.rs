//! Turns a question and a state into `CLS instructions SEP (MASK option)… SEP state SEP`, within the token budgets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use katai_core::systemone::{Question, python};
use rayon::prelude::*;
use serde_json::Value;
use tokenizers::models::bpe::BPE;
use tokenizers::{
    DecoderWrapper, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Tokenizer, TokenizerImpl,
};

use super::config::{self, Config};
use super::{TOKENIZER, TOKENIZER_CONFIG};
use crate::{Error, Result};

const OPTION_TOKENS: usize = 48;
/// Options are squeezed to leave this many for the instructions, but never below `MIN_OPTION_TOKENS` each.
const RESERVED_INSTRUCTION_TOKENS: usize = 16;
const MIN_OPTION_TOKENS: usize = 4;
const MIN_INSTRUCTION_TOKENS: usize = 8;

pub struct Packer {
    tokenizer: Tokenizer,
    path: PathBuf,
    vocabulary: usize,
    mask_spelling: String,
    /// The browser checkpoints learnt their instructions with everything but ASCII escaped.
    ascii_instructions: bool,
    layout: Layout,
}

pub struct QuestionTokens {
    instructions: Vec<u32>,
    options: Vec<Vec<u32>>,
}

pub struct StateTokens {
    ids: Vec<u32>,
    /// An array is a conversation, whose latest turns matter most.
    keep_end: bool,
}

pub struct Sequence {
    pub ids: Vec<u32>,
    pub markers: Vec<usize>,
    pub state_tokens_dropped: usize,
    pub indistinct_options: usize,
}

pub struct Layout {
    cls: u32,
    sep: u32,
    mask: u32,
    question_length: usize,
    max_length: usize,
}

impl Packer {
    pub fn load(folder: &Path, config: &Config, vocabulary: usize) -> Result<Self> {
        let (path, names_path) = (folder.join(TOKENIZER), folder.join(TOKENIZER_CONFIG));
        let names: Value = config::read_json(&names_path)?;
        let mut tokenizer = parse_tokenizer(&config::read(&path)?).map_err(|error| Error::file(&path, error))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| Error::file(&path, error))?;
        // By name, because mmBERT's encoder configuration gives the wrong id for CLS.
        let special = |key: &str| {
            let spelling = names[key].as_str().or(names[key]["content"].as_str()).unwrap_or_default();
            let id = tokenizer.token_to_id(spelling).filter(|&id| (id as usize) < vocabulary);
            let unknown = || Error::file(&names_path, format!("{key} {spelling:?} is not in the vocabulary"));
            id.map(|id| (id, spelling.to_owned())).ok_or_else(unknown)
        };
        let ((cls, _), (sep, _), (mask, mask_spelling)) =
            (special("cls_token")?, special("sep_token")?, special("mask_token")?);
        Ok(Self {
            tokenizer,
            path,
            vocabulary,
            mask_spelling,
            ascii_instructions: config.was_trained_on_pages(),
            layout: Layout {
                cls,
                sep,
                mask,
                question_length: config.question_length(),
                max_length: config.max_length(),
            },
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn state(&self, state: &Value) -> Result<StateTokens> {
        Ok(StateTokens { ids: self.encode(&python::text(state))?, keep_end: state.is_array() })
    }

    pub fn question(&self, question: &Question) -> Result<QuestionTokens> {
        let instructions = match question.instructions() {
            structured if self.ascii_instructions && !structured.is_string() => python::ascii_json(structured),
            other => python::text(other),
        };
        let options =
            question.option_texts().into_par_iter().with_min_len(8).map(|text| self.encode(&format!(" {text}")));
        Ok(QuestionTokens {
            instructions: self.encode(&format!("{} question: {instructions}", question.kind()))?,
            options: options.collect::<Result<_>>()?,
        })
    }

    pub fn decode(&self, ids: &[u32]) -> Result<String> {
        self.tokenizer.decode(ids, false).map_err(|error| Error::file(&self.path, error))
    }

    /// No text can forge a marker.
    fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text.replace(&self.mask_spelling, " "), false);
        let ids = encoding.map_err(|error| Error::file(&self.path, error))?.get_ids().to_vec();
        match ids.iter().find(|&&id| id as usize >= self.vocabulary) {
            Some(id) => Err(Error::file(&self.path, format!("token {id} is beyond the model's {}", self.vocabulary))),
            None => Ok(ids),
        }
    }
}

impl Layout {
    /// The question with only the given options, or nothing if even their markers do not fit.
    pub fn pack(&self, question: &QuestionTokens, options: &[usize], state: &StateTokens) -> Option<Sequence> {
        let cut_to = |tokens: usize| -> Vec<&[u32]> {
            options.iter().map(|&option| first(&question.options[option], tokens.min(OPTION_TOKENS))).collect()
        };
        let left_by = |texts: &[&[u32]]| self.question_length.saturating_sub(texts.iter().map(|t| t.len() + 1).sum());
        let mut texts = cut_to(OPTION_TOKENS);
        if left_by(&texts) < RESERVED_INSTRUCTION_TOKENS {
            let each = self.question_length.saturating_sub(RESERVED_INSTRUCTION_TOKENS) / options.len();
            texts = cut_to(each.max(MIN_OPTION_TOKENS) - 1);
        }

        let instructions = first(&question.instructions, left_by(&texts).max(MIN_INSTRUCTION_TOKENS));
        let mut ids = [&[self.cls], instructions, &[self.sep]].concat();
        let mut markers = Vec::new();
        for &text in &texts {
            markers.push(ids.len());
            ids.push(self.mask);
            ids.extend(text);
        }
        ids.push(self.sep);
        let kept = self.max_length.saturating_sub(ids.len() + 1).min(state.ids.len());
        let dropped = state.ids.len() - kept;
        ids.extend(if state.keep_end { &state.ids[dropped..] } else { &state.ids[..kept] });
        ids.push(self.sep);
        ids.truncate(self.max_length);

        let indistinct_options = texts.len() - texts.iter().collect::<HashSet<_>>().len();
        let fits = markers.iter().all(|&marker| marker < ids.len());
        fits.then_some(Sequence { ids, markers, state_tokens_dropped: dropped, indistinct_options })
    }
}

/// The general reader copies the whole model twice to learn its kind, which for mmBERT takes over a second.
fn parse_tokenizer(json: &[u8]) -> tokenizers::Result<Tokenizer> {
    type Bpe = TokenizerImpl<BPE, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;
    serde_json::from_slice::<Bpe>(json).map(Tokenizer::from).or_else(|_| Tokenizer::from_bytes(json))
}

fn first(ids: &[u32], count: usize) -> &[u32] {
    &ids[..ids.len().min(count)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_sequence_fits_and_keeps_every_marker() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut packed, mut refused) = (0, 0);
        for _ in 0..2000 {
            let (question_length, max_length) = (rng.usize(..400), rng.usize(1..600));
            let layout = Layout { cls: 0, sep: 1, mask: 2, question_length, max_length };
            let (count, keep_end) = (rng.usize(1..80), rng.bool());
            let mut text = |longest| (0..rng.usize(..longest)).map(|_| rng.u32(3..1000)).collect::<Vec<_>>();
            let question = QuestionTokens { instructions: text(300), options: (0..count).map(|_| text(70)).collect() };
            let state = StateTokens { ids: text(700), keep_end };
            let Some(sequence) = layout.pack(&question, &Vec::from_iter(0..count), &state) else {
                let least = 2 + MIN_INSTRUCTION_TOKENS + count * MIN_OPTION_TOKENS;
                assert!(max_length < least.max(question_length + 2), "refused although there was room");
                refused += 1;
                continue;
            };
            packed += 1;
            let Sequence { ids, markers, state_tokens_dropped, .. } = sequence;
            assert!(ids.len() <= max_length);
            assert_eq!(markers, Vec::from_iter((0..ids.len()).filter(|&at| ids[at] == layout.mask)));
            assert_eq!(markers.len(), count);
            let kept = state.ids.len() - state_tokens_dropped;
            let wanted = if keep_end { &state.ids[state_tokens_dropped..] } else { &state.ids[..kept] };
            assert_eq!(&ids[ids.len() - 1 - kept..ids.len() - 1], wanted);
            assert!(state_tokens_dropped == 0 || ids.len() == max_length, "dropped state although there was room");
        }
        assert!(packed > 500 && refused > 100, "{packed} packed, {refused} refused");
    }
}

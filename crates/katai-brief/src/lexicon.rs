//! The model's vocabulary: a vector for each word, and groups of phrases that interfaces use for one another.

use foldhash::HashMap;
use safetensors::{SafeTensorError, SafeTensors};

use crate::terms::{hash, pieces, stem, stem_text};

/// The length of every stored vector.
const UNIT: f32 = 400.0;
pub const LONGEST_SYNONYM: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum LexiconError {
    #[error(transparent)]
    Tensor(#[from] SafeTensorError),
    #[error("the lexicon's text is not UTF-8")]
    Text(#[from] std::str::Utf8Error),
    #[error("the lexicon has {words} words and {values} vector values")]
    Shape { words: usize, values: usize },
}

pub struct Lexicon {
    ids: HashMap<Box<str>, u16>,
    vectors: Vec<i8>,
    width: usize,
    /// For each phrase, the thesaurus's lines that have it: as a synonym, as a label, and as a cue for labels.
    groups: [HashMap<u64, Vec<u16>>; 3],
}

#[derive(Clone, Copy)]
pub(crate) enum Listing {
    Synonym,
    Label,
    Cue,
}

impl Lexicon {
    /// The id of every word that is not listed. Its vector is zero.
    pub const UNKNOWN: u16 = 1;

    pub fn load(tensors: &SafeTensors) -> Result<Self, LexiconError> {
        let text = |name| Ok::<_, LexiconError>(std::str::from_utf8(tensors.tensor(name)?.data())?);
        let vectors = bytemuck::cast_slice(tensors.tensor("lexicon.vectors")?.data());
        Self::new(text("lexicon.words")?, vectors, text("lexicon.thesaurus")?)
    }

    /// `words` has a word a line, the first two being padding and the unknown word. `thesaurus` has a group a line:
    /// phrases that mean the same, or `labels > cues`, where a goal with such a cue often needs a control so labelled.
    pub fn new(words: &str, vectors: &[i8], thesaurus: &str) -> Result<Self, LexiconError> {
        let ids: HashMap<Box<str>, u16> = words.lines().map(Box::from).zip(0..u16::MAX).collect();
        if ids.len() < 2 || !vectors.len().is_multiple_of(ids.len()) {
            return Err(LexiconError::Shape { words: ids.len(), values: vectors.len() });
        }
        let mut groups: [HashMap<u64, Vec<u16>>; 3] = Default::default();
        // Stemming is most of the cost, and words repeat.
        let mut stems: HashMap<&str, u64> = HashMap::default();
        for (line, group) in thesaurus.lines().filter(|line| !line.starts_with('#')).zip(0..u16::MAX) {
            let sides = match line.split_once('>') {
                Some((labels, cues)) => vec![(Listing::Label, labels), (Listing::Cue, cues)],
                None => vec![(Listing::Synonym, line)],
            };
            for (listing, phrase) in
                sides.into_iter().flat_map(|(it, side)| side.split(',').map(move |phrase| (it, phrase)))
            {
                let phrase: Vec<u64> =
                    pieces(phrase).map(|it| *stems.entry(it.text).or_insert_with(|| stem(it.text))).collect();
                groups[listing as usize].entry(hash(&phrase[..])).or_default().push(group);
            }
        }
        Ok(Self { width: vectors.len() / ids.len(), ids, vectors: vectors.to_vec(), groups })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn id(&self, lowercase: &str) -> u16 {
        let listed = self.ids.get(lowercase).or_else(|| self.ids.get(stem_text(lowercase).as_str()));
        listed.copied().unwrap_or(Self::UNKNOWN)
    }

    pub fn words(&self) -> impl Iterator<Item = (&str, u16)> {
        self.ids.iter().map(|(word, &id)| (&**word, id))
    }

    /// The word's vector, of length one.
    pub fn vector(&self, id: u16) -> impl Iterator<Item = f32> {
        self.stored(id).iter().map(|&value| f32::from(value) / UNIT)
    }

    pub(crate) fn similarity(&self, a: u16, b: u16) -> f32 {
        let dot: i32 = self.stored(a).iter().zip(self.stored(b)).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        dot as f32 / (UNIT * UNIT)
    }

    pub(crate) fn groups(&self, listing: Listing, stems: &[u64]) -> &[u16] {
        self.groups[listing as usize].get(&hash(stems)).map_or(&[], Vec::as_slice)
    }

    fn stored(&self, id: u16) -> &[i8] {
        &self.vectors[usize::from(id) * self.width..][..self.width]
    }
}

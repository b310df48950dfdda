//! Katai's own model. One pass over a brief scores every whole action, and points at the words to type in each field.

mod network;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use katai_brief::{Briefer, GoalError, LEADS, Lexicon, Offer, SHORTLIST};
use katai_core::glimpse::Glimpse;
use katai_core::{Action, Choice, Decision, Element, Operation, Ref, Snapshot};

use self::network::{Network, Reading};
use crate::softmax::softmax;
use crate::{Error, Result};

static WEIGHTS: &[u8] = include_bytes!("../../weights/builtin.safetensors");

const SURE: f32 = 0.85;
const LEAST_LEAD: f32 = 0.003;

#[derive(Clone)]
pub struct Builtin {
    network: Arc<Network>,
    lexicon: Arc<Lexicon>,
}

impl Builtin {
    pub fn load() -> Result<Self> {
        Self::from_bytes(WEIGHTS)
    }

    /// A model of the same kind, as the training code exports it.
    pub fn from_file(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
        Self::from_bytes(&bytes).map_err(|error| Error::file(path, error))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (network, lexicon) = Network::load(bytes)?;
        Ok(Self { network: Arc::new(network), lexicon: Arc::new(lexicon) })
    }

    pub fn find(&self, description: &str, snapshot: &Snapshot) -> Result<Vec<Ref>> {
        Ok(katai_brief::search(description, self.lexicon.clone(), snapshot)?)
    }

    /// A goal that the model cannot read fails at the first decision.
    pub fn begin(&self, goal: &str) -> BuiltinEpisode {
        BuiltinEpisode { model: self.clone(), briefer: Briefer::new(goal, self.lexicon.clone()) }
    }
}

pub struct BuiltinEpisode {
    model: Builtin,
    briefer: Result<Briefer, GoalError>,
}

impl BuiltinEpisode {
    pub fn decide(&mut self, snapshot: &Snapshot) -> Result<Decision> {
        let briefer = self.briefer.as_mut().map_err(|error| error.clone())?;
        let brief = briefer.brief(snapshot, SHORTLIST, None);
        let reading = self.model.network.read(&brief, &self.model.lexicon)?;
        let logits: Vec<f32> =
            brief.offers.iter().map(|offer| reading.logit(offer.row, offer.action.operation)).collect();
        let mut values = HashMap::new();
        let choose = |(offer, probability): (&Offer, f64)| {
            let mut action = offer.action.clone();
            if action.operation.types() {
                action
                    .text
                    .clone_from(values.entry(offer.row).or_insert_with(|| value(briefer, &reading, snapshot, offer)));
            }
            Choice { action, probability: probability as f32 }
        };
        Ok(Decision::new(brief.offers.iter().zip(softmax(&logits, 1.0)).map(choose).collect()))
    }

    /// The links to read ahead through before trusting this decision: none when it is sure of a step.
    pub fn leads<'a>(&self, page: &'a Snapshot, decision: &Decision) -> Vec<&'a Element> {
        let is_sure = |best: &Choice| best.probability >= SURE && best.action.operation != Operation::Blocked;
        let Some(briefer) = self.briefer.as_ref().ok().filter(|_| !decision.choices.first().is_some_and(is_sure))
        else {
            return Vec::new();
        };
        let clicks = decision.choices.iter().take_while(|choice| choice.probability >= LEAST_LEAD);
        let clicks = clicks.filter(|choice| choice.action.operation == Operation::Click);
        let mut addresses = HashSet::new();
        let links = clicks.filter_map(|choice| page.element(choice.action.target?));
        links.filter(|link| briefer.could_glimpse(page, link) && addresses.insert(&link.href)).take(LEADS).collect()
    }

    pub fn glimpse(&mut self, page: &Snapshot, link: &Element, glimpse: &Glimpse) {
        if let Ok(briefer) = &mut self.briefer {
            briefer.glimpse(page, link, glimpse);
        }
    }

    pub fn reading(&mut self, snapshot: &Snapshot) -> Result<crate::Reading> {
        let briefer = self.briefer.as_mut().map_err(|error| error.clone())?;
        Ok(crate::Reading::of_brief(&briefer.brief(snapshot, SHORTLIST, None), &self.model.lexicon))
    }

    /// What the goal says to type in the fields that the model reads, of which `field` is sure to be one.
    pub fn texts(&mut self, snapshot: &Snapshot, field: Ref) -> Result<HashMap<Ref, String>> {
        let briefer = self.briefer.as_mut().map_err(|error| error.clone())?;
        let brief = briefer.brief(snapshot, SHORTLIST, Some(field));
        let reading = self.model.network.read(&brief, &self.model.lexicon)?;
        let fields = brief.offers.iter().filter(|offer| offer.action.operation == Operation::TypeText);
        Ok(fields.filter_map(|offer| offer.action.target.zip(value(briefer, &reading, snapshot, offer))).collect())
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        if let Ok(briefer) = &mut self.briefer {
            briefer.record(before, action, after);
        }
    }
}

/// The likeliest run of the goal's words, unless it is likelier that the goal has no value for the field.
fn value(briefer: &Briefer, reading: &Reading, snapshot: &Snapshot, offer: &Offer) -> Option<String> {
    let [starts, ends] = reading.ends(offer.row).map(|logits| softmax(&logits, 1.0));
    if starts[0] + ends[0] > 1.0 {
        return None;
    }
    let field = snapshot.element(offer.action.target?)?;
    let goal = briefer.goal();
    let spans = (0..goal.word_count()).flat_map(|first| (first..goal.word_count()).map(move |last| (first, last)));
    let scored =
        spans.filter_map(|(first, last)| Some((starts[first + 1] * ends[last + 1], goal.span_text(first..=last)?)));
    // The same search again would find no more.
    let is_tried = |text: &str| text == field.value && katai_brief::is_search_field(snapshot, field);
    let (_, text) = scored.filter(|(_, text)| !is_tried(text)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    briefer.may_type(text, field, snapshot).then(|| text.to_owned())
}

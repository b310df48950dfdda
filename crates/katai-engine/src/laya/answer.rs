//! From a request to a distribution over each question's options.

use std::mem;

use katai_core::laya::shorten;
use katai_core::systemone::{Answer, Question, Request, RequestError, Response, Usage};

use super::config::question_type;
use super::pack::{QuestionTokens, StateTokens};
use super::{Laya, tournament};
use crate::Result;
use crate::model::Batch;

/// Few enough that a batch's activations stay in the last-level cache, and that concurrent requests take turns.
const BATCH_TOKENS: usize = 2048;

pub struct Outcome {
    pub probabilities: Vec<f64>,
    /// The distribution of the last round, which in a tournament is over the heats' winners.
    last_round: Vec<f64>,
}

struct Asked<'a> {
    name: &'a str,
    question: &'a Question,
    tokens: QuestionTokens,
    heats: Vec<Vec<usize>>,
}

impl Laya {
    pub fn answer(&self, request: &Request) -> Result<Response> {
        let (outcomes, usage) = self.ask(request.clone())?;
        let answers = request.questions.iter().zip(outcomes).map(|((name, question), outcome)| {
            (name.clone(), Answer::in_rounds(question, &outcome.probabilities, &outcome.last_round))
        });
        Ok(Response { model: self.info.name.clone(), answers: answers.collect(), usage })
    }

    pub fn ask(&self, request: Request) -> Result<(Vec<Outcome>, Usage)> {
        let request =
            shorten(request, self.format, self.config.page_text_chars.unwrap_or(self.format.page_text_chars()));
        let state = self.packer.state(&request.state)?;
        let mut questions = Vec::new();
        for (name, question) in &request.questions {
            let count = question.option_count();
            let width = if matches!(question, Question::Choice { .. }) { self.max_options.get() } else { count };
            let (tokens, heats) = (self.packer.question(question)?, tournament::heats(count, width));
            questions.push(Asked { name, question, tokens, heats });
        }

        let mut usage = Usage::default();
        let heats = questions.iter().flat_map(|asked| asked.heats.iter().map(move |heat| (asked, heat.clone())));
        let mut first = self.round(heats.collect(), &state, &mut usage)?.into_iter();
        let results: Vec<Vec<_>> =
            questions.iter().map(|asked| first.by_ref().take(asked.heats.len()).collect()).collect();
        let wide = questions.iter().zip(&results).filter(|(asked, _)| asked.heats.len() > 1);
        let finals = wide.map(|(asked, results)| (asked, tournament::winners(&asked.heats, results)));
        let mut second = self.round(finals.collect(), &state, &mut usage)?.into_iter();

        let outcomes = results.iter().map(|results| match &results[..] {
            [only] => Outcome { probabilities: only.clone(), last_round: only.clone() },
            _ => {
                let last_round = second.next().expect("every wide question had a final");
                Outcome { probabilities: tournament::merge(results, &last_round), last_round }
            }
        });
        Ok((outcomes.collect(), usage))
    }

    /// A distribution over the given options of each question.
    fn round(&self, heats: Vec<(&Asked, Vec<usize>)>, state: &StateTokens, usage: &mut Usage) -> Result<Vec<Vec<f64>>> {
        let (mut batch, mut logits) = (Batch::default(), Vec::new());
        for (asked, options) in &heats {
            let sequence = self.packer.layout().pack(&asked.tokens, options, state).ok_or_else(|| {
                let problem = format!("does not fit: {} options need more tokens than the model reads", options.len());
                RequestError::Question { name: asked.name.into(), problem }
            })?;
            usage.input_tokens += sequence.ids.len();
            usage.indistinct_options += sequence.indistinct_options;
            usage.state_tokens_dropped = usage.state_tokens_dropped.max(sequence.state_tokens_dropped);
            // A lone option gets probability 1 whatever its logit.
            if options.len() > 1 {
                if !batch.ids.is_empty() && batch.ids.len() + sequence.ids.len() > BATCH_TOKENS {
                    logits.extend(self.worker.logits(mem::take(&mut batch))?);
                }
                batch.push(&sequence.ids, question_type(asked.question), &sequence.markers);
            }
        }
        if !batch.ids.is_empty() {
            logits.extend(self.worker.logits(batch)?);
        }
        let mut logits = logits.into_iter().map(f64::from);
        let distributions = heats.iter().map(|(asked, options)| match options.len() {
            1 => vec![1.0],
            count => softmax(logits.by_ref().take(count).collect(), self.config.temperature(asked.question, count)),
        });
        Ok(distributions.collect())
    }
}

fn softmax(logits: Vec<f64>, temperature: f64) -> Vec<f64> {
    let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> = logits.iter().map(|logit| ((logit - largest) / temperature).exp()).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

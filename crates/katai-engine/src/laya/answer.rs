//! From a request to a distribution over each question's options.

use std::mem;

use katai_core::laya::{lacks_rules, shorten};
use katai_core::systemone::{Answer, Question, Request, RequestError, Response, Usage};
use rayon::prelude::*;

use super::config::question_type;
use super::pack::{QuestionTokens, StateTokens};
use super::{Cancel, Laya, tournament};
use crate::Result;
use crate::model::Batch;
use crate::softmax::softmax;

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
    pub fn answer(&self, request: &Request, cancel: &Cancel) -> Result<Response> {
        let mut worded = request.clone();
        if self.browses && lacks_rules(request) {
            self.published()?.1.fill_in(&mut worded);
        }
        let (outcomes, usage) = self.ask(worded, cancel)?;
        let answers = request.questions.iter().zip(outcomes).map(|((name, question), outcome)| {
            (name.clone(), Answer::in_rounds(question, &outcome.probabilities, &outcome.last_round))
        });
        Ok(Response { model: self.info.name.clone(), answers: answers.collect(), usage })
    }

    pub fn ask(&self, request: Request, cancel: &Cancel) -> Result<(Vec<Outcome>, Usage)> {
        let request =
            shorten(request, self.format, self.config.page_text_chars.unwrap_or(self.format.page_text_chars()));
        let tokenize = |index| {
            let (name, question) = request.questions.get_index(index).expect("it counts the questions");
            let count = question.option_count();
            let width = if matches!(question, Question::Choice { .. }) { self.max_options.get() } else { count };
            Ok(Asked {
                name,
                question,
                tokens: self.packer.question(question)?,
                heats: tournament::heats(count, width),
            })
        };
        // On a GPU, tokenizing is a large share of the whole.
        let (state, questions) = rayon::join(
            || self.packer.state(&request.state),
            || (0..request.questions.len()).into_par_iter().map(tokenize).collect::<Result<Vec<_>>>(),
        );
        let (state, questions) = (state?, questions?);

        let mut usage = Usage::default();
        let heats = questions.iter().flat_map(|asked| asked.heats.iter().map(move |heat| (asked, heat.clone())));
        let mut first = self.round(heats.collect(), &state, &mut usage, cancel)?.into_iter();
        let results: Vec<Vec<_>> =
            questions.iter().map(|asked| first.by_ref().take(asked.heats.len()).collect()).collect();
        let wide = questions.iter().zip(&results).filter(|(asked, _)| asked.heats.len() > 1);
        let finals = wide.map(|(asked, results)| (asked, tournament::winners(&asked.heats, results)));
        let mut second = self.round(finals.collect(), &state, &mut usage, cancel)?.into_iter();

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
    fn round(
        &self,
        heats: Vec<(&Asked, Vec<usize>)>,
        state: &StateTokens,
        usage: &mut Usage,
        cancel: &Cancel,
    ) -> Result<Vec<Vec<f64>>> {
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
                if !batch.ids.is_empty() && batch.ids.len() + sequence.ids.len() > self.worker.budget {
                    logits.extend(self.worker.logits(mem::take(&mut batch), cancel)?);
                }
                batch.push(&sequence.ids, question_type(asked.question), &sequence.markers);
            }
        }
        if !batch.ids.is_empty() {
            logits.extend(self.worker.logits(batch, cancel)?);
        }
        let mut logits = logits.into_iter();
        let distributions = heats.iter().map(|(asked, options)| match options.len() {
            1 => vec![1.0],
            count => {
                softmax(&Vec::from_iter(logits.by_ref().take(count)), self.config.temperature(asked.question, count))
            }
        });
        Ok(distributions.collect())
    }
}

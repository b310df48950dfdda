//! Lays out again the tournament that a question's probabilities came from. It runs no model.

use katai_core::laya::shorten;
use katai_core::systemone::Request;

use super::{Laya, tournament};
use crate::Result;
use crate::reading::{Contest, Heat};

impl Laya {
    /// `request` has one question, a choice.
    pub fn recount(&self, request: Request, probabilities: &[f64]) -> Result<Contest> {
        let request =
            shorten(request, self.format, self.config.page_text_chars.unwrap_or(self.format.page_text_chars()));
        let (name, question) = request.questions.first().expect("a question was asked");
        let (state, tokens) = (self.packer.state(&request.state)?, self.packer.question(question)?);
        let texts = question.option_texts();
        let describe = |options: &[usize], shares: &[f64]| {
            let ids = self.packer.layout().pack(&tokens, options, &state).map(|it| it.ids).unwrap_or_default();
            let mut options: Vec<_> =
                options.iter().zip(shares).map(|(&at, &share)| (texts[at].clone(), share)).collect();
            options.sort_by(|a, b| b.1.total_cmp(&a.1));
            Ok(Heat { input: self.packer.decode(&ids)?, tokens: ids.len(), options })
        };
        let heats = tournament::heats(probabilities.len(), self.max_options.get());
        let (results, last) = tournament::split(&heats, probabilities);
        Ok(Contest {
            question: name.clone(),
            heats: heats.iter().zip(&results).map(|(heat, result)| describe(heat, result)).collect::<Result<_>>()?,
            last: (heats.len() > 1).then(|| describe(&tournament::winners(&heats, &results), &last)).transpose()?,
        })
    }
}

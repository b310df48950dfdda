//! Hands rows to free tabs, and keeps the books. Only this task writes, so the files need no lock.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use katai_browser::{Browser, Contexts, Session};
use serde::Serialize;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Error;
use crate::journal::Journal;
use crate::outcome::{Outcome, Standing};
use crate::results::{Place, Results};
use crate::rows::{Row, Rows};
use crate::work::{Means, Work};

pub struct Setup {
    pub work: Work,
    pub means: Means,
    pub browsers: Vec<Browser>,
    /// How many rows are under way in each browser.
    pub parallel: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub rows: usize,
    /// Those that have no result yet.
    pub left: usize,
    pub statuses: BTreeMap<Standing, usize>,
}

impl Tally {
    fn count(&mut self, standing: Standing) {
        *self.statuses.entry(standing).or_default() += 1;
        self.left -= 1;
    }
}

pub enum News<'a> {
    Ended {
        row: &'a Row,
        outcome: &'a Outcome,
        tally: &'a Tally,
    },
    /// It is given no more rows.
    LostBrowser(&'a katai_browser::Error),
}

pub struct Batch {
    rows: Rows,
    books: Books,
    place: Place,
    /// Where the earlier results were put, if someone had changed them.
    pub edited: Option<PathBuf>,
}

struct Books {
    journal: Journal,
    results: Results,
    tally: Tally,
    retry: Vec<Standing>,
}

/// What a row's task comes back with.
enum Turn {
    Opened(katai_browser::Result<Box<Session>>),
    Ended(Outcome),
}

impl Batch {
    /// Takes up whatever earlier runs have left at `place`. Rows that ended as one of `retry` are to be run again.
    pub fn open(mut rows: Rows, place: Place, retry: Vec<Standing>) -> Result<Self, Error> {
        let is_edited = place.is_edited();
        let mut journal = Journal::open(&place.journal)?;
        let edited = is_edited.then(|| place.set_aside()).transpose()?;
        let (results, tally) = publish(&mut rows, &mut journal, &place, |journal, row| !is_due(journal, row, &retry))?;
        Ok(Self { rows, books: Books { journal, results, tally, retry }, place, edited })
    }

    pub fn tally(&self) -> &Tally {
        &self.books.tally
    }

    /// Runs the rows that are left. Once `stops` is 1 no more are begun, and at 2 those under way are dropped.
    pub async fn run(&mut self, setup: Setup, stops: watch::Receiver<u8>, tell: impl FnMut(News)) -> Result<(), Error> {
        let Setup { work, means, browsers, parallel } = setup;
        let browsers: Vec<_> = browsers.into_iter().map(|browser| Arc::new(Contexts::new(browser))).collect();
        let tabs = browsers.iter().cycle().take(browsers.len() * parallel).cloned().collect();
        let worked = self.work_through(Arc::new((work, means)), tabs, stops, tell).await;
        for browser in browsers {
            browser.close().await;
        }
        if self.books.results.is_edited() {
            self.edited = Some(self.place.set_aside()?);
        }
        let published = publish(&mut self.rows, &mut self.books.journal, &self.place, |_, _| true);
        worked.and(published.map(|(_, tally)| self.books.tally = tally))
    }

    async fn work_through(
        &mut self,
        job: Arc<(Work, Means)>,
        mut free: Vec<Arc<Contexts>>,
        mut stops: watch::Receiver<u8>,
        mut tell: impl FnMut(News),
    ) -> Result<(), Error> {
        let Books { journal, results, tally, retry } = &mut self.books;
        let (mut rows, mut returned, mut under_way) = (self.rows.iter()?, Vec::new(), JoinSet::new());
        let (mut lost, mut fault) = (None, None);
        loop {
            while let Some(browser) = free.pop_if(|_| *stops.borrow() == 0 && fault.is_none()) {
                let is_due = |row: &Result<Row, _>| row.as_ref().map_or(true, |row| is_due(journal, row, retry));
                match returned.pop().map(Ok).or_else(|| rows.find(is_due)) {
                    Some(Ok(row)) => {
                        let options = job.1.options_for(&job.0, &row);
                        under_way
                            .spawn(async { (Turn::Opened(browser.open(options).await.map(Box::new)), row, browser) });
                    }
                    Some(Err(error)) => fault = Some(error),
                    None => {
                        free.push(browser);
                        break;
                    }
                }
            }
            let turn = tokio::select! {
                turn = under_way.join_next() => turn,
                Ok(_) = stops.wait_for(|&stops| stops > 1) => return Ok(()),
            };
            let Some(turn) = turn else { break };
            match turn.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())) {
                (Turn::Opened(Ok(session)), row, browser) => match journal.begin(row.key) {
                    Ok(()) => {
                        let job = job.clone();
                        under_way
                            .spawn(async move { (Turn::Ended(job.0.run(*session, &row, &job.1).await), row, browser) });
                    }
                    // The rows under way are let finish, since cutting one off would leave it in doubt.
                    Err(error) => fault = Some(error),
                },
                (Turn::Opened(Err(error)), row, _) => {
                    tell(News::LostBrowser(&error));
                    returned.push(row);
                    lost = Some(error);
                }
                (Turn::Ended(outcome), row, browser) => {
                    let kept = journal.end(row.key, outcome.clone()).and_then(|()| results.add(&row, &outcome));
                    journal.vouch_for(results);
                    fault = fault.or(kept.err());
                    tally.count(outcome.standing);
                    tell(News::Ended { row: &row, outcome: &outcome, tally });
                    free.push(browser);
                }
            }
        }
        fault.or(lost.filter(|_| free.is_empty()).map(Error::NoBrowser)).map_or(Ok(()), Err)
    }
}

fn is_due(journal: &Journal, row: &Row, retry: &[Standing]) -> bool {
    journal.mark(row.key).is_none_or(|mark| mark.is_untouched || retry.contains(&mark.standing))
}

/// Writes the results afresh from the journal, which a kill may have left a row ahead of them.
fn publish(
    rows: &mut Rows,
    journal: &mut Journal,
    place: &Place,
    stands: impl Fn(&Journal, &Row) -> bool,
) -> Result<(Results, Tally), Error> {
    let mut tally = Tally { rows: rows.count, left: rows.count, ..Tally::default() };
    let results = Results::rewrite(&place.results, rows, |row| {
        let mark = journal.mark(row.key).filter(|_| stands(journal, row));
        mark.inspect(|mark| tally.count(mark.standing)).map(|mark| journal.outcome(mark)).transpose()
    })?;
    journal.vouch_for(&results);
    Ok((results, tally))
}

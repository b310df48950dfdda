//! The thread that owns the model and its backend. Whatever callers are waiting, it runs as one batch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::model::Batch;
use crate::{Error, Result};

/// Tells a call that nobody wants its answer any more. Clones share the one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

struct Job {
    batch: Batch,
    cancel: Cancel,
    reply: Sender<Result<Vec<f32>>>,
}

/// The thread ends when this is dropped.
pub struct Worker {
    jobs: Sender<Job>,
    /// The most tokens that run together, unless one sequence is longer.
    pub budget: usize,
}

impl Worker {
    pub fn start(budget: usize, model: impl Fn(&Batch) -> Result<Vec<f32>> + Send + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("katai-engine".into());
        thread.spawn(move || serve(&queue, budget, &model)).map_err(|error| Error::Compute(error.to_string()))?;
        Ok(Self { jobs, budget })
    }

    pub fn logits(&self, batch: Batch, cancel: &Cancel) -> Result<Vec<f32>> {
        let (reply, answer) = mpsc::channel();
        _ = self.jobs.send(Job { batch, cancel: cancel.clone(), reply });
        let logits = answer.recv().map_err(|_| Error::Compute("its thread has stopped".into()))??;
        match logits.iter().all(|logit| logit.is_finite()) {
            true => Ok(logits),
            false => Err(Error::Compute("its arithmetic overflowed; try f32 precision".into())),
        }
    }
}

fn serve(queue: &Receiver<Job>, budget: usize, model: &dyn Fn(&Batch) -> Result<Vec<f32>>) {
    let mut left_over = None;
    while let Some(first) = left_over.take().or_else(|| queue.recv().ok()) {
        let (mut jobs, mut batch) = (Vec::new(), Batch::default());
        for job in [first].into_iter().chain(queue.try_iter()) {
            if job.cancel.is_cancelled() {
                _ = job.reply.send(Err(Error::Cancelled));
            } else if jobs.is_empty() || batch.ids.len() + job.batch.ids.len() <= budget {
                batch.append(&job.batch);
                jobs.push(job);
            } else {
                left_over = Some(job);
                break;
            }
        }
        // Should the batch fail, each job runs alone, so that only the one at fault does.
        let mut together = (jobs.len() > 1).then(|| model(&batch).ok()).flatten().map(Vec::into_iter);
        for job in jobs {
            _ = job.reply.send(match &mut together {
                Some(logits) => Ok(logits.take(job.batch.markers()).collect()),
                None => model(&job.batch),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    const POISON: u32 = 9;

    /// Queues four tokens for each id, and returns the size of each pass and each job's logit.
    fn served(ids: &[u32], cancelled: u32) -> (Vec<usize>, Vec<Option<f32>>) {
        let (jobs, queue) = mpsc::channel();
        let submit = |&id: &u32| {
            let (mut batch, cancel, (reply, answer)) = (Batch::default(), Cancel::default(), mpsc::channel());
            batch.push(&[0, 0, id, 0], 0, &[2]);
            if id == cancelled {
                cancel.cancel();
            }
            jobs.send(Job { batch, cancel, reply }).unwrap();
            answer
        };
        let answers: Vec<_> = ids.iter().map(submit).collect();
        drop(jobs);
        let passes = RefCell::new(Vec::new());
        serve(&queue, 12, &|batch| {
            passes.borrow_mut().push(batch.ids.len());
            let logits = batch.spans.iter().map(|span| batch.ids[span.rows.start + span.read[0]] as f32);
            if batch.ids.contains(&POISON) { Err(Error::Compute("poison".into())) } else { Ok(logits.collect()) }
        });
        (passes.take(), answers.iter().map(|answer| answer.recv().unwrap().ok().map(|logits| logits[0])).collect())
    }

    #[test]
    fn waiting_callers_share_passes_up_to_the_budget_and_an_abandoned_one_never_runs() {
        let (passes, logits) = served(&[1, 2, 3, 4, 5, 6], 2);
        assert_eq!(passes, [12, 8]);
        assert_eq!(logits, [Some(1.0), None, Some(3.0), Some(4.0), Some(5.0), Some(6.0)]);
    }

    #[test]
    fn one_callers_failure_is_not_its_neighbours() {
        assert_eq!(served(&[1, POISON, 3], 0).1, [Some(1.0), None, Some(3.0)]);
    }
}

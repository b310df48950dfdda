//! Takes a workflow's steps, one at a time, as the decider of an agent.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use katai_agent::{Agent, DecideError, Decider, Doubt, Ending, Error as AgentError, Task, commits};
use katai_browser::{Approval, Approver, Obstacle, Policy, Risk, Rules, Session};
use katai_core::{Action, Choice, Decision, Element, Notice, Operation, Ref, Snapshot, State};
use katai_tools::Document;
use serde_json::Value;
use url::Url;

use super::repair::{self, Means, Repair};
use super::{Outcome, Preview, Run, Sending, check};
use crate::address::is_same_site;
use crate::arguments::truth;
use crate::find::{Found, Search};
use crate::format::{Deed, Step, Target, Workflow};
use crate::sight::sight;

/// How often a missing target is waited for, on a page that is still and on one that is busy.
const WAITS: usize = 1;
pub const BUSY_WAITS: usize = 6;

/// The next choice, until the agent has carried it out.
#[derive(Clone, Default)]
struct Cue(Arc<Mutex<Option<Choice>>>);

impl Cue {
    fn choice(&self) -> MutexGuard<'_, Option<Choice>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Decider for Cue {
    fn decide(&mut self, _: &Snapshot) -> Result<Decision, DecideError> {
        Ok(Decision::new(self.choice().iter().cloned().collect()))
    }

    fn record(&mut self, _: &Snapshot, _: &Action, _: &Snapshot) {
        *self.choice() = None;
    }
}

/// A target that has been found on the latest page.
struct Aim {
    element: Element,
    by: Option<Means>,
    confidence: f32,
}

pub struct Player<'a> {
    run: &'a Run,
    agent: Agent,
    cue: Cue,
    /// The session's own, which it gets back.
    rules: Rules,
    /// The field that was last typed in.
    field: Option<Ref>,
    /// The names and values of the fields that have been filled in.
    entered: Vec<(String, String)>,
    /// The page's notices before the last sending.
    notices: Vec<Notice>,
    /// The model has chosen a target, and no person has seen what came of it.
    has_guessed: bool,
    /// The workflow as the page now has it.
    mended: Workflow,
    sent: bool,
    repairs: Vec<Repair>,
    preview: Option<Preview>,
    read: Option<Value>,
}

impl<'a> Player<'a> {
    pub fn new(run: &'a Run, session: Session, page: Arc<Snapshot>) -> Result<Self, AgentError> {
        let mut task = Task::new(&format!("Workflow {}", run.workflow.id()))?;
        task.max_steps = run.most_steps();
        (task.date_order, task.helper, task.events) = (run.date_order, run.helper.clone(), run.events.clone());
        let (cue, rules) = (Cue::default(), session.rules());
        Ok(Self {
            run,
            agent: Agent::new(session, page, cue.clone(), task)?,
            cue,
            rules,
            field: None,
            entered: Vec::new(),
            notices: Vec::new(),
            has_guessed: false,
            mended: (*run.workflow).clone(),
            sent: false,
            repairs: Vec::new(),
            preview: None,
            read: None,
        })
    }

    pub async fn play(&mut self) -> Result<(), Ending> {
        let run = self.run;
        for (index, step) in run.workflow.steps.iter().enumerate() {
            while !self.try_step(index, step).await? {}
        }
        self.confirm().await?;
        if let Some(kind) = run.workflow.read {
            let page = self.agent.session().observe().await?;
            self.read = Some(Document::of(self.agent.session(), page, true).await?.read(kind, false).into_json());
        }
        Ok(())
    }

    pub fn conclude(mut self, ending: Ending) -> (Session, Outcome) {
        // The agent's own ending is only a part of the verdict.
        self.agent.reopen();
        let (mut session, report) = self.agent.conclude(ending);
        session.abandon();
        session.set_rules(self.rules);
        let repaired = (report.ok && self.mended != *self.run.workflow).then_some(self.mended);
        let preview = self.preview.filter(|_| !self.sent && report.status == katai_agent::Status::NeedsApproval);
        let (workflow, sent, repairs, read) = (self.run.workflow.id(), self.sent, self.repairs, self.read);
        (session, Outcome { report, workflow, sent, repairs, preview, read, repaired })
    }

    /// Returns false if nothing was done, as the page had moved on. The agent's guard limits how often that can be.
    async fn try_step(&mut self, index: usize, step: &'a Step) -> Result<bool, Ending> {
        let arguments = &self.run.arguments;
        let operation = match step.deed.operation() {
            None => return self.open(index, step).await.map(|()| true),
            Some(Operation::Back) => return self.perform(Action::new(Operation::Back), 1.0, self.usual_rules()).await,
            Some(operation) => operation,
        };
        let aim = match &step.target {
            Some(target) => self.locate(index, step, target).await?,
            None => self.last_field().ok_or_else(|| self.lost(index, "no field has the keyboard"))?,
        };
        let (page, element) = (self.agent.page().clone(), &aim.element);
        let value = step.value.as_ref().map(|value| value.fill(arguments));
        let tick = step.deed.ticks().then(|| value.as_deref().and_then(truth).unwrap_or(step.deed == Deed::Check));
        if tick == Some(element.is(State::CHECKED)) {
            return Ok(true);
        }
        let action = Action { text: value.filter(|_| step.deed.fills()), ..Action::on(operation, element.id) };
        if let Some(label) = action.text.as_ref().filter(|_| step.deed == Deed::Select)
            && !element.options.iter().any(|option| option.eq_ignore_ascii_case(label.trim()))
        {
            const SHOWN: usize = 20;
            let options = element.options[..element.options.len().min(SHOWN)].join("”, “");
            return Err(self.lost(index, &format!("there is no such option among “{options}”")));
        }
        let is_taken = match step.sends || commits(&page, &action) {
            true => self.send(index, &page, element, action.clone()).await?,
            false if aim.by == Some(Means::Model) => self.venture(index, action.clone(), aim.confidence).await?,
            false => self.perform(action.clone(), 1.0, self.usual_rules()).await?,
        };
        if !is_taken {
            return Ok(false);
        }
        if let Some((target, by)) = step.target.as_ref().zip(aim.by) {
            let renewed = repair::renewed(target, &page, element, arguments);
            self.note_repair(index, target, &renewed, by);
            self.mended.steps[index].target = Some(renewed);
        }
        self.field = step.deed.types().then_some(element.id);
        self.entered.extend(action.text.map(|text| (element.name.clone(), text)));
        // A list that is drawn anew may give the box to another row.
        let is_unmoved =
            |now: &Element| (&now.name, self.agent.page().row_of(now)) == (&element.name, page.row_of(element));
        let now = self.agent.page().element(element.id).filter(|now| is_unmoved(now));
        match now.zip(tick).filter(|(now, tick)| now.is(State::CHECKED) != *tick) {
            Some(_) if step.sends => Err(Ending::Unmet(format!("the box “{}” did not change", element.name))),
            Some(_) => Err(self.lost(index, "the box did not change")),
            None => Ok(true),
        }
    }

    async fn open(&mut self, index: usize, step: &Step) -> Result<(), Ending> {
        let start = self.run.start_address();
        let address = step.value.as_ref().map(|value| value.fill_address(&self.run.arguments)).unwrap_or_default();
        let url = Url::parse(&start).and_then(|start| start.join(&address)).ok();
        let Some(url) = url.filter(|url| is_same_site(url.as_str(), &start)) else {
            return Err(self.lost(index, "a workflow opens addresses only on the site where it starts"));
        };
        let rules = self.usual_rules();
        self.agent.session().set_rules(rules);
        self.agent.session().navigate(url.as_str()).await?;
        self.agent.look_again().await
    }

    fn last_field(&self) -> Option<Aim> {
        let page = self.agent.page();
        let focused = || page.elements.iter().find(|element| element.is(State::FOCUSED) && element.is_typeable());
        let element = self.field.and_then(|id| page.element(id)).or_else(focused)?;
        Some(Aim { element: element.clone(), by: None, confidence: 1.0 })
    }

    /// Looks for the target; then waits for it, opens the menu that hides it, and last of all asks the model.
    async fn locate(&mut self, index: usize, step: &Step, target: &Target) -> Result<Aim, Ending> {
        let (run, mut waits, mut has_opened) = (self.run, 0, false);
        let sends_later = run.workflow.steps[index..].iter().any(|step| step.sends);
        loop {
            let page = self.agent.page().clone();
            let aim = |element: &Element, by, confidence| Ok(Aim { element: element.clone(), by, confidence });
            let may_wait = waits < if page.busy { BUSY_WAITS } else { WAITS };
            match Search::new(&page, step, target, &run.arguments).find() {
                Found::One(element, by) if by.is_none() || !(page.busy && may_wait) => return aim(element, by, 1.0),
                // A site lists its best result first, and a wrong one sends nothing.
                Found::Several(all) if !sends_later && !target.name.is_exact() => return aim(all[0], None, 1.0),
                Found::Several(all) => return Err(self.lost(index, &format!("{} things on the page fit", all.len()))),
                _ => {}
            }
            if let Some(opening) = repair::opener(&page, target, &run.arguments).filter(|_| !has_opened) {
                let opener = opening.target.and_then(|id| page.element(id)).map(|it| sight(&page, it).target);
                has_opened = self.venture(index, opening, 1.0).await?;
                opener.filter(|_| has_opened).inspect(|it| self.note_repair(index, target, it, Means::Menu));
            } else if may_wait {
                waits += 1;
                self.perform(Action::new(Operation::Wait), 1.0, self.usual_rules()).await?;
            } else if let Some((id, confidence)) = repair::guess(run, step, &page).await? {
                self.has_guessed = true;
                return aim(page.element(id).expect("the model chose from this page"), Some(Means::Model), confidence);
            } else {
                // A captcha in the way is offered to a person.
                match self.perform(Action::new(Operation::Blocked), 1.0, self.usual_rules()).await {
                    Err(Ending::GaveUp) if step.sends => {
                        return Err(self.lost(index, "it is not on the page, and what sends is never guessed"));
                    }
                    Err(Ending::GaveUp) => return Err(self.lost(index, "it is not on the page")),
                    helped => helped?,
                };
            }
        }
    }

    /// A step that was not taught, and so may send nothing.
    async fn venture(&mut self, index: usize, action: Action, confidence: f32) -> Result<bool, Ending> {
        match self.perform(action, confidence, self.closed_rules()).await {
            Err(Ending::NeedsApproval(approval)) => Err(self.lost(index, &format!("its repair would {approval}"))),
            taken => taken,
        }
    }

    async fn send(&mut self, index: usize, page: &Snapshot, element: &Element, action: Action) -> Result<bool, Ending> {
        let approval = self.agent.session().forecast(page, &action).unwrap_or_else(|| {
            let row = Some(("in".into(), page.row_of(element).into())).filter(|_| element.row.is_some());
            let chosen = action.text.iter().map(|text| (element.name.clone(), text.clone()));
            let fields = row.into_iter().chain(self.entered.iter().cloned()).chain(chosen).collect();
            let risk = if action.operation == Operation::PressEnter { Risk::Submit } else { Risk::Click };
            Approval { risk, subject: element.name.clone(), destination: page.url.clone(), fields }
        });
        let preview = Preview::new(self.run, index, approval.clone());
        let is_previewed = matches!(&self.run.sending, Sending::Approved(given) if *given == preview.approval);
        let had_sent = self.sent;
        self.preview = Some(preview);
        let rules = match (&self.run.sending, &self.rules.approver) {
            (Sending::DryRun, _) => return Err(Ending::NeedsApproval(approval.into())),
            (Sending::Approved(_), _) if is_previewed => self.approving(&approval.destination),
            (Sending::Approved(_), _) if !had_sent => {
                return Err(Ending::Unapproved("the approval is for another preview"));
            }
            (_, None) if self.has_guessed => return Err(Ending::Unapproved("the model repaired an earlier step")),
            (_, Some(ask)) if self.has_guessed => match ask(approval.clone()).await {
                true => self.approving(&approval.destination),
                false => return Err(Ending::Obstructed(Obstacle::Declined(approval).into())),
            },
            // The preview listed only the steps that are marked as sending.
            (Sending::Approved(_), _) if self.run.workflow.steps[index].sends => {
                self.approving(&self.run.start_address())
            }
            (Sending::Approved(_) | Sending::Gated, _) => self.rules.clone(),
        };
        (self.sent, self.notices) = (true, page.notices.clone());
        let writes = self.agent.session().approved_writes();
        let taken = self.perform(action, 1.0, rules).await;
        match &taken {
            Ok(true) => (self.has_guessed, self.entered) = (false, Vec::new()),
            // The form went, and what was stopped came after it.
            Err(_) if self.agent.session().approved_writes() > writes => {}
            Ok(false) | Err(Ending::NeedsApproval(_) | Ending::Looping(_)) => self.sent = had_sent,
            Err(Ending::Obstructed(obstacle)) if matches!(**obstacle, Obstacle::Declined(_)) => self.sent = had_sent,
            Err(_) => {}
        }
        match self.agent.setback().filter(|_| matches!(taken, Ok(true))) {
            Some(doubt) => Err(Ending::Unconfirmed(doubt)),
            None => taken,
        }
    }

    /// Returns whether it was carried out.
    async fn perform(&mut self, action: Action, probability: f32, rules: Rules) -> Result<bool, Ending> {
        *self.cue.choice() = Some(Choice { action, probability });
        self.agent.session().set_rules(rules);
        self.agent.step().await?;
        Ok(self.cue.choice().is_none())
    }

    /// The agent's own check of DONE, and then the workflow's.
    async fn confirm(&mut self) -> Result<(), Ending> {
        loop {
            match self.perform(Action::new(Operation::Done), 1.0, self.usual_rules()).await {
                Ok(_) => {}
                Err(Ending::Done) => break,
                // The demonstrations left it so too.
                Err(Ending::Unconfirmed(Doubt::Unsent(_))) if self.repairs.is_empty() => break,
                Err(ending) => return Err(ending),
            }
        }
        let (run, page) = (self.run, self.agent.page().clone());
        let unmet = check::unmet(&run.workflow.check, &run.arguments, self.agent.session(), &page, &self.notices);
        unmet.await?.map_or(Ok(()), |what| Err(Ending::Unmet(what)))
    }

    fn usual_rules(&self) -> Rules {
        if self.run.sending == Sending::DryRun { self.closed_rules() } else { self.rules.clone() }
    }

    fn closed_rules(&self) -> Rules {
        let policy = Policy { approve_all: false, trusted_hosts: Vec::new(), ..self.rules.policy.clone() };
        Rules { policy, approver: None }
    }

    /// What one step sends to the site of `destination` has been approved. Anything else is asked as usual.
    fn approving(&self, destination: &str) -> Rules {
        let (destination, usual) = (destination.to_owned(), self.rules.approver.clone());
        let approver: Approver = Arc::new(move |approval| match &usual {
            _ if is_same_site(&approval.destination, &destination) => Box::pin(async { true }),
            Some(ask) => ask(approval),
            None => Box::pin(async { false }),
        });
        Rules { policy: self.rules.policy.clone(), approver: Some(approver) }
    }

    fn note_repair(&mut self, index: usize, was: &Target, now: &Target, by: Means) {
        let [was, now] = [was, now].map(|target| target.describe(|text| text.fill(&self.run.arguments)));
        self.repairs.push(Repair { step: index + 1, was, now, by });
    }

    fn lost(&self, index: usize, why: &str) -> Ending {
        let step = self.run.workflow.steps[index].describe(|text| text.fill(&self.run.arguments));
        Ending::Lost(format!("step {} ({step}) cannot be taken: {why}", index + 1))
    }
}

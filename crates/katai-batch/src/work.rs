//! What a row asks for, and carrying it out.

use std::sync::{Arc, Mutex, PoisonError};

use katai_agent::{Agent, DateOrder, Status, Task, address, number};
use katai_browser::{Options, Policy, Secrets, Session};
use katai_engine::{Engine, Remote};
use katai_flow::{Arguments, ParameterKind, Run, Store, Workflow};
use serde_json::{Map, Value, json};

use crate::outcome::Outcome;
use crate::rows::{Row, Rows, Values};
use crate::table::Column;

const URL: &str = "url";
const GOAL: &str = "goal";
const EXPECT_TEXT: &str = "expect_text";
const EXPECT_URL: &str = "expect_url";

pub struct Work {
    /// Where rows begin that do not say, or in place of a workflow's own start.
    start: Option<String>,
    /// Without one, each row is a goal.
    flow: Option<Flow>,
    /// How the file writes 01/02/2031. It may come from another country than this machine, so nothing else can say.
    pub dates: Option<DateOrder>,
}

struct Flow {
    /// A repair that one row has proved serves those after it.
    latest: Mutex<Arc<Workflow>>,
    store: Store,
}

/// What every row shares.
pub struct Means {
    pub engine: Engine,
    pub decider: Option<Remote>,
    /// Its secrets are those of all the rows. Each gets only its own.
    pub options: Options,
    /// Makes the task for a goal, with the user's limits and LLM.
    pub task: Box<MakeTask>,
}

type MakeTask = dyn Fn(&str) -> Result<Task, katai_agent::Error> + Send + Sync;

impl Means {
    pub(crate) fn options_for(&self, work: &Work, row: &Row) -> Options {
        Options { secrets: self.options.secrets.only(&work.secrets(&row.values)), ..self.options.clone() }
    }
}

impl Work {
    pub fn goals(start: Option<String>) -> Self {
        Self { start, flow: None, dates: None }
    }

    pub fn workflow(store: Store, id: &str, start: Option<String>) -> Result<Self, crate::Error> {
        let workflow = store.load(id)?;
        if workflow.parameters.is_empty() {
            return Err(crate::Error::NoParameters(workflow.id()));
        }
        Ok(Self { start, flow: Some(Flow { latest: Mutex::new(workflow.into()), store }), dates: None })
    }

    fn latest(&self) -> Option<Arc<Workflow>> {
        Some(self.flow.as_ref()?.latest.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        let column = |(name, required): (&str, bool)| Column { name: name.into(), required };
        match self.latest() {
            Some(flow) => flow.parameters.iter().map(|(name, it)| column((name, it.default.is_none()))).collect(),
            None => [(URL, self.start.is_none()), (GOAL, true), (EXPECT_TEXT, false), (EXPECT_URL, false)]
                .map(column)
                .into(),
        }
    }

    /// The workflow's parameters that no column gives, as when a heading is misspelt.
    pub fn defaulted(&self, rows: &Rows) -> Vec<String> {
        let is_missing = |column: &Column| self.flow.is_some() && !rows.headings.iter().any(|it| column.is_headed(it));
        self.columns().into_iter().filter(is_missing).map(|column| column.name).collect()
    }

    /// Refuses a row that could not be started, and spells its address out. Returns the names of its secrets.
    pub(crate) fn check(&self, values: &mut Values) -> Result<Vec<String>, BeforeAnyStep> {
        if let Some(workflow) = self.latest() {
            self.bind(&workflow, values)?;
        } else {
            Task::new(value(values, GOAL))?;
            let url = values.get(URL).or(self.start.as_ref()).ok_or("it has no url: give it one, or pass --url")?;
            values.insert(URL.into(), address(url)?);
        }
        Ok(Secrets::names(&self.secrets(values)).map(Into::into).collect())
    }

    fn bind(&self, workflow: &Workflow, values: &Values) -> Result<Arguments, BeforeAnyStep> {
        let mut given = Map::new();
        for (name, value) in values {
            let is_date = workflow.parameters[name].kind == ParameterKind::Date;
            let date = is_date.then(|| self.dates.unwrap_or_default().spell_out(value)).flatten();
            if date.is_some() && self.dates.is_none() {
                return Err(format!("“{value}” could be two dates: pass --dates day-first or month-first").into());
            }
            given.insert(name.clone(), date.unwrap_or_else(|| value.clone()).into());
        }
        Ok(workflow.bind(&given)?)
    }

    /// A row's values as they will be used, with its dates and numbers read and its defaults added.
    pub fn understood(&self, values: Values) -> Value {
        match self.latest().and_then(|workflow| self.bind(&workflow, &values).ok()) {
            Some(arguments) => json!(arguments),
            None => json!(self.shown(values)),
        }
    }

    /// A number such as 1.234, which is over a thousand where the comma begins the decimals.
    pub(crate) fn dotted_number<'a>(&self, values: &'a Values) -> Option<&'a String> {
        let workflow = self.latest()?;
        let numbers = values.iter().filter(|(name, _)| workflow.parameters[*name].kind == ParameterKind::Number);
        numbers.map(|(_, value)| value).find(|value| number::may_be_grouped(value, '.'))
    }

    /// Cells or values for output: a password that a goal spells out is masked, as it is everywhere else.
    pub(crate) fn shown<T: IntoIterator<Item = (String, String)> + FromIterator<(String, String)>>(
        &self,
        cells: T,
    ) -> T {
        let goal = Column { name: GOAL.into(), required: true };
        let shown = |(heading, cell): (String, String)| {
            let task = (self.flow.is_none() && goal.is_headed(&heading)).then(|| Task::new(&cell).ok()).flatten();
            (heading, task.map_or(cell, |task| task.shown_goal()))
        };
        cells.into_iter().map(shown).collect()
    }

    /// All that decides what a row would send. Changing how it is checked does not make it another row.
    pub(crate) fn identity(&self, values: &Values) -> Value {
        match self.latest() {
            Some(workflow) => json!([workflow.id(), self.start, values]),
            None => json!([value(values, URL), value(values, GOAL)]),
        }
    }

    fn secrets(&self, values: &Values) -> String {
        self.latest().map_or_else(|| value(values, GOAL).into(), |workflow| workflow.secrets())
    }

    pub(crate) async fn run(&self, session: Session, row: &Row, means: &Means) -> Outcome {
        let outcome = match self.flow.as_ref().zip(self.latest()) {
            Some((flow, workflow)) => self.replay(flow, workflow, session, &row.values, means).await,
            None => pursue(session, &row.values, means).await,
        };
        outcome.unwrap_or_else(|error| Outcome::failed(error, true))
    }

    async fn replay(
        &self,
        flow: &Flow,
        workflow: Arc<Workflow>,
        session: Session,
        values: &Values,
        means: &Means,
    ) -> Result<Outcome, BeforeAnyStep> {
        let (arguments, date_order) = (self.bind(&workflow, values)?, (means.task)(&workflow.name)?.date_order);
        let (start, engine) = (self.start.clone(), Some(means.engine.clone()));
        let (session, mut outcome) =
            Run { start, engine, date_order, ..Run::new(workflow.clone(), arguments) }.play(session).await;
        if let Some(session) = session {
            session.close().await;
        }
        if let Some(repaired) = outcome.repaired.take() {
            // Where the store is read-only, the next batch makes the same repair.
            flow.store.save_repair(&workflow, &repaired).ok();
            *flow.latest.lock().unwrap_or_else(PoisonError::into_inner) = repaired.into();
        }
        let got_nowhere =
            outcome.report.url.is_empty() || only_lacked_approval(outcome.report.status, &means.options.policy);
        Ok(Outcome::new(&outcome, got_nowhere && !outcome.sent))
    }
}

type BeforeAnyStep = Box<dyn std::error::Error + Send + Sync>;

async fn pursue(mut session: Session, values: &Values, means: &Means) -> Result<Outcome, BeforeAnyStep> {
    let mut task = (means.task)(value(values, GOAL))?;
    task.expect.texts.extend(values.get(EXPECT_TEXT).cloned());
    task.expect.url = values.get(EXPECT_URL).cloned();
    let page = session.navigate(value(values, URL)).await?;
    let episode = match means.decider.clone() {
        Some(decider) => means.engine.begin_with(decider, task.goal()),
        None => means.engine.begin(task.goal()),
    };
    let mut agent = Agent::new(session, page, episode, task)?;
    let ending = agent.run().await;
    let report = agent.finish(ending).await;
    Ok(Outcome::new(&report, only_lacked_approval(report.status, &means.options.policy)))
}

/// Where some hosts are trusted, an earlier step may have sent something to one of them.
fn only_lacked_approval(status: Status, policy: &Policy) -> bool {
    status == Status::NeedsApproval && !policy.approve_all && policy.trusted_hosts.is_empty()
}

fn value<'a>(values: &'a Values, name: &str) -> &'a str {
    values.get(name).map_or("", String::as_str)
}

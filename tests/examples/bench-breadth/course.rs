//! The inputs that every interface is timed on, and the one browser that they all use.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Instant;

use katai_tests::ledger::store;
use katai_tests::panel::Desk;
use katai_tests::{Site, Timings};
use serde_json::{Value, json};

const ROUNDS: usize = 3;
const SIZES: [(&str, usize); 2] = [("small", 100), ("large", 1000)];
const BIRDS: [&str; 7] = ["Heron", "Avocet", "Curlew", "Dunlin", "Gannet", "Plover", "Teal"];
const PLACES: [&str; 5] = ["estuary", "marsh", "cliffs", "reservoir", "harbour"];

pub struct Course {
    pub desk: Desk,
    pub home: PathBuf,
    pub timings: RefCell<Timings>,
    site: Site,
    turns: Cell<usize>,
    /// Only what has this in its name is timed.
    filter: String,
}

/// One timed use of a feature.
pub struct Turn {
    /// Also the name of the workflow that searches its page.
    pub size: &'static str,
    pub url: String,
    /// No other turn has it.
    pub query: String,
    rows: usize,
}

impl Turn {
    pub fn goal(&self) -> String {
        format!("Search for '{}'", self.query)
    }

    /// A SystemOne request, with an option for every fourth row.
    pub fn request(&self) -> Value {
        let options =
            (1..=self.rows / 4).map(|row| (row.to_string(), json!(format!("[{row}] {} (link)", sighting(row)))));
        let goal = json!({"goal": format!("Open {}", sighting(7))});
        let question = json!({"type": "choice", "instructions": goal, "criteria": Value::from_iter(options)});
        json!({"state": {"page": {"url": self.url, "title": "Sightings"}}, "questions": {"click_target": question}})
    }
}

fn sighting(row: usize) -> String {
    format!("{} at the {}, record {row}", BIRDS[row % BIRDS.len()], PLACES[row % PLACES.len()])
}

fn listing(size: &str, title: &str, rows: usize) -> String {
    let row = |row| {
        format!("<tr><td><a href=/record/{row}>{}</a><td>ring {}<td><button>Follow</button>", sighting(row), row % 40)
    };
    format!(
        "<title>{title}</title><form role=search action=/{size}/found><input type=search name=q aria-label=Search>
        <button>Go</button></form><main><h1>{title}</h1><table><tr><th>Sighting<th>Mark<th>Alerts{}</table></main>",
        (1..=rows).map(row).collect::<String>()
    )
}

impl Course {
    pub async fn start(home: &Path, filter: String) -> Self {
        let site = Site::start().await;
        for (size, rows) in SIZES {
            let start = site.page(&format!("/{size}"), &listing(size, "Sightings", rows));
            site.page(&format!("/{size}/found"), &listing(size, "Search results", rows));
            let field = json!({"role": "searchbox", "name": "Search"});
            let workflow = json!({
                "katai_workflow": 1, "name": size, "description": "Search the sightings", "start": start,
                "parameters": {"query": {"type": "text", "description": "What to look for"}},
                "steps": [{"do": "type", "target": field, "value": "${query}"}, {"do": "enter", "target": field}],
                "check": {"shows": ["Search results"]},
            });
            store(home, &workflow);
        }
        let desk = Desk::start().await;
        Self { desk, home: home.into(), timings: RefCell::default(), site, turns: Cell::default(), filter }
    }

    /// Times `work` at each size, after one turn that is not timed.
    pub async fn time(&self, name: &str, mut work: impl AsyncFnMut(&Turn)) {
        for (size, rows) in SIZES.into_iter().filter(|_| name.contains(&self.filter)) {
            for round in usize::from(size != SIZES[0].0)..=ROUNDS {
                let query = format!("ring {}", 1000 + self.turns.replace(self.turns.get() + 1));
                let (turn, started) =
                    (Turn { size, url: self.site.url(&format!("/{size}")), query, rows }, Instant::now());
                work(&turn).await;
                if round > 0 {
                    self.timings.borrow_mut().note_since(&format!("{name}, {size}"), started);
                }
            }
        }
    }

    /// The same, for work that counts only if the site was asked for the turn's query.
    pub async fn time_search(&self, name: &str, mut work: impl AsyncFnMut(&Turn)) {
        let checked = async |turn: &Turn| {
            work(turn).await;
            let search = format!("/{}/found?q={}", turn.size, turn.query);
            let was_asked = ["%20", "+"].iter().any(|space| self.site.was_asked_for(&search.replace(' ', space)));
            assert!(was_asked, "{name}: the site was not asked for {search}");
        };
        self.time(name, checked).await;
    }
}

use std::time::Instant;

/// Milliseconds by what was timed, which print as a table in the order that they were first noted.
#[derive(Default)]
pub struct Timings(Vec<(String, Vec<f64>)>);

impl Timings {
    pub fn note(&mut self, name: &str, milliseconds: f64) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, times)) => times.push(milliseconds),
            None => self.0.push((name.into(), vec![milliseconds])),
        }
    }

    pub fn note_since(&mut self, name: &str, started: Instant) {
        self.note(name, started.elapsed().as_secs_f64() * 1e3);
    }

    pub fn print(self) {
        println!("{:<60} {:>8} {:>8} {:>8} {:>5}", "Milliseconds", "median", "least", "most", "of");
        for (name, mut times) in self.0 {
            times.sort_by(f64::total_cmp);
            let [least, median, most] = [0, times.len() / 2, times.len() - 1].map(|index| times[index]);
            println!("{name:<60} {median:>8.1} {least:>8.1} {most:>8.1} {:>5}", times.len());
        }
    }
}

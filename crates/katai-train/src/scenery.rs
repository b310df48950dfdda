//! Snapshots of real apps, which give the simulator its clutter and some of its tasks.

use std::path::Path;

use anyhow::{Context, Result};
use katai_core::Snapshot;

/// The pages of each app, from the `APP.jsonl` files that `apps/harvest.py` writes.
pub fn load(folder: &Path) -> Result<Vec<Vec<Snapshot>>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    let read = |path: &Path| -> Result<Vec<Snapshot>> {
        std::fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    };
    let apps = paths.iter().map(|path| read(path).with_context(|| format!("reading {}", path.display())));
    Ok(apps.collect::<Result<Vec<_>>>()?.into_iter().filter(|pages| !pages.is_empty()).collect())
}

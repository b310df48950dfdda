//! A choice too wide for one sequence is answered in heats, and then in a final among their winners.

use katai_core::systemone::likeliest;

/// Dealt out in turn, so that neighbours on a page, which tend to be alike, meet only in the final.
pub fn heats(options: usize, width: usize) -> Vec<Vec<usize>> {
    let count = options.div_ceil(width);
    (0..count).map(|heat| (heat..options).step_by(count).collect()).collect()
}

pub fn winners(heats: &[Vec<usize>], results: &[Vec<f64>]) -> Vec<usize> {
    heats.iter().zip(results).map(|(heat, result)| heat[likeliest(result)]).collect()
}

/// P(option) = P(its heat's winner in the final) * P(option in its heat)
pub fn merge(results: &[Vec<f64>], last: &[f64]) -> Vec<f64> {
    let (options, count) = (results.iter().map(Vec::len).sum(), results.len());
    (0..options).map(|option| last[option % count] * results[option % count][option / count]).collect()
}

/// The heats' results and the final's that `merge` was given.
pub fn split(heats: &[Vec<usize>], merged: &[f64]) -> (Vec<Vec<f64>>, Vec<f64>) {
    let split = |heat: &Vec<usize>| {
        let share: f64 = heat.iter().map(|&option| merged[option]).sum();
        (heat.iter().map(|&option| merged[option] / share.max(f64::MIN_POSITIVE)).collect(), share)
    };
    heats.iter().map(split).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_consistent_judge_gets_its_own_distribution_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let (options, width) = (rng.usize(1..256), rng.usize(1..70));
            let merit: Vec<f64> = (0..options).map(|_| rng.f64() + 0.01).collect();
            let total = |heat: &[usize]| heat.iter().map(|&option| merit[option]).sum::<f64>();
            let heats = heats(options, width);
            assert!(heats.iter().all(|heat| (1..=width).contains(&heat.len())));
            let results: Vec<Vec<f64>> =
                heats.iter().map(|h| h.iter().map(|&o| merit[o] / total(h)).collect()).collect();
            assert!(winners(&heats, &results).contains(&likeliest(&merit)));
            let merged = merge(&results, &heats.iter().map(|heat| total(heat)).collect::<Vec<_>>());
            assert_eq!(merged.len(), options);
            assert!(split(&heats, &merged).0.concat().iter().zip(results.concat()).all(|(a, b)| (a - b).abs() < 1e-9));
            assert!(merged.iter().zip(&merit).all(|(merged, merit)| (merged - merit).abs() < 1e-9));
        }
    }
}

//! One machine's share of a batch.

use std::fmt;
use std::str::FromStr;

use crate::rows::Key;

/// `I/N`, with I from 0, as Kubernetes numbers the pods of an Indexed Job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("expected I/N, with I from 0 to N-1, such as 0/4 to 3/4")]
pub struct BadShard;

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// It goes by what a row asks for, so sorting the file or adding to it moves no row to a shard that has not done it.
    pub(crate) fn has(self, key: Key) -> bool {
        key.0 % u128::from(self.count) == u128::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(given: &str) -> Result<Self, BadShard> {
        let (index, count) = given.split_once('/').ok_or(BadShard)?;
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if index < count => Ok(Self { index, count }),
            _ => Err(BadShard),
        }
    }
}

/// As it stands in a file's name.
impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-of-{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_in_exactly_one_shard() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let (key, count) = (Key(random.u128(..)), random.u32(1..20));
            let shards = (0..count).map(|index| format!("{index}/{count}").parse::<Shard>().unwrap());
            assert_eq!(shards.filter(|shard| shard.has(key)).count(), 1);
        }
        for given in ["4/4", "0/0", "1", "-1/2", "a/b"] {
            assert_eq!(given.parse::<Shard>(), Err(BadShard));
        }
    }
}

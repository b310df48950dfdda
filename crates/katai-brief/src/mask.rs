//! Sets of positions in the goal.

use std::ops::{BitAnd, BitOr, BitOrAssign, RangeInclusive, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask(pub u128);

impl Mask {
    pub const CAPACITY: usize = 128;

    pub fn of(index: usize) -> Self {
        Self(1 << index)
    }

    pub fn span(range: RangeInclusive<usize>) -> Self {
        range.map(Self::of).collect()
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn has(self, index: usize) -> bool {
        (self & Self::of(index)).any()
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<usize> {
        self.any().then(|| self.0.trailing_zeros() as usize)
    }

    pub fn last(self) -> Option<usize> {
        self.0.checked_ilog2().map(|index| index as usize)
    }

    /// This set, or `other` when this one is empty.
    pub fn or(self, other: Self) -> Self {
        if self.any() { self } else { other }
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = self.first()?;
            self.0 &= self.0 - 1;
            Some(index)
        })
    }

    /// How far `index` lies after (positive) or before (negative) the nearest member.
    pub fn offset(self, index: usize) -> Option<isize> {
        self.iter().map(|member| index as isize - member as isize).min_by_key(|offset| offset.abs())
    }
}

impl BitOr for Mask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Mask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Mask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Mask {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Mask> for Mask {
    fn from_iter<I: IntoIterator<Item = Mask>>(masks: I) -> Self {
        masks.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

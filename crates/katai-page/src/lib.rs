//! Katai's in-page module.

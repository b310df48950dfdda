//! Carries out a plain-language goal in Chrome with a small local model.

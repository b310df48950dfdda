//! Katai's end-to-end tests, in real Chromium.

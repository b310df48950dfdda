//! The extension's native host.

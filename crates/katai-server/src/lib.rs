//! The SystemOne API.

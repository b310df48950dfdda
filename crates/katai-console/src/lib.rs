//! The web console's server.

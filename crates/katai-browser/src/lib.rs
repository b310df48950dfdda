//! Katai's hold on Chrome: transport, session, gate and secrets.

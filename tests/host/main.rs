//! The `pitchline` program as its users run it, on input from the twin.

mod clouds;
mod link;
mod scans;
mod support;

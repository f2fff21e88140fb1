//! The `pitchline` program as its users run it, on input from the twin.

mod clouds;
mod faults;
mod link;
mod recipes;
mod scans;
mod support;

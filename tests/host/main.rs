//! The `pitchline` program as its users run it, on input from the twin.

mod anomalies;
#[path = "../benchmarks/attack/case/mod.rs"]
mod attack;
mod bought;
mod clouds;
mod evidence;
mod faults;
mod forms;
mod gauge;
mod labels;
mod manual;
mod outputs;
mod recipes;
mod rig;
mod scans;
mod station;
mod support;
#[path = "../benchmarks/table.rs"]
mod table;
mod taught;
mod tiles;

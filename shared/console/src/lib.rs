//! Printing for both programs. A closed terminal or pipe must not stop the work, so errors in it are dropped.

use std::io::{Write, stderr, stdout};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The exit status of a command that could not do its job.
pub const ERROR_STATUS: u8 = 2;

pub fn say(text: &str) {
    writeln!(stdout(), "{text}").ok();
}

pub fn progress(line: &str) {
    writeln!(stderr(), "{line}").ok();
}

/// Runs a command that returns its exit status. However it goes wrong, the status is that of an error, and so cannot be
/// taken for a verdict or go unnoticed.
pub fn run(command: impl FnOnce() -> anyhow::Result<u8>) -> ExitCode {
    // Rust says that memory has run out, and then aborts.
    let always = Arc::new(AtomicBool::new(true));
    signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGABRT, ERROR_STATUS.into(), always).ok();
    // A panic has printed its message by now. One comes when there is no memory left for a thread.
    let Ok(outcome) = catch_unwind(AssertUnwindSafe(command)) else { return ERROR_STATUS.into() };
    outcome.inspect_err(|error| progress(&format!("error: {error:#}"))).unwrap_or(ERROR_STATUS).into()
}

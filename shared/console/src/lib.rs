//! Printing for both programs. A closed terminal or pipe must not stop the work, so errors in it are dropped.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

/// The exit status of a command that could not do its job.
pub const ERROR_STATUS: u8 = 2;

pub fn say(text: &str) {
    writeln!(stdout(), "{text}").ok();
}

pub fn progress(line: &str) {
    writeln!(stderr(), "{line}").ok();
}

/// From a command's exit status, or its error.
pub fn finish(outcome: anyhow::Result<u8>) -> ExitCode {
    ExitCode::from(outcome.inspect_err(|error| progress(&format!("error: {error:#}"))).unwrap_or(ERROR_STATUS))
}

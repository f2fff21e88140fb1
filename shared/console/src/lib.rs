//! Printing for both programs. A closed terminal or pipe must not stop the work, so errors in it are dropped.

mod bar;
pub mod logging;

use std::io::{Write, stderr, stdout};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use bar::{Bar, above_bar};

/// The exit status of a command that could not do its job.
pub const ERROR_STATUS: u8 = 2;

/// Prints a result, on standard output.
pub fn say(text: &str) {
    above_bar(|| writeln!(stdout(), "{text}").ok());
}

/// Prints a remark that stays on the screen, on standard error.
pub fn progress(line: &str) {
    // In one write, so that another process's output cannot come between a line and its end.
    above_bar(|| stderr().write_all(format!("{line}\n").as_bytes()).ok());
}

/// Spells out whatever could start a new line, steer a terminal or turn the direction of writing.
fn as_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_layout = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || is_layout {
            line.extend(letter.escape_default());
        } else {
            line.push(letter);
        }
    }
    line
}

/// Runs a command that returns its exit status. However it goes wrong, the status is that of an error, and so cannot be
/// taken for a verdict or go unnoticed.
pub fn run(command: impl FnOnce() -> anyhow::Result<u8>) -> ExitCode {
    // Rust says that memory has run out, and then aborts.
    let always = Arc::new(AtomicBool::new(true));
    signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGABRT, ERROR_STATUS.into(), always).ok();
    // A panic has printed its message by now. One comes when there is no memory left for a thread.
    let Ok(outcome) = catch_unwind(AssertUnwindSafe(command)) else { return ERROR_STATUS.into() };
    outcome.inspect_err(report).unwrap_or(ERROR_STATUS).into()
}

/// Why a service ended must stand out in the journal.
fn report(error: &anyhow::Error) {
    if log::log_enabled!(log::Level::Error) && logging::goes_to_journal() {
        log::error!("{error:#}");
    } else {
        progress(&format!("error: {error:#}"));
    }
}

//! Where the services' `log` messages go: to standard error, one line each.
//!
//! env_logger would add only its filter: the escaping, the journal's priorities and the care for a progress bar would
//! still be written here.

use std::sync::OnceLock;

use clap::{Args, ValueEnum};
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::{as_one_line, progress};

/// Each level includes those before it.
#[derive(Clone, Copy, ValueEnum)]
enum Detail {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Args)]
#[group(id = "logging")]
pub struct Options {
    /// How much a running station or rig logs, on standard error.
    #[arg(long, value_name = "LEVEL", env = "PITCHLINE_LOG", default_value = "info", ignore_case = true)]
    log_level: Detail,
}

impl Options {
    /// Until this is called, nothing is logged.
    pub fn start(&self) {
        let level = match self.log_level {
            Detail::Error => LevelFilter::Error,
            Detail::Warn => LevelFilter::Warn,
            Detail::Info => LevelFilter::Info,
            Detail::Debug => LevelFilter::Debug,
        };
        let line = if goes_to_journal() { journal_line } else { timed_line };
        forward(level, move |record| progress(&line(record.level(), &record.args().to_string())));
    }
}

/// Hands each message of Pitchline's own to `sink`. Only a program's first call counts.
pub fn forward(level: LevelFilter, sink: impl Fn(&Record) + Send + Sync + 'static) {
    static LOGGER: OnceLock<Logger> = OnceLock::new();
    if log::set_logger(LOGGER.get_or_init(|| Logger(Box::new(sink)))).is_ok() {
        log::set_max_level(level);
    }
}

struct Logger(Box<dyn Fn(&Record) + Send + Sync>);

impl Log for Logger {
    /// What goes wrong in a dependency comes back as an error, and is logged with what it means for the user.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("pitchline")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            (self.0)(record);
        }
    }

    fn flush(&self) {}
}

fn timed_line(level: Level, message: &str) -> String {
    let time = jiff::ZonedDateTime::now().strftime("%F %T");
    format!("{time} {level:<5} {}", as_one_line(message))
}

/// The journal adds the time, and takes a syslog priority from the line's start: see sd-daemon(3).
fn journal_line(level: Level, message: &str) -> String {
    let priority = match level {
        Level::Error => 3,
        Level::Warn => 4,
        Level::Info => 6,
        Level::Debug | Level::Trace => 7,
    };
    format!("<{priority}>{}", as_one_line(message))
}

/// systemd names the journal's stream by device and inode, since a program whose output goes elsewhere inherits the
/// variable too.
#[cfg(unix)]
pub(crate) fn goes_to_journal() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let Ok(journal) = std::env::var("JOURNAL_STREAM") else { return false };
    let stream = std::io::stderr().as_fd().try_clone_to_owned().map(std::fs::File::from);
    let about = stream.and_then(|stream| stream.metadata());
    about.is_ok_and(|about| journal == format!("{}:{}", about.dev(), about.ino()))
}

#[cfg(not(unix))]
pub(crate) fn goes_to_journal() -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_can_neither_forge_a_line_nor_steer_a_terminal() {
        let message = "lot 7\n<3>forged\r\u{1b}[2J\u{9b}\u{202e} at 5 µm";
        let escaped = r"lot 7\n<3>forged\r\u{1b}[2J\u{9b}\u{202e} at 5 µm";
        assert_eq!(journal_line(Level::Warn, message), format!("<4>{escaped}"));
        assert!(timed_line(Level::Warn, message).ends_with(&format!(" WARN  {escaped}")));
    }

    #[test]
    fn dependencies_stay_out_of_the_log() {
        let logger = Logger(Box::new(|_| {}));
        let is_logged = |target| logger.enabled(&Metadata::builder().level(Level::Warn).target(target).build());
        assert!(is_logged("pitchline_station::queue"));
        assert!(!is_logged("tract_core::optim"));
    }
}

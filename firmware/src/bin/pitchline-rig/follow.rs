//! Shows a user what the service replies, and passes on their Enter.

use anyhow::{Context, Result, bail};
use pitchline_console::{Bar, progress, say};
use pitchline_rig::progress::Progress;
use pitchline_rig::service::{Connection, Reply};

use crate::preview::Viewer;
use crate::{announce, keyboard};

/// Shows progress and prompts, and returns the first reply that is neither. An error of the rig's becomes one here.
pub fn next_news(connection: &mut Connection) -> Result<Reply> {
    let mut bar = None;
    loop {
        match connection.hear()? {
            Reply::Progress(told) => show(bar.get_or_insert_with(|| Bar::new("")), told),
            Reply::Prompt(prompt) => {
                // Nothing spins while the rig waits for the user.
                bar = None;
                // With no keyboard, only the button goes on.
                keyboard::on_enter(connection.go_on());
                progress(&prompt);
            }
            Reply::Error(cause) => bail!(cause),
            news => return Ok(news),
        }
    }
}

fn show(bar: &Bar, told: Progress) {
    match told {
        Progress::Count { what, done, total } if bar.is_shown() => {
            bar.label(&what);
            bar.count(done, total);
        }
        Progress::Note(line) => {
            bar.stop_counting();
            bar.label("");
            progress(&line);
        }
        step => {
            bar.stop_counting();
            bar.step(&step.to_string());
        }
    }
}

/// Returns the exit status.
pub fn follow(mut connection: Connection, mut viewer: Option<Viewer>) -> Result<u8> {
    loop {
        match next_news(&mut connection)? {
            Reply::Finding { line, .. } => say(&line),
            Reply::Picture(file) if viewer.as_mut().context("no picture was asked for")?.show(&file)? => {
                connection.go_on()()
            }
            Reply::Verdict(measurement) => return Ok(announce(&measurement)),
            Reply::Done { text, is_good } => {
                say(&text);
                return Ok((!is_good).into());
            }
            _ => return Ok(0),
        }
    }
}

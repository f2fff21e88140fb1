//! Shows a user what the service replies, and passes on their Enter.

use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Context, Result, bail};
use pitchline_console::{progress, say};
use pitchline_rig::service::{Connection, Reply, Request, Task};

use crate::announce;
use crate::preview::Viewer;

/// Returns the exit status.
pub fn follow(mut connection: Connection, request: &Request, mut viewer: Option<Viewer>) -> Result<u8> {
    // On a terminal, a scan's many lines replace each other.
    let in_place = stderr().is_terminal() && matches!(request, Request::Do(Task::Scan(_)));
    loop {
        let reply = connection.hear();
        write!(stderr(), "{}", if in_place { "\r\x1b[K" } else { "" }).ok();
        match reply? {
            Reply::Progress(line) if in_place && !line.starts_with("Stored") => _ = write!(stderr(), "{line}"),
            Reply::Progress(line) if matches!(request, Request::Do(Task::Doctor)) => say(&line),
            Reply::Progress(line) => progress(&line),
            Reply::Prompt(prompt) => {
                progress(&prompt);
                let go_on = connection.go_on();
                // With no keyboard, only the button goes on.
                std::thread::spawn(|| stdin().lines().next().map(|_| go_on()));
            }
            Reply::Picture(file) if viewer.as_mut().context("no picture was asked for")?.show(&file)? => {
                connection.go_on()()
            }
            Reply::Picture(_) => return Ok(0),
            Reply::Verdict(measurement) => return Ok(announce(&measurement)),
            Reply::Done { text, is_good } => {
                say(&text);
                return Ok((!is_good).into());
            }
            Reply::Error(cause) => bail!(cause),
        }
    }
}

//! What the rig tells whoever waits for a task.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// What the rig does next.
    Step(String),
    Count {
        what: String,
        done: usize,
        total: usize,
    },
    /// Still worth reading when the task is over.
    Note(String),
}

impl Progress {
    pub fn step(what: &str) -> Self {
        Self::Step(what.to_owned())
    }

    pub fn count(what: &str, done: usize, total: usize) -> Self {
        Self::Count { what: what.to_owned(), done, total }
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Step(line) | Self::Note(line) => formatter.write_str(line),
            Self::Count { what, done, total } => write!(formatter, "{what} {done} of {total}"),
        }
    }
}

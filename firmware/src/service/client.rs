//! Whoever asked for a task, as the machine's thread sees them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::{Result, ensure};
use pitchline_devices::Board;

use super::Reply;
use crate::calibrate::{Attendant, Load};
use crate::machine::{Aborted, Rig};
use crate::progress::Progress;

const PATIENCE: Duration = Duration::from_secs(900);

#[derive(Clone)]
pub struct Client {
    replies: Sender<Reply>,
    pub says_go_on: Arc<AtomicBool>,
    pub has_left: Arc<AtomicBool>,
    /// Of a scan that the host ordered.
    pub order: Option<u64>,
}

impl Client {
    pub fn new() -> (Self, Receiver<Reply>) {
        let ((replies, heard), (says_go_on, has_left)) = (channel(), Default::default());
        (Self { replies, says_go_on, has_left, order: None }, heard)
    }

    /// Stands for the button, and hears nothing.
    pub fn nobody() -> Self {
        Self::new().0
    }

    /// It hears nothing either, since it has the verdict first.
    pub fn host(order: u64) -> Self {
        Self { order: Some(order), ..Self::nobody() }
    }

    /// Returns whether anyone is there to hear it.
    pub fn reply(&self, reply: Reply) -> bool {
        self.replies.send(reply).is_ok() && !self.has_left.load(Ordering::Relaxed)
    }

    /// Returns once they say to go on, or press the button.
    pub fn reply_and_wait<B: Board>(&self, rig: &mut Rig<B>, reply: Reply) -> Result<()> {
        self.says_go_on.store(false, Ordering::Relaxed);
        self.reply(reply);
        let is_answered = rig.wait(PATIENCE, |is_pressed| is_pressed || self.says_go_on.load(Ordering::Relaxed))?;
        ensure!(is_answered, Aborted("no answer came"));
        Ok(())
    }
}

impl<B: Board> Attendant<B> for &Client {
    fn tell(&mut self, progress: Progress) {
        self.reply(Reply::Progress(progress));
    }

    fn ask(&mut self, rig: &mut Rig<B>, what: Load) -> Result<()> {
        let what = match what {
            Load::Target => "Stand the target in the chuck, facing the camera".to_owned(),
            Load::Pin(diameter) => format!("Put the clean {diameter} mm pin in the chuck"),
        };
        self.reply_and_wait(rig, Reply::Prompt(format!("{what}, close the cover, and press Enter or the button")))
    }
}

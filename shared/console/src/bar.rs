//! A line at the foot of a terminal that shows how far long work has come. A pipe or a file gets none of it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};

use crate::{as_one_line, progress};

const SPINNING: &str = "{spinner} {elapsed:>3} {wide_msg}";
const COUNTING: &str = "{spinner} {elapsed:>3} [{bar:24}] {pos}/{len} {wide_msg}";
const TICK: Duration = Duration::from_millis(120);

/// There is one bar at a time. indicatif's `MultiProgress` would show several, but it panics when the terminal is gone.
static LATEST: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

fn latest() -> MutexGuard<'static, Option<WeakProgressBar>> {
    LATEST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the bar off the screen while `print` runs. `print` must not call on this crate.
pub fn above_bar<T>(print: impl FnOnce() -> T) -> T {
    let shown = latest().as_ref().and_then(WeakProgressBar::upgrade);
    match shown {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// In ASCII, which a serial console shows too.
fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    style.tick_chars(r"|/-\ ").progress_chars("=> ")
}

/// It spins until it is given a count, and leaves the screen when it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(what: &str) -> Self {
        let bar = ProgressBar::no_length().with_style(style(SPINNING)).with_finish(ProgressFinish::AndClear);
        let bar = bar.with_message(as_one_line(what));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
            *latest() = Some(bar.downgrade());
        }
        Self(bar)
    }

    /// For work on `total` items, each of which is followed by `advance`. A single item is not worth counting.
    pub fn over(what: &str, total: usize) -> Self {
        let bar = Self::new(what);
        if total > 1 {
            bar.count(0, total);
        }
        bar
    }

    pub fn is_shown(&self) -> bool {
        !self.0.is_hidden()
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn count(&self, done: usize, total: usize) {
        self.0.set_position(done as u64);
        if self.0.length() != Some(total as u64) {
            self.0.set_length(total as u64);
            self.0.set_style(style(COUNTING));
        }
    }

    /// Goes back to spinning, for work whose length is not known.
    pub fn stop_counting(&self) {
        self.0.set_style(style(SPINNING));
        self.0.unset_length();
    }

    /// Names the work on the bar, and nowhere else.
    pub fn label(&self, what: &str) {
        self.0.set_message(as_one_line(what));
    }

    /// Names the work on the bar, or in a line of its own where no bar is shown.
    pub fn step(&self, what: &str) {
        if self.is_shown() { self.label(what) } else { progress(what) }
    }
}

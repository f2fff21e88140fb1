//! The kernel's monotonic clock, which also stamps the camera's frames.

use std::time::Duration;

use embedded_hal::delay::DelayNs;
use pitchline_devices::Clock;
use rustix::time::{ClockId, clock_gettime};
use thread_priority::{
    RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy, set_thread_priority_and_policy,
    thread_native_id,
};

/// Waking takes about this long, so the rest of a wait is spun. Spinning all of it would have the kernel throttle a
/// real-time thread in the middle of a move.
const SPIN: Duration = Duration::from_micros(30);
/// Below the kernel's interrupt threads, so that USB goes on.
const PRIORITY: u8 = 40;

pub struct SystemClock;

impl DelayNs for SystemClock {
    fn delay_ns(&mut self, nanoseconds: u32) {
        let wait = Duration::from_nanos(nanoseconds.into());
        let end = self.now() + wait;
        if wait > SPIN {
            std::thread::sleep(wait - SPIN);
        }
        while self.now() < end {
            std::hint::spin_loop();
        }
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
    }

    fn take_priority(&self) -> bool {
        let policy = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
        PRIORITY.try_into().is_ok_and(|priority| {
            set_thread_priority_and_policy(thread_native_id(), ThreadPriority::Crossplatform(priority), policy).is_ok()
        })
    }
}

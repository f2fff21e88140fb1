//! What the pass, fail and busy lamps show.

use std::time::Duration;

use pitchline_results::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    Dark,
    Busy,
    WaitingForHost,
    Fault,
    Verdict(Verdict),
    /// So many lamps, counted from busy. Pass is never lit alone but for a verdict.
    Test(u8),
}

impl Signal {
    /// Pass, fail and busy.
    pub fn lit(self, now: Duration) -> [bool; 3] {
        let blinks = |period_ms: u128| now.as_millis() % period_ms < period_ms / 2;
        match self {
            Self::Dark => [false, false, false],
            Self::Busy => [false, false, true],
            Self::WaitingForHost => [false, false, blinks(1000)],
            Self::Fault => [false, blinks(400), false],
            Self::Test(count) => [count > 2, count > 1, count > 0],
            Self::Verdict(Verdict::Pass) => [true, false, false],
            Self::Verdict(Verdict::Fail) => [false, true, false],
            Self::Verdict(Verdict::Undecided) => [false, true, true],
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_signals_look_alike_and_only_a_pass_lights_its_lamp() {
        let verdicts = [Verdict::Pass, Verdict::Fail, Verdict::Undecided].map(Signal::Verdict);
        let signals = [&verdicts[..], &[Signal::Dark, Signal::Busy, Signal::WaitingForHost, Signal::Fault]].concat();
        let look = |signal: &Signal| (0..20).map(|tenth| signal.lit(Duration::from_millis(100 * tenth))).collect();
        let looks: Vec<BTreeSet<[bool; 3]>> = signals.iter().map(look).collect();
        assert_eq!(looks.iter().collect::<BTreeSet<_>>().len(), signals.len());
        assert!(looks[1..].iter().flatten().all(|lit| !lit[0]));
    }
}

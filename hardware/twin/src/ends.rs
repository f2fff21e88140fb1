//! How a thread starts and ends, as it was made and as it was damaged.

/// Lengths are millimetres. The default is a chamfer at the tip and a run-out into the shank, both whole.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ends {
    /// The tooth is cut away up to this distance from the tip: a Higbee start.
    pub blunt_start: f32,
    /// The width of a neck that follows the thread, in place of a run-out.
    pub undercut: f32,
    /// The first turns have lost the top of their teeth.
    pub stripped: FirstTurns,
    /// The first turns are whole, but thinner.
    pub undersize: FirstTurns,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FirstTurns {
    /// From the tip.
    pub length: f32,
    /// Of radius.
    pub loss: f32,
}

impl FirstTurns {
    /// The loss at a distance from the tip. It fades at 45 degrees.
    #[inline(always)]
    pub fn loss_at(self, from_tip: f32) -> f32 {
        (self.length - from_tip + self.loss).min(self.loss).max(0.0)
    }
}

impl Ends {
    /// Bounds on what the ends add to the radius's slope: across the teeth, and in any direction.
    pub fn steepest(&self) -> (f32, f32) {
        (f32::from(self.undersize.loss > 0.0), 1.5 * f32::from(self.blunt_start > 0.0))
    }
}

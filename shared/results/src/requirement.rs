//! What a pass needs: named checks, each over its zones of the part.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// The major, pitch and minor diameters.
    Sizes,
    /// The virtual pitch diameter.
    Ring,
    /// Whether each end of the thread is a chamfer, a run-out or the like.
    EndForm,
    /// Missing and raised metal.
    Shape,
    Cracks,
    Scratches,
    Corrosion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Zone {
    Crests,
    Flanks,
    Roots,
    /// The thread beyond its full form.
    Ends,
    /// All of a part that is not judged as a thread.
    Surface,
}

impl Check {
    pub const ALL: [Self; 7] =
        [Self::Sizes, Self::Ring, Self::EndForm, Self::Shape, Self::Cracks, Self::Scratches, Self::Corrosion];

    /// As recipes and JSON spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Sizes => "sizes",
            Self::Ring => "ring",
            Self::EndForm => "end_form",
            Self::Shape => "shape",
            Self::Cracks => "cracks",
            Self::Scratches => "scratches",
            Self::Corrosion => "corrosion",
        }
    }
}

impl Zone {
    pub const ALL: [Self; 5] = [Self::Crests, Self::Flanks, Self::Roots, Self::Ends, Self::Surface];
    pub const FULL_FORM: [Self; 3] = [Self::Crests, Self::Flanks, Self::Roots];
    pub const THREAD: [Self; 4] = [Self::Crests, Self::Flanks, Self::Roots, Self::Ends];

    /// As recipes and JSON spell it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Crests => "crests",
            Self::Flanks => "flanks",
            Self::Roots => "roots",
            Self::Ends => "ends",
            Self::Surface => "surface",
        }
    }
}

/// Ordered so that the status of a whole is the largest among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Held,
    Undecided,
    NotRun,
    Failed,
    Waived,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckOutcome {
    pub check: Check,
    /// Those that it had to cover.
    pub zones: Vec<Zone>,
    pub status: Status,
}

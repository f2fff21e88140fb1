//! Runs the network and the comparison on one photo and joins their regions.

use std::path::Path;

use anyhow::{Result, ensure};
use pitchline_imaging::intake::Photo;
use pitchline_locate::{ThreadInPicture, locate};
use pitchline_network::{Candidate, Network};
use pitchline_scan::region::{DefectKind, Region, Source};

use crate::compare::compare;
use crate::framing::{SAME_PLACE, in_tiles, in_whole_frame};
use crate::strip::{PIXELS_PER_PITCH, Strip};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub region: Region,
    /// The network's class, if it raised the region.
    pub class: Option<usize>,
}

#[derive(Clone)]
pub struct Detection {
    /// With no thread, only a model for whole frames has searched. No marks then says nothing about the part.
    pub thread: Option<ThreadInPicture>,
    pub marks: Vec<Mark>,
}

pub struct Detector {
    network: Network,
}

impl Detector {
    /// With the given ONNX file, or with the built-in model.
    pub fn load(model: Option<&Path>) -> Result<Self> {
        let network = model.map_or_else(Network::built_in, Network::open)?;
        ensure!(
            network.metadata.pixels_per_pitch.is_none_or(|scale| scale == PIXELS_PER_PITCH),
            "the model was trained at another scale than {PIXELS_PER_PITCH} pixels a pitch"
        );
        Ok(Self { network })
    }

    pub fn version(&self) -> String {
        format!("Pitchline {}, model {}", env!("CARGO_PKG_VERSION"), self.network.version)
    }

    pub fn class_name(&self, mark: &Mark) -> Option<&str> {
        Some(self.network.metadata.class_names.get(mark.class?)?)
    }

    pub fn needs_a_thread(&self) -> bool {
        self.network.metadata.pixels_per_pitch.is_some()
    }

    pub fn detect(&self, photo: &Photo) -> Result<Detection> {
        self.search(photo, locate(photo), Source::Both)
    }

    pub(crate) fn search(&self, photo: &Photo, thread: Option<ThreadInPicture>, by: Source) -> Result<Detection> {
        let strip = thread.map(|thread| Strip::cut(photo, &thread));
        // This comes first, since the network may still be getting ready.
        let compared: Vec<Region> = strip.iter().filter(|_| by != Source::Network).flat_map(compare).collect();
        let named = match &strip {
            _ if by == Source::Comparison => Vec::new(),
            _ if !self.needs_a_thread() => in_whole_frame(&self.network, photo)?,
            Some(strip) => {
                let in_photo =
                    |found: Candidate| Some(Candidate { bounds: strip.box_in_photo(&found.bounds)?, ..found });
                in_tiles(&self.network, strip)?.into_iter().filter_map(in_photo).collect()
            }
            None => Vec::new(),
        };
        let mark = |Candidate { bounds, class, confidence }| {
            let kind = DefectKind::named(&self.network.metadata.class_names[class]);
            Mark { region: Region { bounds, kind, confidence, source: Source::Network }, class: Some(class) }
        };
        let (mut marks, mut unnamed): (Vec<Mark>, _) = (named.into_iter().map(mark).collect(), Vec::new());
        for region in compared {
            let mut is_explained = false;
            for named in marks.iter_mut().filter(|named| named.region.bounds.overlap(&region.bounds) > SAME_PLACE) {
                named.region.source = Source::Both;
                is_explained |= named.region.bounds.area() > region.bounds.area() / 4.0;
            }
            unnamed.extend((!is_explained).then_some(Mark { region, class: None }));
        }
        marks.extend(unnamed);
        if let Some(strip) = strip.filter(|_| self.needs_a_thread()) {
            marks.retain(|mark| strip.is_on_part(&mark.region.bounds));
        }
        Ok(Detection { thread, marks })
    }
}

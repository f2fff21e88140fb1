//! A thread's section through its axis: a flat crest, straight flanks and a flat root, with rounded corners.

use pitchline_threads::ThreadForm;

/// Millimetres and radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dimensions {
    pub pitch: f64,
    pub major_radius: f64,
    /// Where tooth and groove are equally wide. On a wood screw the flanks would have to go on below the root for that.
    pub pitch_radius: f64,
    pub minor_radius: f64,
    /// Of the flank below the crest, and of the one above it.
    pub flank_angles: [f64; 2],
    /// 0 for sharp corners, 1 for corners so round that no flat is left.
    pub crest_rounding: f64,
    pub root_rounding: f64,
}

impl Dimensions {
    /// A standard form around a pitch radius.
    pub fn of_form(form: &ThreadForm, pitch: f64, pitch_radius: f64) -> Self {
        Self {
            pitch,
            major_radius: pitch_radius + form.crest_height * pitch,
            pitch_radius,
            minor_radius: pitch_radius - form.root_depth * pitch,
            flank_angles: form.flank_angles,
            crest_rounding: 0.2,
            root_rounding: if form.root_radius > 0.1 { 0.9 } else { 0.2 },
        }
    }
}

/// The arc that joins a flank to a flat.
#[derive(Clone, Copy, Debug)]
struct Corner {
    offset: f64,
    radius: f64,
    arc: f64,
}

/// Its offsets count away from the crest, on either side.
#[derive(Clone, Copy, Debug)]
struct Flank {
    sin: f64,
    cos: f64,
    /// Where it would meet the crest and the root, were its corners sharp, and where the root's middle lies.
    ends: [f64; 3],
    crest: Corner,
    root: Corner,
}

/// An `offset` is the axial distance from the middle of a crest, as far as the middle of the root on either side.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub dimensions: Dimensions,
    /// The crest's radius. Flanks that meet in an edge do so below the flat that the dimensions give.
    pub top: f64,
    flanks: [Flank; 2],
    /// The places on the tooth that the flanks' ends have.
    ends_on_tooth: [f64; 3],
}

impl Profile {
    pub fn new(dimensions: Dimensions) -> Self {
        let Dimensions { pitch, major_radius, pitch_radius, minor_radius, flank_angles, .. } = dimensions;
        let mean = |[lower, upper]: [f64; 2]| (lower + upper) / 2.0;
        let slope = mean(flank_angles.map(f64::tan));
        let top = major_radius.min(pitch_radius + pitch / 4.0 / slope);
        // How far an arc of radius one cuts back a corner.
        let cut = |angle: f64| (1.0 - angle.sin()) / angle.cos();
        let mean_cut = mean(flank_angles.map(cut));
        let half_crest = pitch / 4.0 - (top - pitch_radius) * slope;
        let half_root = pitch / 4.0 - (pitch_radius - minor_radius) * slope;
        let crest_arc = dimensions.crest_rounding * half_crest / mean_cut;
        let root_arc = dimensions.root_rounding * half_root.max(0.0) / mean_cut;
        let flank = |angle: f64| {
            let (sin, cos) = angle.sin_cos();
            let head = half_crest + crest_arc * (cut(angle) - mean_cut);
            let foot = head + (top - minor_radius) * sin / cos;
            Flank {
                sin,
                cos,
                ends: [head, foot, foot + half_root + root_arc * (cut(angle) - mean_cut)],
                crest: Corner { offset: head - crest_arc * cut(angle), radius: top - crest_arc, arc: crest_arc },
                root: Corner { offset: foot + root_arc * cut(angle), radius: minor_radius + root_arc, arc: root_arc },
            }
        };
        let on_sixty_degrees =
            |radius: f64| 0.25 - (radius - pitch_radius) / pitch / ThreadForm::SIXTY_DEGREES.flank_slope();
        let ends_on_tooth =
            [on_sixty_degrees(top).clamp(0.01, 0.2), on_sixty_degrees(minor_radius).clamp(0.38, 0.49), 0.5];
        Self { dimensions, top, flanks: flank_angles.map(flank), ends_on_tooth }
    }

    fn flank(&self, offset: f64) -> &Flank {
        &self.flanks[usize::from(offset > 0.0)]
    }

    /// The offset of the root above the crest. It is half a pitch unless the flanks differ.
    #[inline]
    pub fn root_offset(&self) -> f64 {
        self.flanks[1].ends[2]
    }

    /// Where an offset lies on the tooth, whatever its form: 0 on the crest's middle, about 0.25 half-way down a flank and
    /// 0.5 in the root, with the offset's sign. On a 60 degree thread that is the offset in pitches.
    #[inline]
    pub fn on_tooth(&self, offset: f64) -> f64 {
        between(offset.abs(), self.flank(offset).ends, self.ends_on_tooth).copysign(offset)
    }

    /// The inverse of `on_tooth`.
    pub fn offset_at(&self, on_tooth: f64) -> f64 {
        between(on_tooth.abs(), self.ends_on_tooth, self.flank(on_tooth).ends).copysign(on_tooth)
    }

    /// The distance from the surface, negative in the metal.
    #[inline]
    pub fn distance(&self, offset: f64, radius: f64) -> f64 {
        let &Flank { sin, cos, ends: [head, foot, _], crest, root } = self.flank(offset);
        let minor_radius = self.dimensions.minor_radius;
        let from_middle = offset.abs() - (head + foot) / 2.0;
        let above = radius - (self.top + minor_radius) / 2.0;
        let from_flank = from_middle * cos + above * sin;
        let down_flank = |x: f64, y: f64| x * sin - y * cos;
        if down_flank(from_middle, above) < 0.0 {
            let (x, y) = (offset.abs() - crest.offset, radius - crest.radius);
            if x > 0.0 && down_flank(x, y) < 0.0 {
                (x * x + y * y).sqrt() - crest.arc
            } else {
                from_flank.max(radius - self.top)
            }
        } else {
            let (x, y) = (offset.abs() - root.offset, radius - root.radius);
            if x < 0.0 && down_flank(x, y) > 0.0 {
                root.arc - (x * x + y * y).sqrt()
            } else {
                from_flank.min(radius - minor_radius)
            }
        }
    }

    /// The surface's radius.
    pub fn radius(&self, offset: f64) -> f64 {
        let &Flank { sin, cos, ends: [head, ..], crest, root } = self.flank(offset);
        let (past_crest, before_root) = (offset.abs() - crest.offset, root.offset - offset.abs());
        if past_crest < crest.arc * cos {
            crest.radius + (crest.arc.powi(2) - past_crest.max(0.0).powi(2)).sqrt()
        } else if before_root < root.arc * cos {
            root.radius - (root.arc.powi(2) - before_root.max(0.0).powi(2)).sqrt()
        } else {
            self.top - (offset.abs() - head) * cos / sin
        }
    }

    /// The offsets of the two flanks at a radius, were the corners sharp.
    pub fn flanks_at(&self, radius: f64) -> [f64; 2] {
        let [lower, upper] = self.flanks.map(|flank| flank.ends[0] + (self.top - radius) * flank.sin / flank.cos);
        [-lower, upper]
    }

    /// Half the tooth's width at a radius, were its corners sharp.
    pub fn half_width(&self, radius: f64) -> f64 {
        let [lower, upper] = self.flanks_at(radius);
        ((upper - lower) / 2.0).clamp(0.0, self.dimensions.pitch / 2.0)
    }

    /// The radius of the arcs that join the flanks to the root.
    pub fn root_radius(&self) -> f64 {
        self.flanks[0].root.arc
    }

    /// How much the pitch radius changes when the flank on the side of an offset moves by one along its normal.
    pub fn lever_of(&self, offset: f64) -> f64 {
        let slopes: f64 = self.flanks.iter().map(|flank| flank.sin / flank.cos).sum();
        (self.flank(offset).cos * slopes).recip()
    }

    /// The same when both flanks move.
    pub fn flank_lever(&self) -> f64 {
        self.lever_of(-1.0) + self.lever_of(1.0)
    }

    pub fn depth(&self) -> f64 {
        self.dimensions.major_radius - self.dimensions.minor_radius
    }

    /// The same tooth, further from the axis.
    pub fn raised(&self, by: f64) -> Self {
        let size = self.dimensions;
        let [major_radius, pitch_radius, minor_radius] =
            [size.major_radius, size.pitch_radius, size.minor_radius].map(|radius| radius + by);
        Self::new(Dimensions { major_radius, pitch_radius, minor_radius, ..size })
    }
}

/// The broken line from the origin through three nodes.
#[inline]
fn between(at: f64, [a, b, c]: [f64; 3], [first, second, third]: [f64; 3]) -> f64 {
    let ([from, to], [before, after]) = if at < a {
        ([0.0, a], [0.0, first])
    } else if at < b {
        ([a, b], [first, second])
    } else {
        ([b, c], [second, third])
    };
    before + (after - before) * ((at - from) / (to - from).max(1e-12)).min(1.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    const BUTTRESS: ThreadForm = ThreadForm { flank_angles: [0.12, 0.78], ..ThreadForm::SIXTY_DEGREES };

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn the_distance_is_zero_on_the_surface_and_signed_off_it(
            form in select(vec![ThreadForm::SIXTY_DEGREES, ThreadForm::TRAPEZOIDAL, BUTTRESS]),
            flank_errors in [-0.04..0.04, -0.04..0.04],
            crest_rounding in 0.0..0.7,
            root_rounding in 0.0..1.0,
            on_tooth in -0.5..0.5,
        ) {
            let profile = Profile::new(Dimensions {
                flank_angles: [0, 1].map(|flank| form.flank_angles[flank] + flank_errors[flank]),
                crest_rounding,
                root_rounding,
                ..Dimensions::of_form(&form, 2.0, 7.0)
            });
            let offset = profile.offset_at(on_tooth);
            let radius = profile.radius(offset);
            prop_assert!((profile.on_tooth(offset) - on_tooth).abs() < 1e-9);
            prop_assert!(profile.distance(offset, radius).abs() < 1e-9);
            prop_assert!((0.0005..0.0101).contains(&profile.distance(offset, radius + 0.01)));
            prop_assert!((-0.0101..-0.0005).contains(&profile.distance(offset, radius - 0.01)));
            prop_assert!((profile.half_width(7.0) - 0.5).abs() < 1e-9);
            prop_assert!((profile.offset_at(0.5) - profile.offset_at(-0.5) - 2.0).abs() < 1e-9);
        }
    }
}

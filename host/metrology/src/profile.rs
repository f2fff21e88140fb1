//! A thread's section through its axis: a flat crest, straight flanks and a flat root, with rounded corners.

use pitchline_threads::ThreadForm;

/// Millimetres and radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dimensions {
    pub pitch: f64,
    pub major_radius: f64,
    /// Where tooth and groove are equally wide.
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
            flank_angles: [form.flank_angle; 2],
            crest_rounding: 0.2,
            root_rounding: 0.9,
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

#[derive(Clone, Copy, Debug)]
struct Flank {
    sin: f64,
    cos: f64,
    crest: Corner,
    root: Corner,
}

/// An `offset` is the axial distance from the middle of a crest, within half a pitch.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub dimensions: Dimensions,
    /// The crest's radius. Flanks that meet in an edge do so below the flat that the dimensions give.
    pub top: f64,
    flanks: [Flank; 2],
}

impl Profile {
    pub fn new(dimensions: Dimensions) -> Self {
        let Dimensions { pitch, major_radius, pitch_radius, minor_radius, .. } = dimensions;
        let flank = |angle: f64| {
            let (sin, cos) = angle.sin_cos();
            // `side` is -1 at the crest, where the arc's centre is in the metal, and +1 at the root.
            let corner = |flat: f64, rounding: f64, side: f64| {
                let half_width = (pitch / 4.0 - (flat - pitch_radius).abs() * sin / cos).max(0.0);
                let arc = rounding * half_width * cos / (1.0 - sin);
                let radius = flat + side * arc;
                Corner { offset: pitch / 4.0 + (side * arc - (radius - pitch_radius) * sin) / cos, radius, arc }
            };
            let crest = corner(major_radius, dimensions.crest_rounding, -1.0);
            Flank { sin, cos, crest, root: corner(minor_radius, dimensions.root_rounding, 1.0) }
        };
        let flanks = dimensions.flank_angles.map(flank);
        let edge = flanks.iter().map(|flank| pitch_radius + pitch / 4.0 * flank.cos / flank.sin).fold(0.0, f64::max);
        Self { dimensions, top: major_radius.min(edge), flanks }
    }

    fn flank(&self, offset: f64) -> &Flank {
        &self.flanks[usize::from(offset > 0.0)]
    }

    /// The distance from the surface, negative in the metal.
    #[inline]
    pub fn distance(&self, offset: f64, radius: f64) -> f64 {
        let (size, &Flank { sin, cos, crest, root }) = (&self.dimensions, self.flank(offset));
        let (from_middle, above) = (offset.abs() - size.pitch / 4.0, radius - size.pitch_radius);
        let from_flank = from_middle * cos + above * sin;
        let down_flank = |x: f64, y: f64| x * sin - y * cos;
        if down_flank(from_middle, above) < 0.0 {
            let (x, y) = (offset.abs() - crest.offset, radius - crest.radius);
            if x > 0.0 && down_flank(x, y) < 0.0 {
                (x * x + y * y).sqrt() - crest.arc
            } else {
                from_flank.max(radius - size.major_radius)
            }
        } else {
            let (x, y) = (offset.abs() - root.offset, radius - root.radius);
            if x < 0.0 && down_flank(x, y) > 0.0 {
                root.arc - (x * x + y * y).sqrt()
            } else {
                from_flank.min(radius - size.minor_radius)
            }
        }
    }

    /// The surface's radius.
    pub fn radius(&self, offset: f64) -> f64 {
        let (size, &Flank { sin, cos, crest, root }) = (&self.dimensions, self.flank(offset));
        let (past_crest, before_root) = (offset.abs() - crest.offset, root.offset - offset.abs());
        if past_crest < crest.arc * cos {
            crest.radius + (crest.arc.powi(2) - past_crest.max(0.0).powi(2)).sqrt()
        } else if before_root < root.arc * cos {
            root.radius - (root.arc.powi(2) - before_root.max(0.0).powi(2)).sqrt()
        } else {
            size.pitch_radius + (size.pitch / 4.0 - offset.abs()) * cos / sin
        }
    }

    /// Half the tooth's width at a radius, were its corners sharp.
    pub fn half_width(&self, radius: f64) -> f64 {
        let size = &self.dimensions;
        let slope = self.flanks.iter().map(|flank| flank.sin / flank.cos).sum::<f64>() / 2.0;
        (size.pitch / 4.0 - (radius - size.pitch_radius) * slope).clamp(0.0, size.pitch / 2.0)
    }

    /// The radius of the arcs that join the flanks to the root.
    pub fn root_radius(&self) -> f64 {
        (self.flanks[0].root.arc + self.flanks[1].root.arc) / 2.0
    }

    /// How much a radius changes when a flank moves by one along its normal.
    pub fn flank_lever(&self) -> f64 {
        2.0 / (self.flanks[0].sin + self.flanks[1].sin)
    }

    pub fn depth(&self) -> f64 {
        self.dimensions.major_radius - self.dimensions.minor_radius
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_distance_is_zero_on_the_surface_and_signed_off_it() {
        let mut random = StdRng::seed_from_u64(5);
        for _ in 0..2000 {
            let profile = Profile::new(Dimensions {
                flank_angles: [random.random_range(0.45..0.58), random.random_range(0.45..0.58)],
                crest_rounding: random.random_range(0.0..1.0),
                root_rounding: random.random_range(0.0..1.0),
                ..Dimensions::of_form(&ThreadForm::SIXTY_DEGREES, 2.0, 7.0)
            });
            let offset = random.random_range(-1.0..1.0);
            let radius = profile.radius(offset);
            assert!(profile.distance(offset, radius).abs() < 1e-9);
            assert!((0.003..0.0101).contains(&profile.distance(offset, radius + 0.01)));
            assert!((-0.0101..-0.003).contains(&profile.distance(offset, radius - 0.01)));
        }
    }
}

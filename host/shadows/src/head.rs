//! The lengths of a whole part, and its head. What a fixture hides or the picture cuts off is not given.

use std::collections::BTreeMap;

use pitchline_metrology::body::{Stretch, true_radius};
use pitchline_metrology::ends::{self, End};
use pitchline_metrology::gauge::Measured;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, quantile};

use crate::Shadow;

/// In radii of the thread: a slice's thickness, and the least and the most that a head reaches from the axis.
const SLICE: f64 = 0.06;
const NARROWEST_HEAD: f64 = 1.2;
const WIDEST_HEAD: f64 = 3.2;
/// A face under the head that is less flat than this, in those radii, is a countersunk head's.
const FLAT: f64 = 0.04;

#[derive(Default)]
pub struct Whole {
    pub overall_length: Option<Stretch>,
    pub length_under_head: Option<Stretch>,
    pub head_height: Option<Stretch>,
    /// As the part lies: a hexagon is wider across its corners.
    pub head_width: Option<Stretch>,
}

/// A point of the outline. `along` counts from the tip's end of the part towards its other one.
#[derive(Clone, Copy)]
struct OutlinePoint {
    along: f64,
    radius: f64,
    side: usize,
}

pub fn measure(shadow: &Shadow, ends: &[End; 2]) -> Whole {
    let Shadow { fit, error, .. } = shadow;
    let radius = fit.helicoid.major_radius();
    let inward = -ends::tip(fit, ends).map_or(-1.0, |tip| tip.outward);
    let point = |own: HelicalCoordinates| OutlinePoint {
        along: inward * own.height,
        radius: true_radius(fit, &own),
        side: usize::from(own.angle.cos() > 0.0),
    };
    let points: Vec<OutlinePoint> = shadow.abreast().map(point).collect();
    let middle = inward * fit.span.middle();
    let [tip, top] = [-1.0, 1.0].map(|outward| face(&points, middle, outward, radius));
    // A tilted face shows as an ellipse.
    let length = |from: f64, to: f64, reach: f64| {
        let uncertainty = (2.0 * error.surface).hypot(2.0 * fit.noise).hypot(shadow.tilt() * (radius + reach));
        Stretch::between(inward * from, inward * to, uncertainty, *error)
    };
    let head = top.and_then(|top| Head::under(&points, top, radius));
    let reach = head.as_ref().map_or(radius, |head| head.width / 2.0);
    let underside = head.as_ref().and_then(|head| head.underside);
    let width = |head: &Head| Stretch {
        size: Measured {
            value: head.width,
            uncertainty: (2.0 * error.surface.hypot(fit.noise)).hypot(error.scale * head.width),
        },
        heights: Interval::at(inward * head.widest_at),
    };
    Whole {
        overall_length: tip.zip(top).map(|(tip, top)| length(tip, top, reach)),
        length_under_head: tip.zip(underside).map(|(tip, underside)| length(tip, underside, reach)),
        head_height: underside.zip(top).map(|(underside, top)| length(underside, top, 2.0 * reach - radius)),
        head_width: head.as_ref().map(width),
    }
}

/// Where the part ends, from its middle outwards. The axis may leave it through a slot, and the face lies beside that.
fn face(points: &[OutlinePoint], middle: f64, outward: f64, radius: f64) -> Option<f64> {
    let beyond = |point: &OutlinePoint| outward * (point.along - middle);
    let on_axis = points
        .iter()
        .filter(|point| point.radius < 0.2 * radius)
        .map(beyond)
        .filter(|distance| *distance > 0.0)
        .reduce(f64::min)?;
    let is_on_face =
        |point: &&OutlinePoint| point.radius < 0.6 * radius && (0.0..radius).contains(&(beyond(point) - on_axis));
    Some(middle + outward * quantile(&mut points.iter().filter(is_on_face).map(beyond).collect::<Vec<_>>(), 0.75))
}

struct Head {
    width: f64,
    widest_at: f64,
    /// `None` unless it is a flat face that stands free.
    underside: Option<f64>,
}

impl Head {
    fn under(points: &[OutlinePoint], top: f64, radius: f64) -> Option<Self> {
        let thickness = SLICE * radius;
        let mut nearest = BTreeMap::<u32, [f64; 2]>::new();
        for point in points.iter().filter(|point| point.along < top - thickness) {
            let sides = nearest.entry(((top - point.along) / thickness) as u32).or_insert([f64::MAX; 2]);
            sides[point.side] = sides[point.side].min(point.radius);
        }
        let is_wide = |sides: &[f64; 2]| sides.iter().all(|side| *side > NARROWEST_HEAD * radius);
        // A dome or a slot comes first.
        let below_top = nearest.iter().skip_while(|(slice, sides)| !is_wide(sides) && f64::from(**slice) * SLICE < 1.5);
        let wide: Vec<(&u32, &[f64; 2])> = below_top.take_while(|(_, sides)| is_wide(sides)).collect();
        let is_own = |(_, sides): &&(&u32, &[f64; 2])| sides.iter().all(|side| *side < WIDEST_HEAD * radius);
        let own: Vec<(u32, f64)> =
            wide.iter().take_while(is_own).map(|(slice, [left, right])| (**slice, left + right)).collect();
        let is_free = own.len() == wide.len() && own.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1);
        // A fixture that touches the head cannot be told from a flange.
        let last = own.last().filter(|_| is_free && own.len() >= 3)?.0;
        let width = quantile(&mut own.iter().map(|(_, width)| *width).collect::<Vec<_>>(), 0.9);
        let widest = own.iter().find(|(_, own)| *own == width)?.0;

        let near_last = Interval::at(top - f64::from(last + 1) * thickness).grown(0.5 * radius);
        let is_on_underside = |point: &&OutlinePoint| {
            near_last.contains(point.along) && (1.15 * radius..0.45 * width).contains(&point.radius)
        };
        let [left, right] = [0, 1].map(|side| {
            Spread::of(
                points.iter().filter(is_on_underside).filter(|point| point.side == side).map(|point| point.along),
            )
        });
        let is_flat = left.sigma < FLAT * radius && right.sigma < FLAT * radius;
        Some(Self {
            width,
            widest_at: top - (f64::from(widest) + 0.5) * thickness,
            underside: is_flat.then_some((left.centre + right.centre) / 2.0),
        })
    }
}

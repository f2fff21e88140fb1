//! Rebuilds one site as Gaussian splats and takes a clean cloud from them.

use nalgebra::Vector3;
use pitchline_clouds::Point;
use pitchline_metrology::dcsor::dc_sor;
use pitchline_metrology::fit::Fit;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_numerics::stats::{median, noise};
use pitchline_splats::optimise::{Rates, Schedule, optimise};
use pitchline_splats::raster::{DrawOrder, Rasteriser};
use pitchline_splats::target::Target;
use pitchline_splats::{Batch, Splat};

use super::closeup::{CloseUp, Purpose, Site, close_ups, facing};
use super::line::Mark;
use super::sweep::{Losses, sweep};
use super::unrolled::Unrolled;
use super::viewer::Viewer;
use super::{Rebuilt, rim};

pub struct Stretch {
    pub site: Site,
    pub model: Rebuilt,
    /// The share of the views' detail that the splats explain.
    pub explained: f64,
    /// Of all its teeth, with each angle counted along the crest through all its turns.
    pub rims: Vec<rim::Node>,
}

/// Puts the pieces of a long site together again, so that a notch across their border is measured whole.
pub fn joined(pieces: impl IntoIterator<Item = Stretch>) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for piece in pieces {
        let goes_on = |last: &&mut Stretch| {
            last.site.levels == piece.site.levels && last.site.angles.max == piece.site.angles.min
        };
        let Some(Stretch { site, model, explained, rims }) = stretches.last_mut().filter(goes_on) else {
            stretches.push(piece);
            continue;
        };
        site.angles.max = piece.site.angles.max;
        *explained += (piece.explained - *explained) * piece.site.angles.width() / site.angles.width();
        model.fit.noise = model.fit.noise.max(piece.model.fit.noise);
        rims.extend(piece.rims);
        model.seeds.extend(piece.model.seeds);
        model.splats.extend(piece.model.splats);
        model.cloud.extend(piece.model.cloud);
    }
    stretches
}

/// Splats are split where the surface looks like `mark`. `None` when too few views see the site.
pub fn rebuild(map: &Unrolled, viewers: &[Viewer], site: &Site, mark: Option<&Mark>) -> Option<Stretch> {
    let fit = &map.grid.fit;
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let close_ups = close_ups(helicoid, viewers, site)?;
    let pixel = median(close_ups.iter().map(|each| each.view.pixel_size_at(&site.centre(helicoid))));
    let whole_teeth = (site.levels.min / pitch + 0.49).ceil() as i64..=(site.levels.max / pitch - 0.49).floor() as i64;
    let swept: Vec<Losses> = whole_teeth
        .filter(|_| site.purpose == Purpose::Depth)
        .map(|turn| sweep(map, site, turn as f64 * pitch, &close_ups, pixel))
        .filter(|tooth| tooth.deepest() > 0.0)
        .collect();
    let facing = facing(helicoid, viewers, site);
    let (mut teeth, mut rims) = (Vec::new(), Vec::new());
    for tooth in &swept {
        let nodes = rim::trace(helicoid, &facing, tooth, pixel);
        teeth.push(rim::surface(tooth, &nodes, pixel));
        let turns = tooth.crest_level / helicoid.rise();
        rims.extend(nodes.into_iter().map(|node| rim::Node { angle: node.angle + turns, ..node }));
    }
    // The seeds' spacing in pixels, the pictures drawn, the first step in pixels, and the share split at a time. The
    // rim has placed a notch's splats, and longer steps only scatter them. A mark shows as density only if it starts too coarse.
    let (spacing, pictures, step_px, densify_share) =
        if site.purpose == Purpose::Depth { (2.0, 40, 0.002, 0.0) } else { (4.0, 120, 0.03, 0.055) };
    let on_surface = |teeth: &[Losses]| surface_points(fit, site, teeth, spacing * pixel);
    let seeds = on_surface(&swept).into_iter().map(|(point, _)| point).collect();
    let splat = |(point, normal)| Splat::flat(point, normal, spacing * pixel, mean_colour(&point, &normal, &close_ups));
    let mut splats: Vec<Splat> = on_surface(&teeth).into_iter().map(splat).collect();

    let order = DrawOrder::Downhill(site.outward(helicoid).cast());
    let seeded = Batch::pack(&splats);
    let target = |each: &CloseUp| {
        // Only pixels well inside the seeds' outline count: the thread beyond it has no splats.
        let [.., light] = Rasteriser::new(order).render(&seeded, &Target::new(&each.view, &each.bands, &each.covered));
        Target::new(
            &each.view,
            &each.bands,
            &light.blurred(1.5, 1.5).zip(&each.covered, |light, covered| f32::from(light < 0.3) * covered),
        )
    };
    let targets: Vec<Target> = close_ups.iter().map(target).collect();
    // What the light on sound thread does not explain, so that the splats crowd on a mark and not on a crest's highlight.
    let claim = |splat: &Splat| {
        let [_, at, _] = map.grid.positions_of(&splat.centre());
        mark.map_or(1.0, |mark| mark.likeness_at(at.into()).powi(4))
    };
    let rounds = pictures / targets.len();
    let schedule = Schedule {
        rounds,
        pixel_mm: pixel as f32,
        step_px,
        rates: Rates::GENTLE,
        densify_every: (rounds / 16).max(1),
        densify_share,
        claim: &claim,
        order,
    };
    let unexplained = optimise(&mut splats, &targets, &schedule, |_| {}).last_loss;
    let all_detail = targets.iter().map(|target| {
        Rasteriser::new(order).differentiate(&[], target, &mut Vec::new()) / f64::from(target.total_weight)
    });
    let explained = 1.0 - unexplained / (all_detail.sum::<f64>() / targets.len() as f64);

    // Splats that crowd on a mark share its opacity, so there the faint ones count too.
    let centres: Vec<Point> =
        splats.iter().filter(|splat| splat.is_solid() || site.purpose == Purpose::Density).map(Splat::centre).collect();
    let distances = centres.iter().map(|centre| helicoid.locate(centre).distance);
    let fit = Fit { noise: noise(distances.filter(|distance| distance.abs() < 2.0 * pixel)).max(0.3 * pixel), ..*fit };
    paint(&mut splats, viewers, helicoid.locate(&site.centre(helicoid)));
    Some(Stretch {
        site: *site,
        model: Rebuilt { fit, spacing: spacing * pixel, seeds, splats, cloud: dc_sor(&centres, &fit) },
        explained,
        rims,
    })
}

/// Points with their normals, evenly spread over the thread less the teeth's losses.
fn surface_points(fit: &Fit, site: &Site, teeth: &[Losses], spacing: f64) -> Vec<(Point, Vector3<f64>)> {
    let helicoid = &fit.helicoid;
    let surface = |angle: f64, level: f64| {
        let tooth = teeth.iter().find(|tooth| (level - tooth.crest_level).abs() <= helicoid.pitch() / 2.0);
        let floor = helicoid.major_radius() - tooth.map_or(0.0, |tooth| tooth.at(angle));
        helicoid.point(angle, level, helicoid.profile.radius(helicoid.offset(level)).min(floor))
    };
    let (nudge, turn) = (0.25 * spacing, 0.25 * spacing / helicoid.major_radius());
    let (mut points, mut angle, mut dither) = (Vec::new(), site.angles.min, 0.0f64);
    while angle < site.angles.max {
        // A wall needs closer columns than the crest does. The flanks beside it take only their share of those.
        let slopes = teeth.iter().map(|tooth| (tooth.at(angle + 3.0 * turn) - tooth.at(angle - turn)).abs() / spacing);
        let crowding = slopes.fold(0.0, f64::max).hypot(1.0).min(8.0);
        let mut level = site.levels.min + spacing * dither;
        while level < site.levels.max {
            let point = surface(angle, level);
            let along = (surface(angle + turn, level) - surface(angle - turn, level)) / (2.0 * nudge);
            let across = (surface(angle, level + nudge) - surface(angle, level - nudge)) / (2.0 * nudge);
            level += spacing / across.norm().clamp(1.0, 2.0);
            dither = (dither + 0.618_034).fract();
            if dither < along.norm().max(1.0) / crowding && fit.span.contains(helicoid.locate(&point).height) {
                points.push((point, along.cross(&across)));
            }
        }
        angle += 4.0 * turn / crowding;
    }
    points
}

fn mean_colour(point: &Point, normal: &Vector3<f64>, close_ups: &[CloseUp]) -> [f32; 3] {
    let (mut sum, mut total) = (Vector3::zeros(), 1e-6);
    for each in close_ups {
        let Some(at) = each.view.project(point) else { continue };
        let weight = (each.view.forward().dot(normal) / normal.norm()).min(0.0).powi(2) as f32;
        sum += Vector3::from(each.bands.each_ref().map(|band| band.sample(at.x as f32, at.y as f32))) * weight;
        total += weight;
    }
    (sum / total).into()
}

/// Replaces the bands of detail with the colours of the most head-on photo, for viewing.
fn paint(splats: &mut [Splat], viewers: &[Viewer], middle: HelicalCoordinates) {
    let Some(frame) = super::head_on(viewers, middle.angle, middle.height).map(|viewer| viewer.frame) else {
        return;
    };
    for splat in splats {
        splat.colour =
            frame.view.project(&splat.centre()).map_or([0.5; 3], |at| frame.photo.sample(at.x as f32, at.y as f32));
    }
}

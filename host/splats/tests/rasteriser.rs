//! The rasteriser against first principles and finite differences, and the optimiser on a known scene.

use fearless_simd::Level;
use nalgebra::{Point3, Vector3};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_optics::camera::{Calibration, Intrinsics, View};
use pitchline_splats::optimise::{Rates, Schedule, optimise};
use pitchline_splats::raster::{DrawOrder, Rasteriser};
use pitchline_splats::target::Target;
use pitchline_splats::{Batch, Splat};
use rand::prelude::*;

/// A pixel is 0.1 mm at the origin. The size is no multiple of a tile, and the camera is near, for strong perspective.
fn view(angle: f64) -> View {
    Calibration::square_on(Intrinsics::pinhole(70, 45, 100.0), Millimetres(10.0)).view(Radians(angle), Millimetres(0.0))
}

fn target(view: &View, colour: impl Fn(usize, usize, usize) -> f32) -> Target {
    let channels = [0, 1, 2].map(|channel| FloatImage::from_fn(70, 45, |x, y| colour(channel, x, y)));
    Target::new(view, &channels, &FloatImage::filled(70, 45, 1.0))
}

fn random_splat(random: &mut StdRng) -> Splat {
    let mut between = |low: f32, high: f32| random.random_range(low..high);
    Splat {
        position: [between(-1.5, 1.5), between(-2.5, 2.5), between(-1.5, 1.5)],
        log_scale: [(); 3].map(|()| between(-2.2, -0.4)),
        rotation: [(); 4].map(|()| between(-1.0, 1.0)),
        colour: [(); 3].map(|()| between(0.0, 1.0)),
        opacity_logit: between(-1.0, 1.5),
    }
}

#[test]
fn a_round_splat_draws_a_gaussian() {
    let splat =
        Splat { log_scale: [0.5f32.ln(); 3], rotation: [0.0, 0.0, 0.0, 1.0], colour: [1.0; 3], ..Splat::default() };
    let [red, ..] =
        Rasteriser::new(DrawOrder::ByDepth).render(&Batch::pack(&[splat]), &target(&view(0.0), |_, _, _| 0.0));
    for (x, y) in (0..70).flat_map(|x| (0..45).map(move |y| (x, y))) {
        let squared = (x as f32 - 34.5).powi(2) + (y as f32 - 22.0).powi(2);
        assert!((red[(x, y)] - 0.5 * (-squared / 50.0).exp()).abs() < 0.012);
    }
}

#[test]
fn every_gradient_matches_finite_differences() {
    let mut random = StdRng::seed_from_u64(6);
    let mut rasteriser = Rasteriser::new(DrawOrder::ByDepth);
    for _ in 0..8 {
        let splats: Vec<Splat> = (0..5).map(|_| random_splat(&mut random)).collect();
        // A target that is black where the splats are not keeps the loss small, and so its rounding.
        let others: Vec<Splat> = splats
            .iter()
            .map(|splat| Splat { position: splat.position.map(|at| at + 0.15), ..random_splat(&mut random) })
            .collect();
        let wanted = rasteriser.render(&Batch::pack(&others), &target(&view(0.4), |_, _, _| 0.0));
        let target = target(&view(0.4), |channel, x, y| wanted[channel][(x, y)]);
        let mut gradients = Vec::new();
        rasteriser.differentiate(&Batch::pack(&splats), &target, &mut gradients);
        for (index, gradient) in Batch::unpack(&gradients, splats.len()).iter().enumerate() {
            for (parameter, &analytic) in gradient.values().iter().enumerate() {
                let mut loss_at = |step: f32| {
                    let mut moved = splats.clone();
                    moved[index].values_mut()[parameter] += step;
                    rasteriser.differentiate(&Batch::pack(&moved), &target, &mut Vec::new())
                };
                let numeric = ((loss_at(0.002) - loss_at(-0.002)) / 0.004) as f32;
                // The loss is a sum of thousands of f32, whose rounding is what the constant allows for.
                assert!(
                    (analytic - numeric).abs() < 0.02 * numeric.abs() + 0.05,
                    "parameter {parameter}: {analytic} against {numeric}"
                );
            }
        }
    }
}

#[test]
fn wild_splats_do_not_poison_the_others() {
    let mut random = StdRng::seed_from_u64(7);
    let target = target(&view(0.0), |_, _, _| 0.5);
    for wild in [f32::NAN, f32::INFINITY, -1e30, 1e30, 40.0, 0.0] {
        for parameter in (0..10).chain([13]) {
            let mut splats = [random_splat(&mut random), random_splat(&mut random)];
            splats[0].values_mut()[parameter] = wild;
            let mut gradients = Vec::new();
            let loss =
                Rasteriser::new(DrawOrder::ByDepth).differentiate(&Batch::pack(&splats), &target, &mut gradients);
            assert!(
                loss.is_finite() && Batch::unpack(&gradients, 2)[1].values().iter().all(|value| value.is_finite()),
                "{wild} in {parameter}"
            );
        }
    }
}

#[test]
fn a_sheet_seeded_at_the_wrong_depth_moves_to_the_right_one() {
    let sheet = |depth: f64| -> Vec<Splat> {
        let cells = (-14..=14).flat_map(|y| (-9..=9).map(move |z| (f64::from(y) * 0.2, f64::from(z) * 0.2)));
        let colour = |y: f64, z: f64| {
            [(5.0 * y + z).sin(), (3.0 * y - 4.0 * z).cos(), (7.0 * y).sin()].map(|level| 0.5 + 0.4 * level as f32)
        };
        cells.map(|(y, z)| Splat::flat(Point3::new(depth, y, z), Vector3::x(), 0.2, colour(y, z))).collect()
    };
    let order = DrawOrder::Downhill(Vector3::x());
    let photograph = |angle: f64| {
        let drawn = Rasteriser::new(order).render(&Batch::pack(&sheet(0.0)), &target(&view(angle), |_, _, _| 0.0));
        target(&view(angle), |channel, x, y| drawn[channel][(x, y)])
    };
    let targets = [-0.7, -0.35, 0.0, 0.35, 0.7].map(photograph);
    let mut splats = sheet(0.15);
    let seeded = splats.len();
    let schedule = Schedule {
        rounds: 60,
        pixel_mm: 0.1,
        step_px: 0.1,
        rates: Rates::GENTLE,
        densify_every: 20,
        densify_share: 0.1,
        claim: &|_| 1.0,
        order,
    };
    let outcome = optimise(&mut splats, &targets, &schedule, |_| {});
    let depth = pitchline_numerics::stats::median(splats.iter().map(|splat| splat.centre().x));
    assert!(depth.abs() < 0.02, "{depth}");
    assert!(outcome.last_loss < 0.3 * outcome.first_loss && splats.len() > seeded);
}

#[test]
fn every_instruction_set_of_this_processor_gives_the_same_gradients() {
    let (mut random, best) = (StdRng::seed_from_u64(8), Level::new());
    let splats = Batch::pack(&(0..40).map(|_| random_splat(&mut random)).collect::<Vec<_>>());
    let gradients_with = |level: Level| {
        let (mut rasteriser, mut gradients) = (Rasteriser::new(DrawOrder::ByDepth).with_level(level), Vec::new());
        rasteriser.differentiate(&splats, &target(&view(0.2), |_, x, _| x as f32 / 70.0), &mut gradients);
        Batch::unpack(&gradients, 40).iter().flat_map(|gradient| *gradient.values()).collect::<Vec<f32>>()
    };
    let mut levels = vec![Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend([best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].into_iter().flatten());
    for level in levels {
        for (own, usual) in gradients_with(level).into_iter().zip(gradients_with(best)) {
            assert!((own - usual).abs() < 1e-3 * usual.abs() + 1e-3, "{level:?}: {own} against {usual}");
        }
    }
}

//! Step timing for a move that speeds up and slows down at a constant rate.

use crate::config::Pace;

/// From one step to the next, the speed changes by no more than this many steps a second. At a high acceleration, the
/// first steps of a plain ramp would ask for more than a motor at rest can follow.
const MOST_JUMP: f64 = 350.0;

/// The wait after each of `steps` steps, in nanoseconds.
pub fn intervals(steps: u64, pace: Pace) -> impl Iterator<Item = u32> {
    (0..steps).map(move |step| {
        let from_rest = step.min(steps - 1 - step) as f64;
        // v^2 = 2 a s, from whichever end of the move is nearer.
        let on_ramp = (2.0 * pace.acceleration * (from_rest + 0.5)).sqrt();
        let without_jump = MOST_JUMP * (from_rest + 1.0);
        let speed = on_ramp.min(without_jump).min(pace.top_speed);
        (1e9 / speed).ceil() as u32
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn no_move_exceeds_its_speed_or_acceleration() {
        let mut random = StdRng::seed_from_u64(3);
        for _ in 0..200 {
            let pace =
                Pace { top_speed: random.random_range(200.0..9000.0), acceleration: random.random_range(1e3..6e5) };
            let steps = random.random_range(0..3000);
            let speeds: Vec<f64> = intervals(steps, pace).map(|wait| 1e9 / f64::from(wait)).collect();
            assert_eq!(speeds.len() as u64, steps);
            assert!(speeds.iter().all(|&speed| speed <= pace.top_speed));
            let with_rest = [&[0.0], &speeds[..], &[0.0]].concat();
            assert!(with_rest.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= MOST_JUMP + 1.0));
            assert!(
                with_rest
                    .windows(2)
                    .all(|pair| (pair[1].powi(2) - pair[0].powi(2)).abs() / 2.0 <= 1.05 * pace.acceleration + 500.0)
            );
        }
    }

    #[test]
    fn a_long_move_takes_the_trapezoids_time() {
        let seconds: f64 =
            intervals(10_000, Pace { top_speed: 2000.0, acceleration: 4000.0 }).map(|wait| f64::from(wait) / 1e9).sum();
        assert!((seconds - 5.5).abs() < 0.03);
    }
}

//! Step timing for a move that speeds up and slows down at a constant rate.

use crate::config::Pace;

/// From one step to the next, the speed changes by no more than this many steps a second. At a high acceleration, the
/// first steps of a plain ramp would ask for more than a motor at rest can follow.
const MOST_JUMP: f64 = 350.0;

/// The wait after each of `steps` steps, in nanoseconds.
pub fn intervals(steps: u64, pace: Pace) -> impl Iterator<Item = u32> {
    // For this many steps, the greatest jump is less than the acceleration would give.
    let jumping_steps = pace.acceleration / (MOST_JUMP * MOST_JUMP);
    let lag = jumping_steps.max(1.0) / 2.0;
    (0..steps).map(move |step| {
        let from_rest = (step + 1).min(steps - step) as f64;
        // v^2 = 2 a s, from whichever end of the move is nearer.
        let on_ramp = (2.0 * pace.acceleration * (from_rest - lag)).sqrt();
        let speed = if from_rest < jumping_steps { MOST_JUMP * from_rest } else { on_ramp };
        (1e9 / speed.min(pace.top_speed)).ceil() as u32
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_move_exceeds_its_speed_or_acceleration(
            top_speed in 200.0..15_000.0,
            acceleration in 1e3..6e5,
            steps in 0..3000u64,
        ) {
            let speeds: Vec<f64> = intervals(steps, Pace { top_speed, acceleration }).map(|wait| 1e9 / f64::from(wait)).collect();
            prop_assert_eq!(speeds.len() as u64, steps);
            prop_assert!(speeds.iter().all(|&speed| speed <= top_speed));
            for pair in [&[0.0], &speeds[..], &[0.0]].concat().windows(2) {
                prop_assert!((pair[1] - pair[0]).abs() <= MOST_JUMP + 1.0);
                // A wait is a whole number of nanoseconds, which is what the slack is for.
                let slack = 1e-9 * pair[0].max(pair[1]).powi(3) + 1.0;
                prop_assert!((pair[1].powi(2) - pair[0].powi(2)).abs() / 2.0 <= acceleration + slack);
            }
        }
    }

    #[test]
    fn a_long_move_takes_the_trapezoids_time() {
        let seconds: f64 =
            intervals(10_000, Pace { top_speed: 2000.0, acceleration: 4000.0 }).map(|wait| f64::from(wait) / 1e9).sum();
        assert!((seconds - 5.5).abs() < 0.03);
    }
}

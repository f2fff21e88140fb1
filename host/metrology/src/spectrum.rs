//! How strongly points follow a helix of each pitch, hand and number of starts.

use std::f64::consts::TAU;

use pitchline_threads::{Hand, MOST_STARTS};

/// This many points are summed side by side, in vector instructions.
const LANES: usize = 8;
const STARTS: usize = MOST_STARTS as usize;

type Lanes = [f32; LANES];

/// A point, by its height on the axis, its angle around it, and 1 on a tooth or -1 in a groove.
pub struct Wave {
    pub height: f64,
    pub angle: f64,
    pub side: f64,
}

/// One helix, and the size of the sum of the waves along it.
#[derive(Clone, Copy)]
pub struct Response {
    pub strength: f64,
    pub hand: Hand,
    pub starts: u8,
    /// Teeth a millimetre.
    pub frequency: f64,
}

/// Complex numbers. The lanes beyond the last point hold zero.
#[derive(Clone, Copy, Default)]
struct Phasors {
    cos: Lanes,
    sin: Lanes,
}

impl Phasors {
    /// `polar` gives a wave's length and angle.
    fn of(waves: &[Wave], polar: impl Fn(&Wave) -> (f64, f64)) -> Self {
        let mut phasors = Self::default();
        for (lane, (length, angle)) in waves.iter().map(polar).enumerate() {
            let (sin, cos) = angle.sin_cos();
            (phasors.cos[lane], phasors.sin[lane]) = ((length * cos) as f32, (length * sin) as f32);
        }
        phasors
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        Self {
            cos: std::array::from_fn(|lane| self.cos[lane] * other.cos[lane] - self.sin[lane] * other.sin[lane]),
            sin: std::array::from_fn(|lane| self.cos[lane] * other.sin[lane] + self.sin[lane] * other.cos[lane]),
        }
    }

    #[inline(always)]
    fn conjugate(&self) -> Self {
        Self { cos: self.cos, sin: self.sin.map(|sin| -sin) }
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.cos = std::array::from_fn(|lane| self.cos[lane] + other.cos[lane]);
        self.sin = std::array::from_fn(|lane| self.sin[lane] + other.sin[lane]);
    }

    fn size_of_sum(&self) -> f64 {
        self.cos.iter().sum::<f32>().hypot(self.sin.iter().sum()).into()
    }
}

/// At `count` frequencies, `step` apart. Each one's phases come from the last by a rotation, whose rounding adds up: ask
/// for no more than some hundreds at a time.
pub fn responses(waves: &[Wave], first: f64, step: f64, count: usize) -> Vec<Response> {
    // For each frequency and each number of starts, the sums for a right and a left hand.
    let mut sums = vec![[[Phasors::default(); 2]; STARTS]; count];
    for waves in waves.chunks(LANES) {
        let mut phase = Phasors::of(waves, |wave| (wave.side, -TAU * first * wave.height));
        let advance = Phasors::of(waves, |wave| (1.0, -TAU * step * wave.height));
        let mut turns = [Phasors::of(waves, |wave| (1.0, wave.angle)); STARTS];
        for starts in 1..STARTS {
            turns[starts] = turns[starts - 1].times(&turns[0]);
        }
        for sums in &mut sums {
            for ([right, left], turn) in sums.iter_mut().zip(&turns) {
                right.add(&phase.times(turn));
                left.add(&phase.times(&turn.conjugate()));
            }
            phase = phase.times(&advance);
        }
    }
    let mut responses = Vec::new();
    for (trial, sums) in sums.iter().enumerate() {
        for (starts, sums) in (1..).zip(sums) {
            let frequency = first + trial as f64 * step;
            let response =
                |(hand, sum): (Hand, &Phasors)| Response { strength: sum.size_of_sum(), hand, starts, frequency };
            responses.extend([Hand::Right, Hand::Left].into_iter().zip(sums).map(response));
        }
    }
    responses
}

#[test]
fn the_strongest_response_is_the_helix_that_the_waves_follow() {
    let wave = |index: u32| {
        let (height, angle) = (f64::from(index) * 0.01, f64::from(index) * 2.4);
        Wave { height, angle, side: (TAU * 0.8 * height + 2.0 * angle).cos().signum() }
    };
    let waves: Vec<Wave> = (0..1003).map(wave).collect();
    let strongest =
        responses(&waves, 0.1, 0.01, 200).into_iter().max_by(|a, b| a.strength.total_cmp(&b.strength)).unwrap();
    assert_eq!((strongest.hand, strongest.starts), (Hand::Left, 2));
    // A square wave's fundamental has 2 / pi of its size.
    assert!((strongest.frequency - 0.8).abs() < 1e-9 && (strongest.strength / 1003.0 - 0.637).abs() < 0.02);
}

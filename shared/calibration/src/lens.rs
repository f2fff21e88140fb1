//! A lens from photos of any flat chessboard, held at several slants.

use anyhow::{Context, Result, ensure};
use nalgebra::{Isometry3, Matrix3, Point2, Point3, Rotation3, SVector, Vector3};
use pitchline_numerics::least_squares::NormalEquations;
use pitchline_optics::camera::Intrinsics;

use crate::adjust::{Adjusted, Problem, Unknowns, adjust};
use crate::grid::Grid;

const FEWEST_PHOTOS: usize = 4;
/// Of the focal length.
const MOST_DOUBT: f64 = 0.02;
const MORE_SLANT: &str = "the photos do not decide the lens: slant the board by 30° or more, in several directions";

pub struct LensFit {
    pub lens: Intrinsics,
    pub focal_sigma_px: f64,
    pub residual_px: f64,
}

struct Photos<'a> {
    blank: Intrinsics,
    grids: &'a [Grid],
}

impl Photos<'_> {
    /// Pixels are taken to be square.
    fn lens(&self, shared: &[f64]) -> Intrinsics {
        let [focal, x, y, k1, k2, k3, p1, p2] = std::array::from_fn(|index| shared[index]);
        Intrinsics { focal_px: [focal; 2], centre_px: [x, y], radial: [k1, k2, k3], tangential: [p1, p2], ..self.blank }
    }
}

impl Problem for Photos<'_> {
    fn residuals(&self, shared: &[f64], photo: usize, pose: &[f64]) -> Vec<f64> {
        let lens = self.lens(shared);
        let pose = Isometry3::new(Vector3::from_row_slice(&pose[..3]), Vector3::from_row_slice(&pose[3..]));
        let residual = |(&[column, row], seen): (&[i32; 2], &Point2<f64>)| {
            let point = pose * Point3::new(column.into(), row.into(), 0.0);
            <[f64; 2]>::from(lens.pixel(point.coords.xy() / point.z) - seen)
        };
        self.grids[photo].iter().flat_map(residual).collect()
    }
}

/// From the homography between the board and the lens's directions: a translation, then a rotation vector.
fn first_pose(lens: &Intrinsics, grid: &Grid) -> Option<Vec<f64>> {
    let mut equations = NormalEquations::default();
    for (cell, seen) in grid {
        let ([x, y], [u, v, _]) = (cell.map(f64::from), lens.direction(*seen).into());
        for (terms, value) in
            [([x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y], u), ([0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y], v)]
        {
            equations.add_row(&SVector::from(terms), value, 1.0);
        }
    }
    let homography = Matrix3::from_row_slice(equations.solve()?.push(1.0).as_slice());
    let [across, down, origin] = [0, 1, 2].map(|column| homography.column(column).into_owned());
    let normal = across.cross(&down).try_normalize(1e-12)?;
    let turn = Rotation3::from_basis_unchecked(&[across.normalize(), normal.cross(&across).normalize(), normal]);
    let turn = nalgebra::UnitQuaternion::from(turn).scaled_axis();
    Some([(origin / across.norm().max(down.norm())).as_slice(), turn.as_slice()].concat())
}

/// `size` is that of the photos, in pixels.
pub fn fit([width, height]: [u32; 2], grids: &[Grid]) -> Result<LensFit> {
    ensure!(grids.len() >= FEWEST_PHOTOS, "{} photos show a chessboard, and {FEWEST_PHOTOS} are needed", grids.len());
    let blank = Intrinsics::pinhole(width, height, width.into());
    let blocks = grids.iter().map(|grid| first_pose(&blank, grid)).collect::<Option<_>>().context(MORE_SLANT)?;
    let shared = [&[blank.focal_px[0]], &blank.centre_px[..], &[0.0; 5]].concat();
    let photos = Photos { blank, grids };
    let Adjusted { unknowns, sigmas, residual_px } =
        adjust(&photos, Unknowns { shared, blocks }).context(MORE_SLANT)?;
    let lens = photos.lens(&unknowns.shared);
    ensure!(lens.is_plausible() && sigmas[0] < MOST_DOUBT * lens.focal_px[0], MORE_SLANT);
    Ok(LensFit { lens, focal_sigma_px: sigmas[0], residual_px })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn photos(lens: &Intrinsics, slant: f64, random: &mut StdRng) -> Vec<Grid> {
        let photo = |_| {
            let mut within = |most: f64| random.random_range(-most..most);
            let place = Vector3::new(within(1.5) - 4.0, within(1.0) - 3.0, 14.0 * lens.focal_px[0] / 640.0);
            let pose = Isometry3::new(place, Vector3::new(within(slant), within(slant), within(0.3)));
            let corner = |index: i32| {
                let point = pose * Point3::new((index % 9).into(), (index / 9).into(), 0.0);
                let noise = nalgebra::Vector2::new(within(0.1), within(0.1));
                ([index % 9, index / 9], lens.pixel(point.coords.xy() / point.z) + noise)
            };
            (0..54).map(corner).collect()
        };
        (0..12).map(photo).collect()
    }

    #[test]
    fn slanted_boards_give_the_lens_and_square_ones_are_refused() {
        let random = &mut StdRng::seed_from_u64(2);
        for focal in [450.0, 800.0, 2000.0] {
            let lens = Intrinsics {
                radial: [-0.2, 0.05, 0.0],
                centre_px: [330.0, 233.0],
                ..Intrinsics::pinhole(640, 480, focal)
            };
            let found = fit([640, 480], &photos(&lens, 0.6, random)).unwrap();
            assert!((found.lens.focal_px[0] / focal - 1.0).abs() < 0.005 && found.residual_px < 0.1, "{focal}");
            assert!(fit([640, 480], &photos(&lens, 1e-3, random)).is_err(), "{focal}");
        }
    }
}

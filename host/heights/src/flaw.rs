//! One defect's points and sizes.

use pitchline_clouds::extent::{Extent, floor_depth};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;

use crate::contours::Nominal;
use crate::grid::Cell;

/// What gave a flaw away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Depth,
    IrregularContour,
    /// The platform shows within the part's outline.
    Missing,
    LargeGap,
    NoReturn,
    Luminance,
}

pub struct Flaw {
    pub sign: Sign,
    pub cells: Vec<Cell>,
    /// In cells.
    pub bounds: PixelBox,
    /// Between the outermost points' centres, plus one step. Its centre lies on the nominal surface.
    pub extent: Extent,
    pub area: f64,
    /// Positive for a bulge too.
    pub depth_and_volume: Option<[f64; 2]>,
    /// Millimetres across its width, and the residual or the contrast there.
    pub cross_section: Vec<[f64; 2]>,
}

impl Flaw {
    /// Without a depth. The cross-section is that of `plane`.
    pub fn flat(sign: Sign, cells: Vec<Cell>, plane: &FloatImage, nominal: &Nominal) -> Option<Self> {
        let (steps, bounds) = (nominal.steps, PixelBox::around_cells(cells.iter().copied())?);
        let mut extent = Extent::of(cells.iter().map(|&cell| steps.point(cell, 0.0)))?;
        // A row of single points has no width to give the second direction.
        extent.directions[1] = nalgebra::Vector3::z().cross(&extent.directions[0]);
        let [along, across] = extent.directions.map(|direction| (direction.x * steps.x).hypot(direction.y * steps.y));
        (extent.length, extent.width, extent.centre.z) =
            (extent.length + along, extent.width + across, nominal.surface.at(extent.centre.x, extent.centre.y));
        let area = cells.len() as f64 * steps.area();
        let mut flaw = Self { sign, cells, bounds, extent, area, depth_and_volume: None, cross_section: Vec::new() };
        let distance = |cell: &&Cell| (steps.point(**cell, 0.0) - extent.centre).xy().norm_squared().to_bits();
        flaw.cut_through(*flaw.cells.iter().min_by_key(distance)?, plane, nominal);
        Some(flaw)
    }

    pub fn with_depth(
        sign: Sign,
        cells: Vec<Cell>,
        residuals: &FloatImage,
        nominal: &Nominal,
        noise: f64,
    ) -> Option<Self> {
        let mut flaw = Self::flat(sign, cells, residuals, nominal)?;
        let (steps, [left, top, width, height]) =
            (nominal.steps, <[f32; 4]>::from(flaw.bounds).map(|cells| cells as usize));
        let mut depths = FloatImage::filled(width, height, 0.0);
        flaw.cells.iter().for_each(|&(x, y)| depths[(x - left, y - top)] = residuals[(x, y)].abs());
        // The floor is smoothed over a part of the defect's mean width, which its walls do not reach.
        let [across, down] =
            [steps.x, steps.y].map(|step| ((flaw.area / flaw.extent.length / 8.0 / step) as f32).clamp(0.5, 5.0));
        let smoothed = depths.blurred(across, down);
        let both: Vec<[f64; 2]> = flaw
            .cells
            .iter()
            .map(|&(x, y)| [&depths, &smoothed].map(|plane| plane[(x - left, y - top)].into()))
            .collect();
        let (depth, deepest) = floor_depth(&both, noise)?;
        flaw.depth_and_volume = Some([depth, both.iter().map(|each| each[0]).sum::<f64>() * steps.area()]);
        flaw.cut_through(flaw.cells[deepest], residuals, nominal);
        Some(flaw)
    }

    fn cut_through(&mut self, cell: Cell, plane: &FloatImage, nominal: &Nominal) {
        let (steps, across) = (nominal.steps, self.extent.directions[1]);
        let (through, reach) = (steps.point(cell, 0.0), self.extent.width + 10.0 * steps.longer());
        let middle = through + across * across.dot(&(self.extent.centre - through));
        let sample = |step: i16| {
            let aside = reach * f64::from(step) / 150.0;
            let [x, y] = [(middle.x + aside * across.x) / steps.x, (middle.y + aside * across.y) / steps.y]
                .map(|cells| cells as f32 + 0.5);
            plane.contains(x, y).then(|| [aside, plane.sample(x, y).into()])
        };
        self.cross_section = (-150..=150).filter_map(sample).collect();
    }

    /// Whether one lies in the other's box, or right beside it.
    pub fn touches(&self, other: &Self) -> bool {
        self.bounds.grown(4.0).overlap(&other.bounds) > 0.0
    }

    /// Takes in the other's points. Where the platform shows, the depth is no longer that of a floor.
    pub fn absorb(&mut self, other: Self, nominal: &Nominal) {
        let (sign, depth_and_volume) = match other.sign {
            Sign::Missing => (Sign::Missing, None),
            _ if self.sign == Sign::NoReturn => (other.sign, None),
            _ => (self.sign, self.depth_and_volume),
        };
        let cells = [std::mem::take(&mut self.cells), other.cells].concat();
        if let Some(whole) = Self::flat(sign, cells, &FloatImage::filled(0, 0, 0.0), nominal) {
            *self = Self { depth_and_volume, cross_section: std::mem::take(&mut self.cross_section), ..whole };
        }
    }
}

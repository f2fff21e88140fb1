//! What a thread should be: its size, hand and limits.

use crate::limits::normal_engagement;
use crate::{Hand, Limits, Size, ThreadForm};

#[derive(Clone, Debug, PartialEq)]
pub struct Nominal {
    /// `None` for a thread in no table.
    pub size: Option<Size>,
    pub form: ThreadForm,
    pub pitch_mm: f64,
    pub hand: Hand,
    pub limits: Limits,
}

impl Nominal {
    /// In its general-purpose class.
    pub fn of(size: &Size, hand: Hand) -> Self {
        let form = ThreadForm::SIXTY_DEGREES;
        Self { size: Some(size.clone()), form, pitch_mm: size.pitch_mm, hand, limits: size.limits() }
    }

    pub fn label(&self) -> String {
        let hand = if self.hand == Hand::Left { "-LH" } else { "" };
        match self.size.as_ref().zip(self.limits.class) {
            Some((size, class)) => format!("{}-{class}{hand}", size.designation),
            None => format!("the recipe's {}-hand thread of pitch {} mm", self.hand.label(), self.pitch_mm),
        }
    }

    /// The length of engagement that the limits are meant for.
    pub fn engagement_mm(&self) -> f64 {
        let as_metric = || normal_engagement(self.limits.major_diameter.max, self.pitch_mm);
        self.size.as_ref().map_or_else(as_metric, Size::engagement_mm)
    }

    /// Whether a measured thread can have been meant as this one, though it may lie outside the limits.
    pub fn is_near(&self, pitch_mm: f64, pitch_diameter_mm: f64) -> bool {
        let limits = self.limits.pitch_diameter;
        let is_near_class = limits.grown(2.5 * limits.width()).contains(pitch_diameter_mm);
        let is_near_size = self.size.as_ref().is_none_or(|size| size.misfit(pitch_mm, pitch_diameter_mm).is_some());
        (pitch_mm / self.pitch_mm - 1.0).abs() <= 0.015 && (is_near_class || is_near_size)
    }
}

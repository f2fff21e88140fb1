//! What a thread should be: its size, hand and limits.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

use super::{Class, Hand, Limits, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct Nominal {
    /// `None` for a thread in no table.
    pub size: Option<Size>,
    pub pitch_mm: f64,
    pub hand: Hand,
    pub limits: Limits,
}

impl Nominal {
    /// In its general-purpose class.
    pub fn of(size: &Size, hand: Hand) -> Self {
        Self { size: Some(size.clone()), pitch_mm: size.pitch_mm, hand, limits: size.limits() }
    }

    pub fn label(&self) -> String {
        let hand = if self.hand == Hand::Left { "-LH" } else { "" };
        match self.size.as_ref().zip(self.limits.class) {
            Some((size, class)) => format!("{}-{}{hand}", size.designation, class.label()),
            None => format!("the recipe's {}-hand thread of pitch {} mm", self.hand.label(), self.pitch_mm),
        }
    }
}

impl FromStr for Nominal {
    type Err = Error;

    /// A size, then in any order an optional class and an optional LH or RH: `M12x1.75-6g`, `1/2-13 UNC-2A-LH`.
    fn from_str(text: &str) -> Result<Self> {
        let (typed, mut hand, mut class) = (text.replace('–', "-"), Hand::Right, None);
        let mut rest = typed.trim();
        while let Some((before, last)) = rest.split_at_checked(rest.len().saturating_sub(2)) {
            if let Some(&named) = Class::ALL.iter().find(|class| class.label().eq_ignore_ascii_case(last)) {
                // A capital letter is a nut's class, whose limits lie on the other side of the basic size.
                ensure!(
                    !last.ends_with(['G', 'H', 'E']),
                    "{last} is a class of internal threads: an external one is written {}",
                    named.label()
                );
                ensure!(
                    class.replace(named).is_none(),
                    "\"{text}\" names two classes: give its limits under [own_thread] in a recipe"
                );
            } else if last.eq_ignore_ascii_case("LH") {
                hand = Hand::Left;
            } else if !last.eq_ignore_ascii_case("RH") {
                break;
            }
            rest = before.trim_end_matches([' ', '-']);
        }
        let classes = Class::ALL.map(Class::label).join(", ");
        let size: Size = rest.parse().ok().with_context(|| {
            format!("\"{text}\" is not a known thread: write it like M12x1.75-6g or 1/2-13 UNC-2A, in class {classes}")
        })?;
        let mut nominal = Self::of(&size, hand);
        if let Some(class) = class {
            nominal.limits = size
                .limits_of(class)
                .with_context(|| format!("{} has no class {}", size.designation, class.label()))?;
        }
        Ok(nominal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_read_as_drawings_write_them() {
        let written = [
            ("M12", "M12x1.75-6g"),
            ("m12 x 1,5 – 4h", "M12x1.5-4h"),
            ("M10-LH-6e", "M10x1.5-6e-LH"),
            ("1/2-13 unc 3a lh", "1/2-13 UNC-3A-LH"),
            ("1-1/4-7 UNC", "1 1/4-7 UNC-2A"),
            ("10-32", "#10-32 UNF-2A"),
        ];
        for (typed, meant) in written {
            assert_eq!(typed.parse::<Nominal>().unwrap().label(), meant);
        }
        for (typed, cause) in [
            ("M12-6H", "internal"),
            ("M12-2A", "no class 2A"),
            ("M3-8g", "no class 8g"),
            ("M12-5g6g", "not a known"),
            ("", "not a known"),
        ] {
            assert!(typed.parse::<Nominal>().unwrap_err().to_string().contains(cause), "{typed}");
        }
    }
}

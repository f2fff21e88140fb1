//! Reads a thread's designation as drawings and catalogues write it: `M8-1.25x30-6g`, `1/4"-20 UNRC-2A-LH`, `Tr8x8(P2)`.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use crate::standards::unified::numbered_diameter;
use crate::standards::{MM_PER_INCH, pipe};
use crate::{Class, Fit, Hand, Nominal, Position, Series, Size};

const EXAMPLES: &str = "write it like M12x1.75-6g, 1/2-13 UNC-2A, G1/4, 1/4-18 NPT or Tr8x8P2";
/// A number after a metric diameter is the screw's length, and not its pitch, from this share of the diameter on.
const SHORTEST_SCREW: f64 = 0.6;
/// Drawings round a diameter to three decimals of an inch.
const ROUNDING_INCHES: f64 = 0.000_6;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Number(&'a str),
    Word(&'a str),
}

/// Runs of digits and runs of letters. All else only separates them.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || "./".contains(letter);
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|letter: char| is_numeric(letter) || letter.is_alphabetic()) {
        rest = &rest[start..];
        let is_number = rest.starts_with(is_numeric);
        let goes_on = |letter: char| if is_number { is_numeric(letter) } else { letter.is_alphabetic() };
        let (run, after) = rest.split_at(rest.find(|letter| !goes_on(letter)).unwrap_or(rest.len()));
        match run.trim_end_matches(['.', '/']) {
            "" => {}
            digits if is_number => tokens.push(Token::Number(digits)),
            word => tokens.push(Token::Word(word)),
        }
        rest = after;
    }
    tokens
}

/// A decimal or a fraction.
fn value(number: &str) -> Option<f64> {
    let (above, below) = number.split_once('/').unwrap_or((number, "1"));
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
}

/// A designation taken apart.
#[derive(Default)]
struct Parts {
    series: Option<Series>,
    numbers: Vec<f64>,
    /// Each grade with its position, or with none for a unified class.
    grades: Vec<(u8, Option<Position>)>,
    /// A class that is not written as a grade and a position.
    named_class: Option<Class>,
    is_left_handed: bool,
    has_j_root: bool,
    /// The number after a P, or before it in inches. The other one is then the lead.
    pitch: Option<f64>,
    lead_inches: Option<f64>,
    starts: Option<f64>,
}

impl Parts {
    fn of(text: &str) -> Result<Self> {
        let unknown = || format!("\"{text}\" is not a known thread: {EXAMPLES}");
        let mut plain = text.replace(',', ".").replace('×', "x");
        for (sign, fraction) in
            [('¼', " 1/4"), ('½', " 1/2"), ('¾', " 3/4"), ('⅜', " 3/8"), ('⅝', " 5/8"), ('⅞', " 7/8")]
        {
            plain = plain.replace(sign, fraction);
        }
        // An ACME's class may stand before the word.
        let series = plain.to_lowercase().contains("acme").then_some(Series::Acme);
        let mut parts = Self { series, ..Self::default() };
        let mut tokens = tokens(&plain).into_iter().peekable();
        while let Some(token) = tokens.next() {
            match (token, tokens.peek()) {
                (Token::Number(number), Some(&Token::Word(letters))) if parts.take_pair(number, letters)? => {
                    tokens.next();
                }
                (Token::Word("P" | "p"), Some(&Token::Number(pitch))) => {
                    parts.pitch = Some(value(pitch).with_context(unknown)?);
                    tokens.next();
                }
                (Token::Number(number), _) => parts.numbers.push(value(number).with_context(unknown)?),
                (Token::Word(word), _) => ensure!(parts.take_word(word), unknown()),
            }
        }
        Ok(parts)
    }

    /// Returns whether a number and the word after it belong together.
    fn take_pair(&mut self, number: &str, letters: &str) -> Result<bool> {
        let is_metric = matches!(self.series, Some(Series::Metric | Series::Trapezoidal));
        let slot = match letters.to_lowercase().as_str() {
            "start" | "starts" => &mut self.starts,
            "p" if !is_metric => &mut self.pitch,
            "l" if !is_metric => &mut self.lead_inches,
            // In G1A, the 1 is the size.
            _ if self.series == Some(Series::G) => return Ok(false),
            _ => return self.take_class(number, letters),
        };
        *slot = value(number);
        Ok(slot.is_some())
    }

    /// Returns whether the two make a class.
    fn take_class(&mut self, grade: &str, letters: &str) -> Result<bool> {
        let Ok(grade) = grade.parse::<u8>() else { return Ok(false) };
        if letters.eq_ignore_ascii_case("g") && (2..=4).contains(&grade) && self.series == Some(Series::Acme) {
            self.named_class = Some(Class::Acme(grade));
            return Ok(true);
        }
        // Such a class is a nut's, whose limits lie on the other side of the basic size.
        ensure!(
            !["E", "F", "G", "H", "AZ", "AX", "B", "b"].contains(&letters),
            "{grade}{letters} is a class of internal threads: an external one is written like 6g or 2A"
        );
        let position = Position::ALL.into_iter().find(|position| position.label() == letters);
        let is_class = position.is_some() || letters.eq_ignore_ascii_case("a");
        self.grades.extend(is_class.then_some((grade, position)));
        Ok(is_class)
    }

    /// Returns whether the word is known.
    fn take_word(&mut self, word: &str) -> bool {
        let word = word.to_lowercase();
        let comes_first = self.numbers.is_empty();
        self.has_j_root |= word == "mj" || word.starts_with("unj");
        let series = match word.as_str() {
            "m" | "mf" | "mj" if comes_first => Series::Metric,
            "tr" | "t" if comes_first => Series::Trapezoidal,
            "g" if comes_first => Series::G,
            "r" if comes_first => Series::R,
            // An R asks for a rounded root, which changes no limit.
            "unc" | "unrc" | "nc" | "unjc" => Series::Unc,
            "unf" | "unrf" | "nf" | "unjf" => Series::Unf,
            "unef" | "unref" | "nef" | "unjef" => Series::Unef,
            "bsw" => Series::Bsw,
            "bsf" => Series::Bsf,
            "bsp" | "bspp" => Series::G,
            "bspt" => Series::R,
            "npt" | "mnpt" => Series::Npt,
            "acme" => Series::Acme,
            other => return self.take_other_word(other),
        };
        self.series.replace(series).is_none_or(|before| before == series)
    }

    fn take_other_word(&mut self, word: &str) -> bool {
        match word {
            "a" if self.series == Some(Series::G) => self.named_class = Some(Class::PipeA),
            "b" if self.series == Some(Series::G) => self.named_class = Some(Class::PipeB),
            "close" => self.named_class = Some(Class::Whitworth(Fit::Close)),
            "medium" => self.named_class = Some(Class::Whitworth(Fit::Medium)),
            "free" => self.named_class = Some(Class::Whitworth(Fit::Free)),
            "lh" => self.is_left_handed = true,
            "un" | "unr" | "unj" | "rh" | "x" | "xph" | "ph" | "mm" | "in" | "tpi" | "no" => {}
            _ => return false,
        }
        true
    }

    fn size(&self) -> Option<Size> {
        let (size, lead) = match self.series {
            Some(series @ (Series::Metric | Series::Trapezoidal)) => self.metric_size(series)?,
            _ => (self.inch_size()?, self.lead_inches.map(|inches| inches * MM_PER_INCH)),
        };
        let starts = lead.map(|lead| lead / size.pitch_mm).or(self.starts).unwrap_or(1.0);
        let size = size.with_starts(starts.round() as u8).filter(|_| (starts - starts.round()).abs() < 0.01)?;
        if self.has_j_root { size.with_j_root() } else { Some(size) }
    }

    /// Also returns the lead, if one is written. With no pitch, a metric thread has its coarse one.
    fn metric_size(&self, series: Series) -> Option<(&'static Size, Option<f64>)> {
        let is_screw = series == Series::Metric;
        let (diameter, pitch, lead) = match (&self.numbers[..], self.pitch) {
            (&[diameter, lead], Some(pitch)) => (diameter, Some(pitch), Some(lead)),
            (&[diameter], None) if is_screw => (diameter, None, None),
            (&[diameter, length], None) if is_screw && length >= SHORTEST_SCREW * diameter => (diameter, None, None),
            (&[diameter, pitch] | &[diameter, pitch, _], None) => (diameter, Some(pitch), None),
            _ => return None,
        };
        let mut sizes = Size::all().iter().filter(|size| size.series == series && size.diameter_mm == diameter);
        Some((sizes.find(|size| pitch.is_none_or(|pitch| size.pitch_mm == pitch))?, lead))
    }

    fn inch_size(&self) -> Option<&'static Size> {
        let (diameter, rest) = split_mixed(&self.numbers)?;
        let count = split_mixed(rest);
        // What follows the count is the screw's length, which is one number at most.
        let beyond_length = count.and_then(|(_, rest)| split_mixed(rest)).map_or(&[][..], |(_, rest)| rest);
        if !beyond_length.is_empty() || count.is_none() && self.series.is_none() {
            return None;
        }
        // In `1/4-20 x 1/2` the fraction is a length, and in `2-4 1/2` it is part of the count.
        let counts = count.map(|(count, _)| [count, rest[0]]).or(self.pitch.map(|inches| [inches.recip().round(); 2]));
        let find = |inches: f64| {
            let fits = |size: &&Size, count: Option<f64>| {
                let is_pipe = matches!(size.series, Series::G | Series::R | Series::Npt);
                let named = || if is_pipe { pipe::nominal_inches(size) } else { Some(size.diameter_mm / MM_PER_INCH) };
                self.series.map_or(size.series.is_unified(), |series| series == size.series)
                    && named().is_some_and(|named| (named - inches).abs() < ROUNDING_INCHES)
                    && count.is_none_or(|count| (MM_PER_INCH / size.pitch_mm - count).abs() < 1e-6)
            };
            (0..2).find_map(|reading| Size::all().iter().find(|size| fits(size, counts.map(|each| each[reading]))))
        };
        let may_be_numbered = diameter.fract() == 0.0 && diameter <= 12.0 && self.series.is_none_or(Series::is_unified);
        match (may_be_numbered.then(|| find(numbered_diameter(diameter))).flatten(), find(diameter)) {
            // `1 UNC` may be #1 or one inch.
            (Some(_), Some(_)) => None,
            (numbered, in_inches) => numbered.or(in_inches),
        }
    }

    fn class(&self) -> Result<Option<Class>> {
        Ok(Some(match self.grades[..] {
            [] => return Ok(self.named_class),
            _ if self.named_class.is_some() => bail!("it names two classes"),
            [(grade, None)] => Class::Unified(grade),
            [(grade, Some(position))] => Class::metric(grade, position),
            [(pitch_grade, Some(position)), (major_grade, second)] if second == Some(position) => {
                Class::Metric { position, pitch_grade, major_grade }
            }
            _ => bail!("it names classes that do not go together: give its limits under [own_thread] in a recipe"),
        }))
    }
}

/// The first number, with the fraction that follows a whole one, and the rest.
fn split_mixed(numbers: &[f64]) -> Option<(f64, &[f64])> {
    match numbers {
        [whole, fraction, rest @ ..] if *whole >= 1.0 && whole.fract() == 0.0 && *fraction < 1.0 => {
            Some((whole + fraction, rest))
        }
        [first, rest @ ..] => Some((*first, rest)),
        [] => None,
    }
}

impl FromStr for Nominal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = Parts::of(text)?;
        let size = parts.size().with_context(|| format!("\"{text}\" is not a known thread: {EXAMPLES}"))?;
        let mut nominal = Self::of(&size, if parts.is_left_handed { Hand::Left } else { Hand::Right });
        if let Some(class) = parts.class().with_context(|| format!("\"{text}\" cannot be used"))? {
            let limits = size.limits_of(class);
            nominal.limits = limits.with_context(|| format!("{} has no class {class}", size.designation))?;
        }
        Ok(nominal)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<Nominal>()?.size.context(EXAMPLES)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    #[test]
    fn threads_are_read_as_drawings_write_them() {
        let written = [
            ("M12", "M12x1.75-6g"),
            ("m12 x 1,5 – 4h", "M12x1.5-4h"),
            ("M10-LH-6e", "M10x1.5-6e-LH"),
            ("M6x1.0", "M6x1-6g"),
            ("M8-1.25", "M8x1.25-6g"),
            ("M8x30", "M8x1.25-6g"),
            ("M8 × 1 × 30 mm, 6g", "M8x1-6g"),
            ("M10x1.5-4g6g", "M10x1.5-4g6g"),
            ("M10-6f", "M10x1.5-6f"),
            ("M16 6az", "M16x2-6az"),
            ("M1.2", "M1.2x0.25-6h"),
            ("M15x1.5", "M15x1.5-6g"),
            ("1/2-13 unc 3a lh", "1/2-13 UNC-3A-LH"),
            ("1-1/4-7 UNC", "1 1/4-7 UNC-2A"),
            ("1½-6", "1 1/2-6 UNC-2A"),
            ("10-32", "#10-32 UNF-2A"),
            ("1-8", "1-8 UNC-2A"),
            ("1-64", "#1-64 UNC-2A"),
            ("#0-80 x 1/4", "#0-80 UNF-2A"),
            ("1/4\"-20 x 1 1/2\"", "1/4-20 UNC-2A"),
            ("1/4-20 x 1/2", "1/4-20 UNC-2A"),
            (".250-20 UNRC-2A", "1/4-20 UNC-2A"),
            (".312-24", "5/16-24 UNF-2A"),
            ("3/8 UNF", "3/8-24 UNF-2A"),
            ("2-4 1/2 UNC-1A", "2-4.5 UNC-1A"),
            ("1 1/4-8 UN", "1 1/4-8 UN-2A"),
            ("1/2-28", "1/2-28 UNEF-2A"),
            ("MJ8x1", "MJ8x1-4h6h"),
            (".2500-28 UNJF-3A", "1/4-28 UNJF-3A"),
            ("M16 x Ph3 P1.5", "M16xPh3P1.5-6g"),
            ("3/8 BSW", "3/8-16 BSW medium"),
            ("1/4-26 BSF (close)", "1/4-26 BSF close"),
            ("G 1/4", "G1/4 A"),
            ("G1B", "G1 B"),
            ("1 1/2\" BSPP LH", "G1 1/2 A-LH"),
            ("R 1/2", "R1/2"),
            ("1/4 NPT", "1/4-18 NPT"),
            ("1-11 1/2 NPT", "1-11.5 NPT"),
            ("Tr 8 x 8 (P2)", "Tr8x8P2-7e"),
            ("TR20x4LH-8c", "Tr20x4-8c-LH"),
            ("1/2-10 3G Acme", "1/2-10 ACME-3G"),
            ("1/2-0.1P-0.2L-ACME-2G", "1/2-10 ACME (2 starts)-2G"),
        ];
        for (typed, meant) in written {
            assert_eq!(typed.parse::<Nominal>().unwrap().label(), meant);
        }
    }

    #[test]
    fn a_mistake_is_never_read_as_another_thread() {
        let mistakes = [
            ("M12-6H", "internal"),
            ("1/2-13 UNC-2B", "internal"),
            ("M12-2A", "no class 2A"),
            ("M3-8g", "no class 8g"),
            ("M12-6g6h", "do not go together"),
            ("M13", "not a known"),
            ("M8x1.5", "not a known"),
            ("M10x1.56g", "not a known"),
            ("1/2-13 UNF", "not a known"),
            ("1/4-28 BSW", "not a known"),
            ("Tr8x8", "not a known"),
            ("Tr8x7P2", "not a known"),
            ("G1/4 NPT", "not a known"),
            ("Rp1/2", "not a known"),
            ("1/4 NPT-2A", "no class 2A"),
            ("1/2", "not a known"),
            ("", "not a known"),
        ];
        for (typed, cause) in mistakes {
            assert!(format!("{:#}", typed.parse::<Nominal>().unwrap_err()).contains(cause), "{typed}");
        }
    }

    const PIECES: [&str; 22] = [
        "M", "1", "2", "8", "0", "/", ".", "-", "x", " ", "½", "µ", "6g", "2A", "UNC", "LH", "#", "20", "G", "Tr", "P",
        "NPT",
    ];

    proptest! {
        // Few such texts are designations, so the test also fails if nearly all are refused.
        #![proptest_config(ProptestConfig { cases: 200, max_global_rejects: 200_000, ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_read_reads_the_same_from_its_own_label(pieces in vec(select(&PIECES[..]), 1..7)) {
            let text = pieces.concat();
            let nominal = text.parse::<Nominal>().map_err(|_| TestCaseError::reject("no designation"))?;
            prop_assert_eq!(nominal.label().parse::<Nominal>().unwrap(), nominal);
        }
    }
}

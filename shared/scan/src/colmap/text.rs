//! COLMAP's cameras.txt and images.txt.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use super::{Cameras, Posed, lens, posed};

/// Each line that is neither blank nor a comment, with its number.
fn records(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().ok().with_context(|| format!("{word:?} is not the number expected there"))
}

pub fn cameras(text: &str) -> Result<Cameras> {
    let parse = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [id, model, width, height, parameters @ ..] = &words[..] else {
            bail!("it should read CAMERA_ID MODEL WIDTH HEIGHT PARAMS, with spaces between")
        };
        let parameters: Vec<f64> = parameters.iter().map(|word| number(word)).collect::<Result<_>>()?;
        Ok((number(id)?, lens(&model.to_uppercase(), number(width)?, number(height)?, &parameters)?))
    };
    records(text).map(|(row, line)| parse(line).with_context(|| format!("line {row}"))).collect()
}

pub fn images(text: &str) -> Result<Vec<Posed>> {
    let parse = |line: &str| {
        let mut rest = line;
        let words = [(); 9].map(|()| {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            rest = after.trim_start();
            word
        });
        ensure!(
            !rest.is_empty(),
            "it should read IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME; the file may be cut short"
        );
        let mut pose = [0.0; 7];
        for (value, word) in pose.iter_mut().zip(&words[1..]) {
            *value = number(word)?;
        }
        posed(rest, number(words[8])?, pose)
    };
    // A pose's second line lists its features. Editors drop it when it is blank, so go by content, not by place.
    let mut after_pose = false;
    let mut images = Vec::new();
    for (row, line) in records(text) {
        after_pose = !(after_pose && lists_features(line));
        if after_pose {
            images.push(parse(line).with_context(|| format!("line {row}"))?);
        }
    }
    Ok(images)
}

/// Triples of x, y and a whole point number.
fn lists_features(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.chunks(3).all(|triple| {
        matches!(triple, [x, y, point] if x.parse::<f64>().is_ok() && y.parse::<f64>().is_ok() && point.parse::<i128>().is_ok())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feature_lines_may_be_present_blank_or_dropped() {
        let pose = "1 0 0 0 0.5 0.5 110 1";
        let text = format!(
            "# list\r\n1 {pose} my part/a.jpg\r\n1.5 2.5 -1\r\n2 {pose} b.jpg\n\n3\t{pose} c.jpg\n4 {pose} back\\d.jpg"
        );
        let names: Vec<String> = images(&text).unwrap().into_iter().map(|image| image.name).collect();
        assert_eq!(names, ["my part/a.jpg", "b.jpg", "c.jpg", "back/d.jpg"]);
    }

    #[test]
    fn a_cut_line_is_named() {
        let error = images("1 1 0 0 0 0 0 9 1 a.jpg\n\n2 0.7 0.7 0").err().unwrap();
        assert!(format!("{error:#}").starts_with("line 3: "));
    }

    #[test]
    fn one_focal_length_serves_both_axes() {
        let lens = cameras("7 SIMPLE_RADIAL 640 480 500 320 240 -0.1").unwrap()[&7];
        assert_eq!((lens.focal_px, lens.centre_px, lens.radial), ([500.0; 2], [320.0, 240.0], [-0.1, 0.0, 0.0]));
        assert!(cameras("1 OPENCV_FISHEYE 640 480 1 1 1 1 0 0 0 0").is_err());
    }
}

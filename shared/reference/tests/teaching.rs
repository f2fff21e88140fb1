//! Teaching from drawn screws that lie at any angle, turned any way about their axis.

use image::RgbImage;
use pitchline_imaging::intake::{Photo, encode_jpeg};
use pitchline_reference::{Lesson, Mismatch, Reference, Sample, Unfit, teach};
use proptest::prelude::{ProptestConfig, prop_assert, proptest};
use rand::prelude::*;

const SIDE: u32 = 320;

/// Places count pixels from the top of the head.
#[derive(Clone, Copy)]
struct Screw {
    seed: u64,
    length: f32,
    size: f32,
    light: f32,
    /// A bright spot on the axis.
    spot: Option<f32>,
}

impl Screw {
    fn sound(seed: u64) -> Self {
        Self { seed, length: 240.0, size: 1.0, light: 1.0, spot: None }
    }

    fn axis(self) -> (f32, f32) {
        (self.seed as f32 * 2.4).sin_cos()
    }

    fn pixel(self, from_head: f32) -> [f32; 2] {
        [self.axis().0, self.axis().1].map(|share| SIDE as f32 / 2.0 + share * (from_head - 120.0))
    }

    fn photo(self) -> Photo {
        let random = &mut StdRng::seed_from_u64(self.seed);
        let phase: f32 = random.random();
        let (sin, cos) = self.axis();
        let mut level = |x: u32, y: u32| {
            let [right, down] = [x, y].map(|pixel| (pixel as f32 - SIDE as f32 / 2.0) / self.size);
            let (along, across) = (right * sin + down * cos + 120.0, right * cos - down * sin);
            let tooth = (((along + 0.3 * across) / 20.0 + phase).rem_euclid(1.0) - 0.5).abs() * 2.0;
            let (radius, shade) = match along {
                ..30.0 => (40.0 - 0.8 * along, 0.3),
                ..100.0 => (16.0, 0.35),
                _ => ((12.0 + 8.0 * tooth).min(0.6 * (240.0 - along)), 0.2 + 0.2 * tooth),
            };
            let inside = (radius - across.abs()).min(along).min(self.length - along).clamp(0.0, 1.0);
            let is_spot = self.spot.is_some_and(|spot| (along - spot).hypot(across) < 7.0);
            let metal = if is_spot { 0.8 } else { shade * (1.2 - (across / radius).powi(2) / 2.0).max(0.0) };
            self.light * (0.75 + inside * (metal - 0.75)) + random.random_range(-0.02..0.02)
        };
        let pixels = RgbImage::from_fn(SIDE, SIDE, |x, y| [(255.0 * level(x, y)) as u8; 3].into());
        Photo::decode(&encode_jpeg(&pixels, 92).unwrap(), "drawn").unwrap()
    }
}

fn taught(screws: impl Iterator<Item = Screw>) -> anyhow::Result<Lesson> {
    let sample = |(part, screw): (usize, Screw)| Sample {
        name: part.to_string(),
        part,
        load: Box::new(move || Ok(screw.photo())),
    };
    teach(&screws.enumerate().map(sample).collect::<Vec<_>>(), None)
}

fn reference(lesson: &Lesson) -> Reference {
    Reference::decode(&lesson.bytes, "screw".into()).unwrap()
}

#[test]
fn faults_on_the_head_the_neck_the_thread_and_the_tip_get_a_region_and_sound_parts_none() {
    let lesson = taught((0..24).map(Screw::sound)).unwrap();
    assert!(lesson.covers_whole_part && lesson.left_out.is_empty(), "{:?}", lesson.left_out);
    let reference = reference(&lesson);
    for seed in 100..110 {
        let found = reference.compare(&Screw { light: 0.9, ..Screw::sound(seed) }.photo()).unwrap();
        assert!(found.score < 1.0 && found.regions.is_empty() && found.mismatch.is_none(), "{seed}: {}", found.score);
    }
    let spotted = [14.0, 60.0, 150.0].map(|place| (Screw { spot: Some(place), ..Screw::sound(200) }, place));
    for (screw, place) in spotted.into_iter().chain([(Screw { length: 222.0, ..Screw::sound(201) }, 226.0)]) {
        let found = reference.compare(&screw.photo()).unwrap();
        let is_marked = found.regions.iter().any(|region| region.bounds.contains(screw.pixel(place)));
        assert!(found.score > 1.0 && is_marked, "{place}: {}, {:?}", found.score, found.regions);
    }
}

#[test]
fn another_part_another_light_and_no_part_are_told() {
    let reference = reference(&taught((0..6).map(Screw::sound)).unwrap());
    let sound = Screw::sound(50);
    let cases = [
        (Screw { size: 0.75, ..sound }, Mismatch::OtherPart),
        (Screw { light: 0.6, ..sound }, Mismatch::OtherLight),
        (Screw { length: 0.0, ..sound }, Mismatch::NoPart),
    ];
    for (screw, mismatch) in cases {
        let found = reference.compare(&screw.photo()).unwrap();
        assert_eq!(found.mismatch, Some(mismatch));
        assert!(found.score > 1.0 || mismatch == Mismatch::OtherLight, "{mismatch:?}: {}", found.score);
    }
}

#[test]
fn a_bad_part_among_the_teaching_photos_is_named_and_not_learnt() {
    let bad = Screw { spot: Some(60.0), ..Screw::sound(30) };
    let lesson = taught((0..16).map(Screw::sound).chain([bad, Screw { size: 0.7, ..Screw::sound(31) }])).unwrap();
    let [(first, Unfit::UnlikeTheRest(_)), (second, Unfit::Mismatch(Mismatch::OtherPart))] = &lesson.left_out[..]
    else {
        panic!("{:?}", lesson.left_out)
    };
    assert_eq!((&**first, &**second, lesson.parts), ("16", "17", 16));
    assert!(reference(&lesson).compare(&bad.photo()).unwrap().score > 1.0);
    assert!(taught((0..2).map(Screw::sound)).is_err_and(|error| error.to_string().contains("needs 3 sound parts")));
}

const STORED: &[u8] = include_bytes!("../../../tests/stored/screw-v1.reference");

#[test]
fn a_reference_of_format_1_opens_and_still_tells_bad_from_sound() {
    let reference = Reference::decode(STORED, "stored".into()).unwrap();
    let score = |spot| reference.compare(&Screw { spot, ..Screw::sound(1) }.photo()).unwrap().score;
    assert!(score(None) < 1.0 && score(Some(60.0)) > 1.0);
}

#[test]
fn a_damaged_or_later_file_is_refused_by_name() {
    let error = |bytes: &[u8]| Reference::decode(bytes, String::new()).err().unwrap().to_string();
    proptest!(ProptestConfig::with_cases(20), |(place in 22..STORED.len())| {
        let mut changed = STORED.to_vec();
        changed[place] ^= 1;
        prop_assert!(error(&changed).contains("damaged"));
        prop_assert!(error(&STORED[..place]).contains("cut short"));
    });
    assert!(error(b"Pitchline reference 2\n").contains("later format") && error(b"").contains("not a reference"));
}

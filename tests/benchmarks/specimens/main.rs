//! The cloud and height-map methods on synthetic specimens.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use image::{GrayImage, ImageBuffer, Luma};
use pitchline_anomalies::analyse;
use pitchline_anomalies::csad::{Stages, scores};
use pitchline_clouds::cluster::dbscan;
use pitchline_clouds::packets::Packets;
use pitchline_clouds::{Point, normals, sor};
use pitchline_formats::{read_cloud, write_cloud};
use pitchline_inspection::{Scale, find_anomalies};
use pitchline_results::recipe::Recipe;
use pitchline_specimens::dice;
use pitchline_specimens::parts::{Body, Damage, Specimen};
use pitchline_specimens::tiles::{Fault, Tile};
use rand::prelude::*;

#[derive(Parser)]
enum Command {
    /// `anomalies` on random parts of each body, with holes, with scratches, and sound.
    Anomalies {
        #[arg(long, default_value_t = 200)]
        first_seed: u64,
        #[arg(long, default_value_t = 10)]
        parts: u64,
    },
    /// 3D-CSAD with and without its two cleaning stages, each part at its own best threshold.
    Ablation,
    /// Writes a bolt of this many points, and a full sensor frame.
    Write {
        folder: PathBuf,
        points: Vec<usize>,
        #[arg(long, value_enum, default_value_t = Arrangement::Random)]
        arrangement: Arrangement,
    },
    /// Prints the seconds that the statistical filter, normals and DBSCAN take on a cloud, and the clusters found.
    Time { cloud: PathBuf, reach: f64 },
}

/// How a file lists a cloud's points.
#[derive(Clone, Copy, ValueEnum)]
enum Arrangement {
    Random,
    /// By z, as a line scanner gives them.
    Sorted,
    /// A third of the points lie in three heaps of equal points.
    Heaps,
    /// Each point stands five times.
    Copies,
}

impl Arrangement {
    fn apply(self, points: &mut [Point], random: &mut StdRng) {
        match self {
            Self::Random => {}
            Self::Sorted => points.sort_by(|a, b| a.z.total_cmp(&b.z)),
            Self::Heaps => (0..points.len()).step_by(3).for_each(|index| points[index] = points[index % 9]),
            Self::Copies => {
                (0..points.len()).for_each(|index| points[index] = points[index - index % 5]);
                points.shuffle(random);
            }
        }
    }
}

fn specimen(body: Body, damage: Option<bool>, random: &mut StdRng) -> Specimen {
    Specimen {
        body,
        arc: if random.random_bool(0.3) { 1.0 } else { random.random_range(0.35..0.7) },
        points: random.random_range(50_000..150_000),
        noise: 0.001 * 5f64.powf(random.random()),
        damage: damage.into_iter().flat_map(|is_hole| [(); 2].map(|()| Damage::random(is_hole, random))).collect(),
    }
}

fn anomalies(seeds: std::ops::Range<u64>) {
    println!("body     DICE, holes   DICE, scratches   sound parts passed");
    for body in Body::ALL {
        let mean_score = |damage: Option<bool>| {
            let score = |seed: u64| {
                let random = &mut StdRng::seed_from_u64(8 * seed + damage.map_or(2, u64::from));
                let specimen = specimen(body, damage, random);
                let scanned = specimen.scan(random);
                let (inspection, marks) = find_anomalies(&scanned.points, 0.0, &Scale::default(), &Recipe::default());
                let reasons = pitchline_reports::measurement(&inspection.judgement).reasons;
                let score = damage.map_or(f64::from(reasons.is_empty()), |_| {
                    dice(marks.iter().map(|mark| mark.1), &scanned.is_damaged)
                });
                if score < 0.93 {
                    eprintln!(
                        "  {body:?} {seed}, arc {:.2}, noise {:.4}: {score:.2}, {reasons:?}",
                        specimen.arc, specimen.noise
                    );
                }
                score
            };
            seeds.clone().map(score).sum::<f64>() / (seeds.end - seeds.start) as f64
        };
        let [holes, scratches, sound] = [Some(true), Some(false), None].map(mean_score);
        println!("{:<9}{holes:>11.3}{scratches:>18.3}{:>20.0}%", format!("{body:?}"), 100.0 * sound);
    }
}

/// Accuracy, balanced accuracy, precision, recall and DICE, at the threshold with the best DICE.
fn at_best_threshold(mut scored: Vec<(f64, bool)>) -> [f64; 5] {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (all, true_ones) = (scored.len() as f64, scored.iter().filter(|each| each.1).count() as f64);
    let (mut marked, mut hits, mut best) = (0.0, 0.0, [0.0; 5]);
    for equal in scored.chunk_by(|a, b| a.0 == b.0) {
        (marked, hits) = (marked + equal.len() as f64, hits + equal.iter().filter(|each| each.1).count() as f64);
        let (cleared, recall, dice) =
            (all - true_ones - (marked - hits), hits / true_ones, 2.0 * hits / (marked + true_ones));
        if dice > best[4] {
            best = [(hits + cleared) / all, (recall + cleared / (all - true_ones)) / 2.0, hits / marked, recall, dice];
        }
    }
    best
}

fn ablation() -> Result<()> {
    const PARTS: u64 = 10;
    let names =
        ["neither", "outlier profile removal", "component segmentation", "both", "refined, at its own threshold"];
    let mut sums = [[0.0; 5]; 5];
    for seed in 0..PARTS {
        let random = &mut StdRng::seed_from_u64(seed);
        let scanned = Specimen { arc: 0.5, points: 100_000, noise: 0.001, ..specimen(Body::Shaft, Some(true), random) }
            .scan(random);
        let chart = analyse(&scanned.points, 0.0).context("no reference")?.chart;
        for (row, sums) in sums.iter_mut().enumerate() {
            let stages = Stages { outlier_profile_removal: row % 2 == 1, component_segmentation: row >= 2 };
            let all: Vec<f64> = match row {
                4 => find_anomalies(&scanned.points, 0.0, &Scale::default(), &Recipe::default())
                    .1
                    .iter()
                    .map(|mark| mark.1.into())
                    .collect(),
                _ => scores(&scanned.points, &chart, 0.001, stages).iter().map(|score| score[0]).collect(),
            };
            let figures = at_best_threshold(all.into_iter().zip(scanned.is_damaged.iter().copied()).collect());
            sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure / PARTS as f64);
        }
    }
    println!("{:<32}accuracy, balanced, precision, recall, DICE", "stages");
    names.iter().zip(sums).for_each(|(name, figures)| println!("{name:<32}{figures:.4?}"));
    Ok(())
}

fn write(folder: &Path, counts: &[usize], arrangement: Arrangement) -> Result<()> {
    let random = &mut StdRng::seed_from_u64(1);
    for &points in counts {
        let bolt = Specimen { arc: 1.0, points, noise: 0.002, ..specimen(Body::Bolt, Some(true), random) };
        let mut all = bolt.scan(random).points;
        all.truncate(points);
        arrangement.apply(&mut all, random);
        write_cloud(&folder.join(format!("bolt-{points}.ply")), &all)?;
    }
    let faults = vec![
        Fault::Pit { centre: [-2.0, 4.0], half_axes: [2.0, 1.0], depth: 0.1 },
        Fault::Mark { centre: [2.0, -5.0], half_axes: [2.0, 0.1], contrast: 0.3 },
    ];
    let maps =
        Tile { size: [3200, 5000], steps: [0.005; 2], half_sides: [7.5, 12.0], faults, ..Tile::default() }.scan(random);
    let levels = maps.heights.values.iter().map(|height| (height / 0.00025).round() as u16).collect();
    ImageBuffer::<Luma<u16>, Vec<u16>>::from_vec(3200, 5000, levels)
        .context("size")?
        .save(folder.join("frame.height.png"))?;
    let light = maps.luminance.values.iter().map(|light| (255.0 * light) as u8).collect();
    Ok(GrayImage::from_vec(3200, 5000, light).context("size")?.save(folder.join("frame.luminance.png"))?)
}

fn time(cloud: &Path, reach: f64) -> Result<()> {
    let points = read_cloud(cloud)?.points;
    let jobs: [&dyn Fn() -> usize; 3] =
        [&|| sor::keep(&points, 20, 2.0).len(), &|| normals::oriented(&Packets::new(&points), Some(30)).len(), &|| {
            dbscan(&points, reach, 10).len()
        }];
    for job in jobs {
        let (started, count) = (Instant::now(), job());
        println!("{} {count}", started.elapsed().as_secs_f64());
    }
    Ok(())
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Anomalies { first_seed, parts } => anomalies(first_seed..first_seed + parts),
        Command::Ablation => ablation()?,
        Command::Write { folder, points, arrangement } => write(&folder, &points, arrangement)?,
        Command::Time { cloud, reach } => time(&cloud, reach)?,
    }
    Ok(())
}

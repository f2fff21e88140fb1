//! A diameter's individual values and moving ranges, and what they say in words.

use pitchline_documents::{AMBER, Axes, BLUE, Block, Colour, Figure, Frame, GREEN, GREY, LETTERS, Mark, RED};
use pitchline_numerics::interval::Interval;
use pitchline_quality::control::{CAPABLE, FEWEST, moving_ranges};

use crate::store::{Chart, Charts, ScanRecord};

const SIZE: [f32; 2] = [480.0, 270.0];
const FRAME: Frame = Frame { left: 56.0, right: 470.0, top: 40.0, bottom: 205.0 };
/// More values than this are drawn as a line alone, with their signals.
const MOST_DOTS: usize = 250;

/// A line across a chart.
pub struct Level {
    pub name: &'static str,
    pub values: Vec<f64>,
    pub colour: Colour,
    pub is_dashed: bool,
}

pub struct Point<'a> {
    pub scan: &'a ScanRecord,
    pub value: f64,
    /// The rule that it breaks.
    pub signal: Option<&'static str>,
}

fn shortened(text: &str, letters: usize) -> String {
    if text.chars().count() <= letters {
        text.to_owned()
    } else {
        text.chars().take(letters - 1).chain(['…']).collect()
    }
}

fn legend(levels: &[Level], has_signals: bool) -> Vec<Mark> {
    let (mut marks, mut left, row) = (Vec::new(), FRAME.left - 40.0, SIZE[1] - 14.0);
    for &Level { name, colour, is_dashed, .. } in levels.iter().filter(|level| !level.values.is_empty()) {
        marks.push(Mark::Line {
            points: vec![[left, row - 4.0], [left + 18.0, row - 4.0]],
            colour,
            width: 1.5,
            is_dashed,
        });
        marks.push(Mark::label([left + 22.0, row], name, 0.0));
        left += 42.0 + 0.52 * LETTERS * name.len() as f32;
    }
    if has_signals {
        marks.push(Mark::Dot { at: [left + 6.0, row - 4.0], colour: RED, is_square: true, link: None });
        marks.push(Mark::label([left + 14.0, row], "breaks a rule", 0.0));
    }
    marks
}

/// Upright rules part the lots, whose numbers stand above them where there is room.
fn lots(points: &[Point], axes: &Axes) -> Vec<Mark> {
    let (mut marks, mut first) = (Vec::new(), 0.0);
    for run in points.chunk_by(|a, b| a.scan.job.lot == b.scan.job.lot) {
        let [from, to] = [first - 0.5, first + run.len() as f64 - 0.5].map(|index| axes.x(index));
        marks.extend((first > 0.0).then(|| Mark::line([from, FRAME.top - 12.0], [from, FRAME.bottom], GREY)));
        let letters = ((to - from) / (0.62 * LETTERS)) as usize;
        let name =
            run[0].scan.job.lot.as_ref().filter(|_| letters >= 6).map(|lot| shortened(&format!("lot {lot}"), letters));
        marks.extend(name.map(|name| Mark::label([(from + to) / 2.0, FRAME.top - 4.0], name, 0.5)));
        first += run.len() as f64;
    }
    marks
}

pub fn figure(title: String, points: &[Point], levels: &[Level]) -> Figure {
    let all =
        points.iter().map(|point| point.value).chain(levels.iter().flat_map(|level| level.values.iter().copied()));
    let range =
        Interval::around(all).map_or(Interval::at(0.0).grown(1.0), |range| range.grown(0.06 * range.width() + 1e-4));
    let indices = Interval { min: -0.5, max: points.len() as f64 - 0.5 };
    let axes = Axes { frame: FRAME, across: indices, up: range };

    let mut marks = vec![Mark::label([FRAME.left - 40.0, 15.0], &title, 0.0)];
    marks.extend(axes.y_grid());
    marks.extend(lots(points, &axes));
    for &Level { ref values, colour, is_dashed, .. } in levels {
        let rule = |&value: &f64| Mark::Line { points: axes.horizontal(value).into(), colour, width: 1.5, is_dashed };
        marks.extend(values.iter().map(rule));
    }
    let places: Vec<[f32; 2]> =
        points.iter().enumerate().map(|(index, point)| axes.place([index as f64, point.value])).collect();
    marks.push(Mark::Line { points: places.clone(), colour: BLUE, width: 1.0, is_dashed: false });
    for (Point { scan, value, signal }, at) in
        points.iter().zip(places).filter(|(point, _)| points.len() <= MOST_DOTS || point.signal.is_some())
    {
        let tooltip = format!(
            "{}, {}: {value:.4} mm{}",
            scan.name,
            scan.measured_at.local,
            signal.map_or(String::new(), |rule| format!(", {rule}"))
        );
        let link = Some((tooltip, format!("/scans/{}", scan.id)));
        marks.push(Mark::Dot {
            at,
            colour: if signal.is_some() { RED } else { BLUE },
            is_square: signal.is_some(),
            link,
        });
    }
    for (point, across, anchor) in [(points.first(), FRAME.left, 0.0), (points.last(), FRAME.right, 1.0)] {
        marks.extend(
            point
                .and_then(|point| point.scan.measured_at.local.get(..16))
                .map(|time| Mark::label([across, FRAME.bottom + 18.0], time, anchor)),
        );
    }
    marks.extend(legend(levels, points.iter().any(|point| point.signal.is_some())));
    Figure { description: title, size: SIZE, marks }
}

fn in_words(chart: &Chart) -> String {
    let count = chart.values_mm.len();
    let Some(process) = chart.process else {
        return format!("Control limits need {FEWEST} values, and there are {count}.");
    };
    let ppk = chart.ppk.map_or(String::new(), |ppk| format!(" Ppk is {ppk:.2}."));
    let verdict = match (chart.is_stable, chart.cpk, chart.is_capable) {
        (Some(false), ..) => {
            "Not stable: the values drift or jump by more than chance explains, so no Cpk is given.".to_owned()
        }
        (_, Some(cpk), Some(true)) => format!("Stable and capable. Cpk is {cpk:.2}."),
        (_, Some(cpk), _) => format!("Stable but not capable, which needs {CAPABLE} of both indices. Cpk is {cpk:.2}."),
        _ => "Stable. Its capability needs limits, and values that vary.".to_owned(),
    };
    format!(
        "{verdict}{ppk} Over {count} values the mean is {:.4} mm, and σ is {:.4} mm from the moving range and {:.4} mm overall.",
        process.mean_mm, process.sigma_mm, process.overall_sigma_mm
    )
}

fn blocks(chart: &Chart, scans: &[ScanRecord]) -> [Block; 3] {
    let values: Vec<f64> = chart.values_mm.iter().map(|each| each.1).collect();
    let signals = chart.signals.iter().map(|signal| signal.map(|signal| signal.label()));
    let individuals: Vec<Point> =
        scans.iter().zip(&values).zip(signals).map(|((scan, &value), signal)| Point { scan, value, signal }).collect();
    let both = |limits: Option<Interval>| limits.map_or(Vec::new(), |limits| vec![limits.min, limits.max]);
    let mean = |values| Level { name: "mean", values, colour: GREEN, is_dashed: false };
    let control = |values| Level { name: "control limit", values, colour: AMBER, is_dashed: true };
    let levels = [
        mean(Vec::from_iter(chart.process.map(|process| process.mean_mm))),
        control(both(chart.process.map(|process| process.control_limits()))),
        Level { name: "tolerance", values: both(chart.limits_mm), colour: RED, is_dashed: false },
    ];

    let [usual, most] = [0, 1].map(|level| chart.process.map(|process| process.range_levels()[level]));
    let range = |(scan, value): (_, f64)| Point {
        scan,
        value,
        signal: most.filter(|most| value > most + 1e-9).map(|_| "beyond the control limit"),
    };
    let ranges: Vec<Point> = scans.iter().skip(1).zip(moving_ranges(&values)).map(range).collect();
    let name = chart.feature.label();
    [
        Block::Heading(format!("The {name}, held to {}", chart.held_to.as_deref().unwrap_or("no specification"))),
        Block::Text(in_words(chart)),
        Block::Figures(vec![
            figure(format!("Each {name}, mm"), &individuals, &levels),
            figure(
                "Moving range: the step from one value to the next, mm".to_owned(),
                &ranges,
                &[mean(Vec::from_iter(usual)), control(Vec::from_iter(most))],
            ),
        ]),
    ]
}

pub fn charts(Charts { scans, charts, .. }: &Charts) -> Vec<Block> {
    charts.iter().flat_map(|chart| blocks(chart, scans)).collect()
}

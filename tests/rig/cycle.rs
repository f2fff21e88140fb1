//! Motion, light and capture.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::time::Duration;

use pitchline_devices::Devices;
use pitchline_imaging::frame::Light;
use pitchline_numerics::units::{Millimetres, Radians, Steps};
use pitchline_results::verdict::Verdict;
use pitchline_rig::config::{Config, EXAMPLE};
use pitchline_rig::cycle::{STAGE_LOST_STEPS, State, TURN_NOT_CLOSED};
use pitchline_rig::machine::{Rig, Signal};
use pitchline_scan::manifest::Job;
use pitchline_twin::board::{Fault, Twin};
use pitchline_twin::finish::Finish;
use pitchline_twin::studio::Lights;
use pitchline_vision::Detector;

use crate::support::*;

#[test]
fn each_frame_records_where_the_motors_really_were_and_which_light_was_on() {
    for start in [59.0, 23.7, 0.0, -0.5] {
        let (twin, mut rig) = bench(start, |config| config.plan.stations_mm = vec![Millimetres(9.0), Millimetres(4.0)]);
        let (mut really, mut states) = (Vec::new(), Vec::new());
        let watch = |state, _: &_| {
            let bench = twin.bench();
            if matches!(states.last(), Some(State::Exposing { .. })) {
                really.push((bench.chuck.position, bench.stage.position, bench.lights));
            }
            states.push(state);
        };
        let manifest = rig.scan(Job::default(), watch).unwrap().recording.manifest;
        let gearing = rig.config.gearing;
        let recorded = manifest.frames.iter().map(|frame| {
            let lights = if frame.light == Light::Front { Lights::FRONT } else { Lights::BACK };
            (gearing.steps_to_turn(frame.chuck_angle_rad), gearing.steps_to_rise(frame.stage_height_mm), lights)
        });
        assert_eq!(recorded.collect::<Vec<_>>(), really);
        assert_eq!((really.len(), really[13].0, really[13].1), (14, Steps(28_800 + 21_600), Steps(3200)));
        assert_eq!(
            states[..3],
            [State::Homing, State::Moving { frame: 0, of: 14 }, State::Exposing { frame: 0, of: 14 }]
        );
        assert!(manifest.assurance.faults.is_empty() && twin.bench().chuck.steps_backwards == 0);
        assert_eq!((rig.lateness.pulses > 2 * 28_800, rig.lateness.late), (true, 0));
        assert_at_rest(&twin);
    }
}

#[test]
fn a_turn_that_does_not_end_where_it_began_is_a_fault_of_the_scan() {
    for finish in [Finish::ZINC, Finish::STEEL, Finish::BLACK_OXIDE, Finish::BRASS] {
        for width in [320, 880] {
            // A motor slips by four full steps at the least.
            for lost in [0, 64, 640, 14_400] {
                let (twin, mut config) = twin(width, 5.0);
                (config.plan.front_views, config.plan.back_views) = (2, 0);
                twin.bench().part.finish = finish;
                twin.bench().fault = Some(Fault::LosesStepsAtFrame(1, Steps(lost)));
                let faults = scan(&mut Rig::new(config, twin.devices()).unwrap()).unwrap().manifest.assurance.faults;
                assert_eq!(faults == [TURN_NOT_CLOSED], lost > 0, "{lost} steps at {width} px on {finish:?}");
            }
        }
    }
}

#[test]
fn steps_that_the_stage_lost_on_its_way_up_are_a_fault_of_the_scan() {
    // Before the first frame, so that no picture shows them. A motor slips by four full steps at the least.
    for (station, lost) in [(4.0, 0), (0.0, 0), (0.1, 0), (4.0, 32), (4.0, -32), (0.1, 32), (4.0, 2000), (4.0, -2000)] {
        let (twin, mut rig) = bench(5.0, |config| config.plan.stations_mm = vec![Millimetres(station)]);
        twin.bench().fault = Some(Fault::StageLosesStepsAtFrame(0, Steps(lost)));
        let faults = scan(&mut rig).unwrap().manifest.assurance.faults;
        assert_eq!(faults.contains(&STAGE_LOST_STEPS.to_owned()), lost != 0, "{lost} steps at {station} mm");
    }
}

#[test]
fn no_motor_moves_before_its_driver_has_tuned_itself() {
    let (twin, mut rig) = bench(5.0, |_| {});
    scan(&mut rig).unwrap();
    let bench = twin.bench();
    assert_eq!((bench.chuck.lost_steps, bench.stage.lost_steps), (0, 0));
}

#[test]
fn the_emergency_stop_holds_the_motors_of_a_rig_that_does_not_see_it() {
    let (twin, config) = twin(160, 5.0);
    let mut rig = Rig::new(config, Devices { emergency_stop: None, ..twin.devices() }).unwrap();
    let press = |state, _: &_| twin.bench().is_stopped |= matches!(state, State::Moving { frame: 3, .. });
    let faults = rig.scan(Job::default(), press).unwrap().recording.manifest.assurance.faults;
    assert_eq!(faults, [TURN_NOT_CLOSED, STAGE_LOST_STEPS]);
    assert_eq!(twin.bench().chuck.position, Steps(7200));
}

#[test]
#[cfg(target_os = "linux")]
fn marking_has_the_priority_of_the_rest_so_that_other_programs_cannot_starve_it() {
    let niceness = |task: &std::path::Path| {
        let figures = std::fs::read_to_string(task.join("stat")).ok()?;
        let (name, rest) = figures.rsplit_once(')')?;
        Some((name.ends_with("(marking"), rest.split(' ').nth(17)?.to_owned()))
    };
    let mut marking = Vec::new();
    let watch = |_| {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        marking.extend(tasks.filter_map(|task| niceness(&task.path())).filter(|task| task.0).map(|task| task.1));
    };
    bench(5.0, |_| {}).1.scan_and_mark(Job::default(), &Detector::load(None).unwrap(), watch).unwrap();
    let own = niceness("/proc/thread-self".as_ref()).unwrap().1;
    assert!(!marking.is_empty() && marking.iter().all(|each| *each == own), "{marking:?}");
}

#[test]
fn without_a_ramp_or_with_the_wrong_gearing_no_full_turn_is_made() {
    let changes: [fn(&mut Rig<Twin>); 2] =
        [|rig| rig.config.motion.chuck.acceleration = 1e9, |rig| rig.config.gearing.steps_per_turn = 25_600];
    for change in changes {
        let mut rig = bench(5.0, |_| {}).1;
        change(&mut rig);
        assert_eq!(scan(&mut rig).unwrap().manifest.assurance.faults, [TURN_NOT_CLOSED]);
    }
}

#[test]
fn no_picture_is_kept_while_the_part_still_swings() {
    let (twin, mut rig) = bench(5.0, |_| {});
    twin.bench().ringing = Duration::from_millis(600);
    let mut exposing_since = None;
    let watch = |state, _: &_| {
        let now = twin.bench().clock;
        // The second frame follows no move.
        assert!(exposing_since.take().is_none_or(|since| now - since > Duration::from_millis(600)));
        exposing_since = matches!(state, State::Exposing { frame: 0 | 2.., .. }).then_some(now);
    };
    rig.scan(Job::default(), watch).unwrap();
    twin.bench().ringing = Duration::from_secs(60);
    assert!(format!("{:#}", scan(&mut rig).unwrap_err()).contains("does not come to rest"));
}

#[test]
fn a_bounce_or_a_stuck_button_starts_nothing_and_a_press_starts_one_scan() {
    let (twin, mut rig) = bench(5.0, |_| {});
    for (from, to) in [(0, 500), (600, 610), (1000, 1004), (1012, 1200), (1206, 1212)] {
        twin.press_button(Duration::from_millis(from)..Duration::from_millis(to));
    }
    let presses = (0..300).filter(|_| rig.poll_button().unwrap()).map(|_| twin.bench().clock.as_millis());
    assert_eq!(presses.collect::<Vec<_>>(), [1045]);
}

#[test]
fn a_held_button_the_emergency_stop_and_a_signal_each_end_a_scan() {
    type Interruption = fn(&Twin, &std::sync::atomic::AtomicBool);
    let hold: Interruption = |twin, _| {
        let now = twin.bench().clock;
        twin.press_button(now..now + Duration::from_millis(1600));
    };
    let interruptions: [(Interruption, &str, u64); 3] = [
        (hold, "the button was held", 1570),
        (|twin, _| twin.bench().is_stopped = true, "emergency stop", 1),
        (|_, shutdown| shutdown.store(true, Ordering::Relaxed), "the program is ending", 1),
    ];
    for (interrupt, cause, within_ms) in interruptions {
        let (twin, mut rig) = bench(5.0, |_| {});
        let (shutdown, mut at) = (rig.guard.shutdown.clone(), Duration::ZERO);
        let watch = |state, _: &_| {
            if state == (State::Moving { frame: 2, of: 7 }) {
                at = twin.bench().clock;
                interrupt(&twin, &shutdown);
            }
        };
        assert!(format!("{:#}", rig.scan(Job::default(), watch).err().unwrap()).contains(cause));
        assert!(twin.bench().clock - at < Duration::from_millis(within_ms), "{cause}");
        assert_at_rest(&twin);
    }
}

#[test]
fn a_panic_leaves_the_motors_lights_and_lamps_off() {
    let (twin, mut rig) = bench(5.0, |_| {});
    rig.show(Signal::Verdict(Verdict::Pass)).unwrap();
    let work = move || rig.scan(Job::default(), |state, _| assert!(!matches!(state, State::Exposing { .. }))).is_ok();
    assert!(catch_unwind(AssertUnwindSafe(work)).is_err());
    assert_at_rest(&twin);
    assert_eq!(twin.bench().lamps, [false; 3]);
}

#[test]
fn a_fault_names_its_cause_and_leaves_the_rig_at_rest() {
    let faults = [
        (Fault::HomeSwitchNeverCloses, "did not reach the home switch"),
        (Fault::HomeSwitchStuckClosed, "stays closed"),
        (Fault::CameraFailsAtFrame(3), "frame 3 was not captured"),
    ];
    for (fault, cause) in faults {
        let (twin, mut rig) = bench(5.0, |_| {});
        twin.bench().fault = Some(fault);
        assert!(scan(&mut rig).unwrap_err().to_string().contains(cause));
        assert_at_rest(&twin);
        twin.bench().fault = None;
        assert!(scan(&mut rig).is_ok());
    }
}

#[test]
fn the_stage_keeps_within_its_travel_and_the_chuck_never_turns_back() {
    let (twin, mut rig) = bench(5.0, |_| {});
    rig.home().and_then(|()| rig.turn_to(Radians(1.0))).unwrap();
    for height in [-0.01, 60.01, f64::NAN] {
        assert!(rig.raise_to(Millimetres(height)).unwrap_err().to_string().contains("beyond the stage's travel"));
    }
    assert!(rig.turn_to(Radians(0.5)).is_err());
    assert_eq!(twin.bench().stage.position, Steps(0));
}

#[test]
fn a_scan_with_the_default_plan_keeps_to_its_simulated_time() {
    type Change = fn(&mut Config);
    let plans: [(&str, Change, f64); 3] = [
        ("with its survey", |config| config.plan.stations_mm.clear(), 9.6),
        ("at 10 mm", |config| config.plan.stations_mm = vec![Millimetres(10.0)], 8.4),
        ("at 1 mm", |config| config.plan.stations_mm = vec![Millimetres(1.0)], 7.0),
    ];
    for (name, change, most_seconds) in plans {
        let (twin, mut config) = twin(320, 0.0);
        config.plan = Config::parse(EXAMPLE).unwrap().plan;
        change(&mut config);
        let mut bench = twin.bench();
        bench.part.thread_length = 5.0;
        bench.part.part_to_world.translation.z =
            config.plan.stations_mm.first().map_or(15.0, |station| station.0 + 3.0);
        drop(bench);
        let recording = scan(&mut Rig::new(config, twin.devices()).unwrap()).unwrap();
        let seconds = twin.bench().clock.as_secs_f64();
        println!("{} frames {name} in {seconds:.2} simulated seconds", recording.files.len());
        assert!(
            recording.files.len() == 32 && recording.manifest.assurance.faults.is_empty() && seconds <= most_seconds
        );
    }
}

#[test]
fn an_empty_chuck_and_a_thread_beyond_the_stage_are_refused() {
    for (tip, cause) in [(-20.0, "no thread was found"), (40.0, "beyond the stage's travel")] {
        let (twin, mut rig) =
            bench(0.0, |config| (config.plan.stations_mm, config.motion.stage_travel_mm.0) = (Vec::new(), 20.0));
        twin.bench().part.part_to_world.translation.z = tip;
        assert!(scan(&mut rig).is_err_and(|error| error.to_string().contains(cause)), "{cause}");
    }
}

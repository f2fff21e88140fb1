//! What a command may replace, and what it leaves when it fails.

use std::fs;

use crate::support::*;

#[test]
fn a_users_own_file_is_never_replaced_and_an_earlier_result_is() {
    let points: Vec<_> = (0..900).map(|index| [f64::from(index % 30), f64::from(index / 30), 0.0].into()).collect();
    let folder = saved(&points);
    let commands = [
        ("filter cloud.ply --method sor --out kept.ply", "kept.ply"),
        ("normals cloud.ply --out normals.ply", "normals.ply"),
        ("anomalies cloud.ply --out a", "a/points.ply"),
        ("measure cloud.ply --out b", "b/report.html"),
        ("measure cloud.ply --out c", "c/report.json"),
    ];
    for (command, name) in commands {
        let own = folder.path().join(name);
        pitchline_files::write(&own, b"mine").unwrap();
        assert_refused(folder.path(), command, "is not Pitchline's to replace");
        assert_eq!(fs::read(&own).unwrap(), b"mine");
        fs::remove_file(&own).unwrap();
        assert!([(); 2].map(|()| run(folder.path(), command).status).iter().all(|&status| status != 2), "{command}");
    }
}

#[test]
fn an_export_that_fails_part_of_the_way_leaves_nothing() {
    let folder = stored(&SOUND_SCAN);
    assert_refused(folder.path(), "export yolo scan absent --out set", "absent is missing");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn each_command_has_an_example_and_a_completion() {
    let (here, script) = (std::env::temp_dir(), run(&std::env::temp_dir(), "completions bash").output);
    let help = run(&here, "--help").output;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    for command in
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|name| !["", "help"].contains(name))
    {
        assert!(
            run(&here, &format!("{command} --help")).output.contains("Example") && script.contains(command),
            "{command}"
        );
    }
}

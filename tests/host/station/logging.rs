//! What `serve` writes to standard error.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use super::*;

/// Of a station that warns of a damaged scan as it starts. A file stands in for the journal's stream.
fn log_of(options: &[&str], is_journal: bool) -> String {
    let folder = tempdir().unwrap();
    fs::create_dir_all(folder.path().join("pitchline-data/scan-0001")).unwrap();
    let path = folder.path().join("log");
    let log = File::create(&path).unwrap();
    let about = log.metadata().unwrap();
    // A program that a service starts inherits the variable, wherever its own output goes.
    let stream = if is_journal { format!("{}:{}", about.dev(), about.ino()) } else { "0:0".to_owned() };

    let mut command = Command::new(PROGRAM);
    command.args(["serve", "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"]).args(options);
    command.current_dir(&folder).env("JOURNAL_STREAM", stream).env_remove("PITCHLINE_LOG");
    let mut station = Running(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
    let mut greeting = BufReader::new(station.0.stdout.take().unwrap()).lines();
    assert!(greeting.next().unwrap().unwrap().starts_with("Listening on"));
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_warning_has_its_level_in_a_file_and_its_priority_in_the_journal() {
    assert!(log_of(&[], false).contains(" WARN  scan-0001 is left out"));
    assert!(log_of(&[], true).starts_with("<4>scan-0001 is left out"));
}

#[test]
fn what_lies_below_the_chosen_level_is_left_out() {
    assert_eq!(log_of(&["--log-level", "error"], false), "");
}

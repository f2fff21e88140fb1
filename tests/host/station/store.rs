//! What the station keeps.

use std::fs;

use pitchline_results::verdict::Verdict;

use super::*;

#[test]
fn a_killed_station_finishes_its_queue_and_a_bad_scan_holds_up_no_other() {
    let mut host = Host::start("");
    let rig = host.pair("A");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = rig.connect().await.unwrap();
        for scan in [
            &*SOUND_SCAN,
            &blank_scan("changed", 1, 100),
            &blank_scan("deadly", 1, 100),
            &blank_scan("unnamed", 1, 100),
        ] {
            connection.upload(scan, |_, _| {}).await.unwrap();
        }
    });
    host.process = None;
    // As if the kill had come before any inspection ended, and between the last scan's row and its folder's name.
    host.sql("UPDATE scans SET queued = 1, attempts = 5 * (id = 3); UPDATE scans SET digest = 'last' WHERE id = 4");
    fs::rename(host.data("scan-0004"), host.data("incoming/last")).unwrap();
    let picture = SOUND_SCAN.files[0].clone();
    fs::write(host.data("scan-0002/images/front/000.jpg"), picture).unwrap();
    host.restart();
    wait_until("the queue is empty", || host.found("", "is_queued") == [false; 4]);
    assert_eq!(host.found("", "verdict"), ["undecided", "undecided", "undecided", "pass"]);
    assert!(host.get("/scans/2").contains("has changed since it was captured"));
    assert!(host.get("/scans/3").contains("stopped 5 times"));
    assert!(Recording::load(&host.data("scan-0004")).is_ok());
    assert_refused(host.path(), "serve --listen 127.0.0.1:0 --web 127.0.0.1:0", "another `pitchline serve`");
}

#[test]
fn inspecting_again_adds_a_result_with_its_recipe_and_replaces_none() {
    let host = Host::start("--thread M8-6g-LH");
    host.pair("A").send(&as_part(&SOUND_SCAN, "Stud 8/L", "1"), |_| {}).unwrap();
    let first = fs::read(host.data("scan-0001/report/report.json")).unwrap();
    assert!(host.run("reinspect scan-0001").contains("PASS"));
    fs::create_dir(host.data("recipes")).unwrap();
    fs::write(host.data("recipes/stud 8_l.TOML"), "thread = 'M10'").unwrap();
    assert_eq!(host.request("POST /api/scans/1/inspect", &[], "").0, 202);
    wait_until("it is inspected", || host.found("", "is_queued") == [false]);
    let results = host.json("/api/scans/1")["results"].as_array().unwrap().clone();
    let seen: Vec<_> =
        results.iter().map(|each| json!([each["measurement"]["verdict"], each["recipe"], each["report"]])).collect();
    let stated = "thread = \"M8-6g-LH\"\n";
    assert_eq!(
        json!(seen),
        json!([["pass", stated, "report"], ["pass", stated, "report-0001"], ["fail", "thread = 'M10'", "report-0002"]])
    );
    assert_eq!(fs::read(host.data("scan-0001/report/report.json")).unwrap(), first);
}

#[test]
fn a_failed_check_flags_the_scans_since_the_last_good_one_and_the_rig_passes_nothing() {
    let host = Host::start("");
    let (rig, other) = (host.pair("A"), host.pair("B"));
    let send = |rig: &HostClient, serial: &str| rig.send(&blank_scan(serial, 1, 100), |_| {}).unwrap();
    send(&rig, "before");
    host.run("checked A passed");
    send(&rig, "since");
    send(&other, "elsewhere");
    assert!(host.run("checked A failed").starts_with("1 scans"));
    assert_eq!(rig.send(&as_part(&SOUND_SCAN, "stud", "after"), |_| {}).unwrap().verdict, Verdict::Undecided);
    host.run("checked A passed");
    send(&rig, "mended");
    assert_eq!(host.found("verdict=flagged", "serial"), ["after", "since"]);
    assert_refused(host.path(), "checked C failed", "no rig is named");
}

#[test]
fn a_backup_of_a_running_station_restores_whole() {
    let host = Host::start("");
    let rig = host.pair("A");
    rig.send(&SOUND_SCAN, |_| {}).unwrap();
    host.run("backup --out saved");
    assert_refused(host.path(), "restore saved", "exists already");
    let mut restored = Host::stopped("");
    restored.run(&format!("restore {}", host.path().join("saved").display()));
    restored.restart();
    let body = |host: &Host| host.get("/scans/1").split_once("<main>").unwrap().1.to_owned();
    assert_eq!(body(&restored), body(&host));
    assert_eq!(restored.json("/api/scans/1"), host.json("/api/scans/1"));
    HostClient { host: Some(restored.link.to_string()), ..rig }.send(&blank_scan("2", 1, 100), |_| {}).unwrap();
    fs::write(host.path().join("saved/scan-0001/images/front/000.jpg"), &SOUND_SCAN.files[2]).unwrap();
    assert_refused(host.path(), "restore saved --data third", "000.jpg has changed");
}

#[test]
fn photos_go_only_under_a_rule_and_only_from_old_passes() {
    let mut host = Host::start("");
    let rig = host.pair("A");
    (1..=4).for_each(|serial| drop(rig.send(&blank_scan(&serial.to_string(), 1, 100), |_| {}).unwrap()));
    // As if the clock had jumped a year on.
    host.sql("UPDATE scans SET verdict = iif(id = 2, 'fail', 'pass'), strays = id = 3, received_at = received_at - (id < 4) * 365 * 86400");
    host.sql("DELETE FROM working_days; INSERT INTO working_days VALUES (date('now', '-365 days'))");
    host.options = "--remove-photos-after 30".to_owned();
    host.restart();
    wait_until("it has tidied", || host.count("working_days") == 2);
    // The queue takes this only after it has finished tidying.
    host.pair("B").send(&blank_scan("5", 1, 100), |_| {}).unwrap();
    assert!(host.found("", "has_photos") == [true; 5]);
    (1..=31)
        .for_each(|days| host.sql(&format!("INSERT OR IGNORE INTO working_days VALUES (date('now', '-{days} days'))")));
    host.restart();
    wait_until("photos go", || host.found("", "has_photos") == [true, true, true, true, false]);
    assert!(!host.data("scan-0001/images").exists() && host.data("scan-0002/images").exists());
    assert!(host.get("/scans/1").contains("removed under"));
}

#[test]
fn a_folder_from_before_the_history_opens_whole_and_a_newer_history_is_refused() {
    let (mut host, stored) = (Host::stopped(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored"));
    let scan = Recording::load(&stored.join("scan-v1")).unwrap();
    ["scan-0001", "scan-0003"].into_iter().for_each(|name| scan.store(&host.data(name)).unwrap());
    ["scan-0001/report", "scan-0004"].into_iter().for_each(|name| fs::create_dir(host.data(name)).unwrap());
    fs::copy(stored.join("report-v1.json"), host.data("scan-0001/report/report.json")).unwrap();
    host.restart();
    host.pair("A").send(&blank_scan("new", 1, 100), |name| assert_eq!(name, "scan-0005")).unwrap();
    assert_eq!(host.found("", "verdict"), ["undecided", "undecided", "fail"]);
    assert_eq!(host.json("/api/scans/1")["results"][0]["measurement"]["defects"].as_array().unwrap().len(), 4);
    host.sql("PRAGMA user_version = 3");
    assert_refused(host.path(), "pair B", "update Pitchline");
}

#[test]
fn the_history_is_searched_by_each_field_and_odd_text_is_only_text() {
    let host = Host::start("");
    let rig = host.pair("A");
    for (part, serial) in [("Bolt 100%", "1"), ("bolt 1000", "2"), ("'; DROP TABLE scans; --", "3")] {
        let mut scan = as_part(&blank_scan("", 1, 100), part, serial);
        scan.manifest.job.lot = Some(format!("lot {serial}"));
        rig.send(&scan, |_| {}).unwrap();
    }
    host.sql("UPDATE scans SET verdict = 'fail', day = '2026-03-31' WHERE id = 2");
    let searches: [(&str, &[&str]); 10] = [
        ("part=BOLT", &[]),
        ("part=+BOLT+1000", &["2"]),
        ("part=BOLT*", &["2", "1"]),
        ("part=*100%25", &["1"]),
        ("part=%27%3B+DROP*", &["3"]),
        ("lot=lot+1", &["1"]),
        ("serial=3&verdict=Undecided", &["3"]),
        ("from=2026-03-31&to=2026-03-31", &["2"]),
        ("to=2026-03-30", &[]),
        ("before=2", &["1"]),
    ];
    searches.into_iter().for_each(|(query, serials)| assert_eq!(host.found(query, "serial"), serials, "{query}"));
    for query in ["from=31.03.2026", "to=2026-02-30", "verdict=good", "prat=x"] {
        assert_eq!(host.request(&format!("GET /api/scans?{query}"), &[], "").0, 400, "{query}");
    }
}

#[test]
fn a_result_that_is_out_of_control_is_flagged() {
    let host = Host::start("");
    let rig = host.pair("A");
    let send = |serial: &str| rig.send(&as_part(&SOUND_SCAN, "stud", serial), |_| {}).unwrap();
    let diameter = send("first").thread.unwrap().pitch_diameter_mm;
    host.repeat_first_scan(20);
    send("alike");
    let chart = &host.json("/api/charts?part=STUD")[0];
    assert!(
        (chart["process"]["mean_mm"].as_f64().unwrap() - diameter).abs() < 1e-3 && chart["cpk"].as_f64().unwrap() > 1.0
    );
    host.sql("UPDATE scans SET pitch_diameter = pitch_diameter - 0.02");
    send("stray");
    assert_eq!(host.found("verdict=flagged", "serial"), ["stray"]);
}

#[test]
fn a_history_of_format_1_opens_whole() {
    let mut host = Host::stopped("");
    fs::create_dir(host.data("")).unwrap();
    host.sql(&format!("PRAGMA foreign_keys = OFF; {}", include_str!("../../stored/station-v1.sql")));
    host.restart();
    let record = host.json("/api/scans/1");
    let (scan, result) = (&record["scan"], &record["results"][0]);
    let kept = json!([
        scan["rig"],
        scan["verdict"],
        scan["calibration_in_doubt"],
        result["recipe"],
        result["settlement"]["reason"]
    ]);
    assert_eq!(kept, json!(["Bench", "fail", true, "thread = \"M8\"\n", "gauged"]));
    assert_eq!(json!([scan["measured_verdict"], scan["disposition"]["who"]]), json!(["undecided", "QE"]));
    assert_eq!(host.json("/api/lot?part=M12+stud&lot=7")["counts"]["failed"], 1);
    assert_eq!(host.count("log"), 2);
}

#[test]
fn the_password_of_format_1_still_opens_the_station_and_a_backup_of_it_restores() {
    let mut host = Host::stopped("");
    assert!(host.with_password("password --data new", "long enough"));
    fs::create_dir(host.data("")).unwrap();
    host.sql(&format!("PRAGMA foreign_keys = OFF; {}", include_str!("../../stored/station-v1.sql")));
    let new = host.path().join("new/history.sqlite");
    host.sql(&format!(
        "ATTACH '{}' AS new; INSERT INTO settings SELECT * FROM new.settings WHERE key = 'password'",
        new.display()
    ));
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/scan-v2");
    Recording::load(&stored).unwrap().store(&host.data("scan-0001")).unwrap();
    host.run("restore pitchline-data --data restored");
    host.options = "--data restored".to_owned();
    host.restart();
    assert_eq!(host.request("GET /scans/1", &[], "").0, 401);
    assert_eq!(host.request("GET /scans/1", &[&basic("anyone:long enough")], "").0, 200);
}

#[test]
fn a_station_whose_history_is_lost_refuses_to_start() {
    let mut host = Host::start("");
    host.pair("A").send(&blank_scan("1", 1, 100), |_| {}).unwrap();
    host.process = None;
    ["history.sqlite", "history.sqlite-wal"].iter().for_each(|name| drop(fs::remove_file(host.data(name))));
    for _ in ["deleted", "emptied"] {
        assert_refused(host.path(), "serve --listen 127.0.0.1:0 --web 127.0.0.1:0", "pitchline restore");
        fs::write(host.data("history.sqlite"), "").unwrap();
    }
}

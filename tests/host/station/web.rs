//! The page: who may use it, and what its buttons do.

use base64::prelude::*;
use pitchline_scan::region::DefectKind;
use pitchline_vision::Detector;

use super::*;

const HOSTILE: &str = r#"<img src=x onerror="document.title='run'">"#;

#[test]
fn the_page_leaves_loopback_only_with_a_password() {
    let host = Host::stopped("");
    // The link's port is taken, so nothing would be opened even if the page's address were let through.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_refused(
        host.path(),
        &format!("serve --listen {} --web 0.0.0.0:0", taken.local_addr().unwrap()),
        "no password is set",
    );
    let host = Host::start("");
    let mut setting = Command::new(PROGRAM)
        .arg("password")
        .current_dir(host.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    setting.stdin.take().unwrap().write_all("läng: enough\r\n".as_bytes()).unwrap();
    assert!(setting.wait().unwrap().success());
    let status = |login: &str| {
        host.request("GET /api/scans", &[&format!("Authorization: Basic {}", BASE64_STANDARD.encode(login))], "").0
    };
    assert_eq!(
        [status("x:läng: enough"), status("x:wrong"), status(":läng: enough"), status("")],
        [200, 401, 200, 401]
    );
    assert_eq!(host.request("GET /", &[], "").0, 401);
}

#[test]
fn a_person_settles_an_undecided_result_once_and_the_original_stays() {
    let host = Host::start("");
    host.pair("A").send(&as_part(&blank_scan("", 1, 100), HOSTILE, HOSTILE), |_| {}).unwrap();
    let settle = |verdict: &str, name: &str| {
        let decision = serde_json::json!({"verdict": verdict, "name": name, "reason": HOSTILE});
        host.request("POST /api/results/1/settle", &[], &decision.to_string()).0
    };
    assert_eq!(
        [settle("pass", " "), settle("undecided", "QE"), settle("pass", "QE"), settle("fail", "QE")],
        [400, 400, 200, 400]
    );
    let record = host.json("/api/scans/1");
    let result = &record["results"][0];
    let kept = [&record["scan"]["verdict"], &result["measurement"]["verdict"], &result["settlement"]["name"]];
    assert_eq!(kept, ["pass", "undecided", "QE"]);
    for page in ["/", "/live", "/scans/1", "/?part=%22%3E%3Cimg+src%3Dx", "/chart?part=%3Cimg+src%3Dx"] {
        let page = host.get(page);
        assert!(page.contains("&lt;img src=x") && !page.contains("<img src=x"));
    }
}

/// With PITCHLINE_SCREENSHOTS set to a folder, pictures and a print of each page go there.
#[test]
#[ignore = "needs Chromium"]
fn the_pages_work_in_a_browser() {
    let host = Host::start("");
    let (_, mut rig) = rig_on(&part(&DefectKind::CLASSES), |_| {});
    let damaged = rig.scan_and_mark(Job::default(), &Detector::load(None).unwrap(), |_| {}).unwrap().recording;
    let host_client = host.pair("Bench-1");
    let (twin, config) = crate::rig::small_rig(&host.path().join("rig"), part(&[]));
    host.pair("Bench-2").save(&config.state.join("pairing.json")).unwrap();
    let _ready = crate::rig::start(&twin, &config);
    host_client.send(&as_part(&SOUND_SCAN, "M8 stud", "first"), |_| {}).unwrap();
    host.repeat_first_scan(24);
    host_client.send(&as_part(&damaged, "M8 stud", HOSTILE), |_| {}).unwrap();
    host_client.send(&blank_scan("blank", 1, 100), |_| {}).unwrap();
    let pages = [
        ("overview", "/", "<span>ready</span>"),
        ("scan", "/scans/26", " points and 3 defects"),
        ("undecided", "/scans/27", "Settle"),
        ("chart", "/chart?part=M8+stud", "Cpk"),
    ];
    for (name, path, expected) in pages {
        let browse = |options: &[String]| {
            let mut chromium = Command::new("chromium");
            chromium.args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--no-first-run",
            ]);
            chromium.args([
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--no-proxy-server",
                "--disable-component-update",
            ]);
            chromium.args(["--virtual-time-budget=2500", "--window-size=1120,2900", "--hide-scrollbars"]).args(options);
            chromium.arg(format!("--user-data-dir={}", host.path().join("browser").display()));
            String::from_utf8(chromium.arg(format!("http://{}{path}", host.web)).output().unwrap().stdout).unwrap()
        };
        let page = browse(&["--dump-dom".to_owned()]);
        assert!(
            page.contains(expected) && page.contains("· Pitchline</title>") && !page.contains("does not answer"),
            "{name}: {page}"
        );
        if let Ok(folder) = std::env::var("PITCHLINE_SCREENSHOTS") {
            browse(&[format!("--screenshot={folder}/{name}.png"), format!("--print-to-pdf={folder}/{name}.pdf")]);
        }
    }
}

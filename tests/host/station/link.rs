//! Pairing and transfers.

use pitchline_link::{HostConnection, Pairing};
use pitchline_results::verdict::Verdict;

use super::*;

fn refusal<T>(result: anyhow::Result<T>) -> String {
    format!("{:#}", result.err().expect("it was not refused"))
}

#[test]
fn a_scan_is_stored_whole_and_once_and_its_measurement_comes_back() {
    let host = Host::start("");
    let rig = host.pair("A");
    let measurement = rig.send(&SOUND_SCAN, |name| assert_eq!(name, "scan-0001")).unwrap();
    assert_eq!(measurement.verdict, Verdict::Pass);
    assert_eq!(Recording::load(&host.data("scan-0001")).unwrap(), *SOUND_SCAN);
    assert_eq!(read_report(&host.data("scan-0001/report")), measurement);
    assert_eq!(rig.send(&SOUND_SCAN, |name| assert_eq!(name, "scan-0001")).unwrap(), measurement);
    assert_eq!(host.found("", "rig"), ["A"]);
}

#[test]
fn a_damaged_scan_is_refused_and_the_station_goes_on() {
    let host = Host::start("");
    TcpStream::connect(host.link).unwrap().write_all(b"not a rig\n").unwrap();
    let rig = host.pair("A");
    let changed = |change: fn(&mut Recording)| {
        let mut recording = SOUND_SCAN.clone();
        change(&mut recording);
        refusal(rig.send(&recording, |_| {}))
    };
    assert!(changed(|scan| scan.files.swap(2, 3)).contains("002.jpg has changed"));
    assert!(changed(|scan| scan.manifest.frames[0].file = "../elsewhere.jpg".to_owned()).contains("frame 0 is named"));
    assert!(host.found("", "id").is_empty());
}

#[test]
fn a_code_works_once_and_not_after_five_wrong_tries_or_ten_minutes() {
    let host = Host::start("");
    let pair = |code: &str| HostClient::pair(Some(host.link.to_string()), code);
    let code = host.code("A");
    assert_eq!(pair(&code.replace('-', " ")).unwrap().pairing.rig, "A");
    assert!(refusal(pair(&code)).contains("no code is open"));

    let code = host.code("B");
    let wrong = if code == "0000-0000" { "1111-1111" } else { "0000-0000" };
    (0..5).for_each(|_| assert!(refusal(pair(wrong)).contains("the code is wrong")));
    assert!(refusal(pair(&code)).contains("no code is open"));

    let code = host.code("B");
    host.sql("UPDATE rigs SET code_ends = code_ends - 601");
    assert!(refusal(pair(&code)).contains("run out"));
}

#[test]
fn an_unpaired_or_revoked_rig_can_neither_send_nor_read() {
    let (host, scan) = (Host::start(""), blank_scan("1", 2, 100));
    let (own, other) = (host.pair("A"), host.pair("B"));
    own.send(&scan, |_| {}).unwrap();
    for pairing in [
        Pairing { secret: other.pairing.secret, ..own.pairing.clone() },
        Pairing { rig: "C".to_owned(), ..own.pairing.clone() },
    ] {
        assert!(refusal(HostClient { pairing, ..own.clone() }.send(&scan, |_| {})).contains("not paired"));
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        assert!(refusal(other.connect().await.unwrap().verdict(1).await).contains("no such scan"));
        let mut open: HostConnection = own.connect().await.unwrap();
        assert!(open.verdict(1).await.unwrap().is_some());
        host.run("revoke A");
        assert!(refusal(open.verdict(1).await).contains("revoked"));
    });
    assert!(refusal(own.send(&blank_scan("2", 2, 100), |_| {})).contains("revoked"));
    assert_eq!(host.found("", "serial"), ["1"]);
}

#[test]
fn a_cut_transfer_resumes_and_nothing_of_it_can_be_read_on_the_way() {
    let (host, scan) = (Host::start(""), blank_scan("a secret serial", 10, 100_000));
    let relay = Relay::start(host.link, || 350_000);
    relay.route(host.pair("A")).send(&scan, |_| {}).unwrap();
    assert_eq!(Recording::load(&host.data("scan-0001")).unwrap(), scan);
    let (heard, total) = &*relay.heard.lock().unwrap();
    assert!((1_000_000..1_250_000).contains(total), "{total}");
    assert!(!heard.windows(8).any(|bytes| bytes == b"a secret" || bytes == [1; 8]));
}

//! `serve`, with a rig on the other end of the link.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};

use pitchline_core::manifest::Recording;
use pitchline_core::measurement::Verdict;
use pitchline_rig::deliver;
use tempfile::{TempDir, tempdir};

use crate::support::*;

struct Host {
    process: Child,
    address: SocketAddr,
    data: TempDir,
}

impl Host {
    fn start() -> Self {
        let data = tempdir().unwrap();
        let mut command = Command::new(PROGRAM);
        command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(data.path());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let greeting = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address = greeting.split([' ', ';']).nth(2).unwrap().parse().unwrap();
        Self { process, address, data }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn a_spooled_scan_is_stored_whole_and_its_measurement_comes_back() {
    let (host, spool) = (Host::start(), tempdir().unwrap());
    let spooled = deliver::spool(&SOUND_SCAN, spool.path()).unwrap();
    let mut stored = host.data.path().to_owned();
    let measurement = deliver::send_spooled(&SOUND_SCAN, &spooled, host.address, |name| stored.push(name)).unwrap();
    assert_eq!(measurement.verdict, Verdict::Pass);
    assert_eq!(Recording::load(&stored).unwrap(), *SOUND_SCAN);
    assert_eq!(read_report(&stored.join("report")), measurement);
    assert!(!spooled.exists());
}

#[test]
fn a_damaged_scan_is_refused_and_the_station_goes_on() {
    let host = Host::start();
    TcpStream::connect(host.address).unwrap().write_all(b"not a rig\n").unwrap();
    let refusal = |change: fn(&mut Recording)| {
        let mut recording = SOUND_SCAN.clone();
        change(&mut recording);
        deliver::send(&recording, host.address, |_| {}).unwrap_err().to_string()
    };
    assert!(refusal(|scan| scan.files.swap(2, 3)).contains("002.jpg has changed"));
    assert!(refusal(|scan| scan.manifest.frames[0].file = "../elsewhere.jpg".to_owned()).contains("frame 0 is named"));
    assert_eq!(fs::read_dir(host.data.path()).unwrap().count(), 0);
}

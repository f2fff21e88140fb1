//! `serve` on loopback, with rigs and a browser on the other end. The ignored tests need the programs that `.ci/run`
//! installs.

mod audit;
mod browser;
mod library;
mod link;
mod logging;
mod lots;
mod plant;
mod soak;
mod store;
mod web;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pitchline_imaging::frame::Light;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_rig::host_client::HostClient;
use pitchline_scan::manifest::{Job, Recording};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::*;

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

pub struct Host {
    process: Option<Running>,
    pub link: SocketAddr,
    pub web: SocketAddr,
    options: String,
    /// Holds `pitchline-data`.
    folder: TempDir,
}

impl Host {
    fn stopped(options: &str) -> Self {
        let any = ([127, 0, 0, 1], 0).into();
        Self { process: None, link: any, web: any, options: options.to_owned(), folder: tempdir().unwrap() }
    }

    pub fn start(options: &str) -> Self {
        let mut host = Self::stopped(options);
        host.restart();
        host
    }

    /// Kills it, and starts it on other ports.
    pub fn restart(&mut self) {
        self.process = None;
        let mut command = Command::new(PROGRAM);
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"])
            .args(self.options.split_whitespace());
        let process = command.current_dir(&self.folder).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = self.process.insert(Running(process)).0.stdout.take().unwrap();
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        self.link = lines.next().unwrap().split([' ', ';']).nth(2).unwrap().parse().unwrap();
        self.web = lines.next().unwrap().rsplit('/').next().unwrap().parse().unwrap();
    }

    pub fn id(&self) -> u32 {
        self.process.as_ref().unwrap().0.id()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn data(&self, name: &str) -> PathBuf {
        self.path().join("pitchline-data").join(name)
    }

    fn run(&self, arguments: &str) -> String {
        let run = run(self.path(), arguments);
        assert_ne!(run.status, 2, "{}", run.errors);
        run.output
    }

    pub fn code(&self, rig: &str) -> String {
        self.run(&format!("pair {rig}")).split_whitespace().last().unwrap().to_owned()
    }

    pub fn pair(&self, rig: &str) -> HostClient {
        HostClient::pair(Some(self.link.to_string()), &self.code(rig)).unwrap()
    }

    /// The status and the body. `headers` may replace Host.
    pub fn request(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let mut head = vec![format!("{line} HTTP/1.0"), format!("Content-Length: {}", body.len())];
        head.extend(headers.iter().chain(&["Content-Type: application/json"]).map(|header| header.to_string()));
        head.push(format!("Host: {}", self.web));
        let (mut stream, mut answer) = (TcpStream::connect(self.web).unwrap(), Vec::new());
        stream.write_all(format!("{}\r\n\r\n{body}", head.join("\r\n")).as_bytes()).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    /// The status and the answer.
    pub fn post(&self, path: &str, body: Value) -> (u16, String) {
        self.request(&format!("POST {path}"), &[], &body.to_string())
    }

    /// With an engineer's name and a reason.
    fn signed(&self, path: &str, mut body: Value) {
        (body["name"], body["reason"]) = ("QE".into(), "gauged".into());
        let (status, answer) = self.post(path, body);
        assert!(status < 300, "{path}: {answer}");
    }

    fn inspect_again(&self, scan: i64) -> Value {
        self.signed(&format!("/api/scans/{scan}/inspect"), json!({}));
        wait_until("it is inspected", || self.json(&format!("/api/scans/{scan}"))["scan"]["is_queued"] == false);
        self.json(&format!("/api/scans/{scan}"))
    }

    /// Runs a command that reads a password.
    fn with_password(&self, arguments: &str, password: &str) -> bool {
        let mut command = Command::new(PROGRAM);
        command
            .args(arguments.split(' '))
            .current_dir(self.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut setting = command.spawn().unwrap();
        setting.stdin.take().unwrap().write_all(format!("{password}\r\n").as_bytes()).unwrap();
        setting.wait().unwrap().success()
    }

    /// Adds the backlit photo of an M8 bolt with this pitch diameter. Each `number` gives other noise.
    fn add_photo(&self, number: u64, pitch_diameter: f32, options: &str) -> Run {
        photo(number, pitch_diameter).save(self.path().join("part.png")).unwrap();
        run(self.path(), &format!("add part.png --scale 0.03 --tone srgb {options}"))
    }

    pub fn get(&self, path: &str) -> String {
        let (status, body) = self.request(&format!("GET {path}"), &[], "");
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path)).unwrap()
    }

    /// One field of each scan that a search finds, newest first.
    pub fn found(&self, query: &str, field: &str) -> Vec<Value> {
        self.json(&format!("/api/scans?{query}")).as_array().unwrap().iter().map(|scan| scan[field].clone()).collect()
    }

    fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.data("history.sqlite")).unwrap().execute_batch(statements).unwrap();
    }

    fn count(&self, table: &str) -> i64 {
        let database = rusqlite::Connection::open(self.data("history.sqlite")).unwrap();
        database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    }

    /// Repeats the first scan's row, as a part's history. Its diameters swing by 4 µm.
    pub fn repeat_first_scan(&self, times: usize) {
        self.sql(&format!(
            "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times})
            INSERT INTO scans (digest, rig, received_at, part, lot, serial, calibration, queued, result, verdict, held_to, measured_at, day, measured_verdict, pitch_diameter, major_diameter)
            SELECT hex(randomblob(32)), rig, received_at, part, 'lot ' || (n / 500), 'no. ' || n, calibration, 0, result, verdict, held_to, measured_at, date(day, (n / 3000) || ' days'), measured_verdict,
                pitch_diameter + 0.002 * (n * 7 % 3 - 1), major_diameter + 0.002 * (n % 3 - 1) FROM copies, scans WHERE id = 1"
        ));
    }
}

/// One of the system's figures for a process, where it tells them.
pub fn memory_mb(process: u32, figure: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once(&format!("{figure}:"))?.1.split_whitespace().next()?.parse::<usize>().ok()? / 1024)
}

fn basic(login: &str) -> String {
    use base64::prelude::*;
    format!("Authorization: Basic {}", BASE64_STANDARD.encode(login))
}

fn as_part(recording: &Recording, part: &str, serial: &str) -> Recording {
    let mut recording = recording.clone();
    recording.manifest.job = Job { part: Some(part.to_owned()), serial: Some(serial.to_owned()), ..Job::default() };
    recording
}

fn photo(number: u64, pitch_diameter: f32) -> image::GrayImage {
    let bolt = pitchline_twin::part::Part { pitch_radius: pitch_diameter / 2.0, thread_length: 8.0, ..part(&[]) };
    let table = pitchline_twin::shadow::Table::new([620, 500], 0.03);
    let body = table.bolt(&bolt, 12.0, [3.0, 12.0], 0.0).laid(&table, [310.0, 250.0], 0.1);
    image::DynamicImage::from(table.photograph(&[body], number)).to_luma8()
}

/// With Python's pypdf.
fn text_of_pdf(host: &Host, path: &str) -> String {
    let program = "import io, pypdf, sys, urllib.request
file = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read()
print(' '.join(' '.join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(file)).pages).split()))";
    let done = Command::new("python").args(["-c", program, &format!("http://{}{path}", host.web)]).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

/// Its frames are no pictures, so it is quickly undecided.
pub fn blank_scan(serial: &str, frames: u8, frame_bytes: usize) -> Recording {
    let calibration = pitchline_rig::config::Config::parse(pitchline_rig::config::EXAMPLE).unwrap().geometry();
    let mut recording = Recording::new(Job::default(), calibration);
    (0..frames)
        .for_each(|frame| recording.push(Light::Front, Radians(0.0), Millimetres(0.0), vec![frame; frame_bytes]));
    as_part(&recording, "blank", serial)
}

/// Passes connections on to `target`, and cuts each after as many bytes from the rig as `allowance` says.
pub struct Relay {
    address: SocketAddr,
    pub target: Arc<Mutex<SocketAddr>>,
    /// The first megabytes that rigs sent, and how many bytes they sent in all.
    heard: Arc<Mutex<(Vec<u8>, usize)>>,
}

impl Relay {
    pub fn start(target: SocketAddr, mut allowance: impl FnMut() -> u64 + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            address: listener.local_addr().unwrap(),
            target: Mutex::new(target).into(),
            heard: Default::default(),
        };
        let (target, heard) = (relay.target.clone(), relay.heard.clone());
        std::thread::spawn(move || {
            for rig in listener.incoming().flatten() {
                let Ok(host) = TcpStream::connect(*target.lock().unwrap()) else { continue };
                let (allowance, heard) = (allowance(), heard.clone());
                let [mut from_host, mut to_rig] = [&host, &rig].map(|stream| stream.try_clone().unwrap());
                std::thread::spawn(move || {
                    std::io::copy(&mut from_host, &mut to_rig).ok();
                    to_rig.shutdown(Shutdown::Both).ok();
                });
                std::thread::spawn(move || {
                    let (mut allowed, mut bytes) = ((&rig).take(allowance), [0; 1 << 14]);
                    while let Ok(count @ 1..) = allowed.read(&mut bytes)
                        && (&host).write_all(&bytes[..count]).is_ok()
                    {
                        let (start, total) = &mut *heard.lock().unwrap();
                        start.extend(bytes[..count].iter().take(if *total < 4 << 20 { count } else { 0 }));
                        *total += count;
                    }
                    host.shutdown(Shutdown::Write).ok();
                });
            }
        });
        relay
    }

    pub fn route(&self, host_client: HostClient) -> HostClient {
        HostClient { host: Some(self.address.to_string()), ..host_client }
    }
}

//! Follows the README and the walk-through as a reader would. The steps are read from those files, so they cannot
//! drift.
//!
//! | In the Markdown | What it means here |
//! |---|---|
//! | An indented line | A command. It has to exit with 0, or as a closing `# exits with N` says |
//! | A `toml` block | A file to save, under the name in its first line's comment |
//! | A `text` block | Lines that the last command printed. Their decimal fractions may differ |
//! | `<http://127.0.0.1:7460/...>` | A page of the station that the last server command started |

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};

use image::DynamicImage;
use pitchline_results::verdict::Verdict;
use pitchline_twin::part::Part;
use pitchline_twin::shadow::Table;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::station::Running;
use crate::support::*;

const README: &str = include_str!("../../README.md");
const WALKTHROUGH: &str = include_str!("../../docs/walkthrough.md");
const THROUGH_CARGO: &str = "cargo run --release --bin pitchline --";
const THIS_TEST: &str = "cargo test --release";
const LINK_START: &str = "<http://127.0.0.1:7460";
/// Port 0 is any free one, so that tests can run side by side.
const FREE_PORT: &str = "127.0.0.1:0";

enum Step<'a> {
    Command(&'a str),
    File(Vec<&'a str>),
    Output(Vec<&'a str>),
    Page(&'a str),
}

fn steps(markdown: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut lines = markdown.lines();
    while let Some(line) = lines.next() {
        if let Some(language) = line.trim_start().strip_prefix("```") {
            let block = lines.by_ref().take_while(|line| line.trim() != "```").collect();
            steps.push(match language {
                "toml" => Step::File(block),
                "text" => Step::Output(block),
                _ => panic!("a block of {language:?} would not be checked: indent commands by four spaces"),
            });
        } else if let Some(command) = line.strip_prefix("    ") {
            steps.push(Step::Command(command));
        } else {
            let paths = line.split(LINK_START).skip(1).map(|rest| rest.split_once('>').unwrap().0);
            steps.extend(paths.map(|path| Step::Page(if path.is_empty() { "/" } else { path })));
        }
    }
    steps
}

/// The words of a line, with each decimal fraction left out, since a small change to a method moves those.
fn without_fractions(line: &str) -> Vec<&str> {
    let is_fraction = |word: &str| word.contains('.') && word.parse::<f64>().is_ok();
    line.split_whitespace().filter(|word| !is_fraction(word)).collect()
}

/// A station that runs until this is dropped.
struct Server {
    _process: Running,
    /// It stays open, so that the server can go on printing.
    _output: BufReader<ChildStdout>,
    web: SocketAddr,
}

impl Server {
    fn start(mut command: Command) -> Self {
        let mut process = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut output = BufReader::new(process.0.stdout.take().unwrap());
        let address_in = |line: String| Some(line.split_once("http://")?.1.parse().unwrap());
        let web = output.by_ref().lines().map(Result::unwrap).find_map(address_in);
        let web = web.unwrap_or_else(|| panic!("{command:?} ended before it named its page"));
        Self { _process: process, _output: output, web }
    }

    fn request(&self, method: &str, path: &str, body: &str) -> String {
        let head = format!("{method} {path} HTTP/1.0\r\nHost: {}\r\nContent-Type: application/json", self.web);
        let mut stream = TcpStream::connect(self.web).unwrap();
        stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        let status: u16 = answer.split(' ').nth(1).unwrap().parse().unwrap();
        assert!(status < 300, "{method} {path}: {answer}");
        answer.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    fn get(&self, path: &str) -> String {
        self.request("GET", path, "")
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path)).unwrap()
    }

    fn post(&self, path: &str, body: Value) -> String {
        self.request("POST", path, &body.to_string())
    }
}

/// Someone at a terminal in an empty folder.
struct Reader {
    /// Declared first, so that it is ended before its folder is removed.
    server: Option<Server>,
    folder: TempDir,
    last_output: String,
    /// The pages that were named before the command that serves them.
    pages_to_open: Vec<String>,
}

impl Reader {
    fn new() -> Self {
        Self { server: None, folder: tempdir().unwrap(), last_output: String::new(), pages_to_open: Vec::new() }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    /// `on_page` does what the text asks of the reader on the page with that path.
    fn follow(&mut self, markdown: &str, mut on_page: impl FnMut(&Server, &str)) {
        for step in steps(markdown) {
            match step {
                Step::Command(line) => self.run(line),
                Step::File(lines) => self.save(&lines),
                Step::Output(lines) => self.assert_printed(&lines),
                Step::Page(path) => self.pages_to_open.push(path.to_owned()),
            }
            let Some(server) = &self.server else { continue };
            for path in self.pages_to_open.drain(..) {
                server.get(&path);
                on_page(server, &path);
            }
        }
        assert!(self.pages_to_open.is_empty(), "no command serves {:?}", self.pages_to_open);
    }

    /// A shell expands the patterns. With `exec` it leaves no process of its own, so a server can be killed.
    fn shell(&self, command: &str) -> Command {
        let command = match command.strip_prefix(THROUGH_CARGO).or(command.strip_prefix("pitchline")) {
            Some(arguments) => format!("\"$PITCHLINE\"{arguments}"),
            None => command.to_owned(),
        };
        assert!(!command.starts_with("cargo"), "{command} would start a build");
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec {command}")]).env("PITCHLINE", PROGRAM).current_dir(self.path());
        shell
    }

    fn run(&mut self, line: &str) {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let command = command.trim();
        if command == THIS_TEST {
            return;
        }
        if command.contains(" serve") || command.contains(" demo --live") {
            return self.start_server(command);
        }
        let expected_status = comment.strip_prefix("exits with ").map_or(0, |status| status.parse().unwrap());
        let done = self.shell(command).output().unwrap();
        let errors = String::from_utf8_lossy(&done.stderr);
        self.last_output = String::from_utf8(done.stdout).unwrap();
        assert_eq!(done.status.code(), Some(expected_status), "{command}\n{}{errors}", self.last_output);
    }

    fn start_server(&mut self, command: &str) {
        let on_free_ports = format!("{} --web {FREE_PORT}", command.replace("127.0.0.1:7461", FREE_PORT));
        let is_on_loopback = command.contains("--live") || on_free_ports.contains(&format!("--listen {FREE_PORT}"));
        assert!(is_on_loopback, "{command} would listen on every interface");
        // The reader ends one station before starting the next.
        self.server = None;
        self.server = Some(Server::start(self.shell(&on_free_ports)));
    }

    fn save(&self, lines: &[&str]) {
        let name = lines[0].strip_prefix("# ").expect("a file's first line gives its name");
        fs::write(self.path().join(name), lines.join("\n")).unwrap();
    }

    fn assert_printed(&self, lines: &[&str]) {
        for line in lines {
            let is_printed =
                self.last_output.lines().any(|printed| without_fractions(printed) == without_fractions(line));
            assert!(is_printed, "{line:?} is not in:\n{}", self.last_output);
        }
    }
}

/// The reader's own photo: a sound M8 bolt, at the scale that the README's command gives.
fn photograph_bolt(path: &Path) {
    let after_option = README.split_once("--scale ").unwrap().1;
    let pixel_mm = after_option.split(' ').next().unwrap().parse().unwrap();
    let table = Table::new([1200, 900], pixel_mm);
    let bolt = Part { thread_length: 10.0, ..part(&[]) };
    let body = table.bolt(&bolt, 14.0, [5.3, 13.0], 0.0).laid(&table, [600.0, 450.0], 0.05);
    DynamicImage::from(table.photograph(&[body], 1)).to_luma8().save(path).unwrap();
}

/// Presses the simulated rig's Scan button, and returns the verdict.
fn press_scan(server: &Server) -> Value {
    wait_until("the rig is ready", || server.json("/api/rigs")[0]["state"] == "ready");
    let order: Value = serde_json::from_str(&server.post("/api/rigs/Simulated%20rig/scan", json!({}))).unwrap();
    server.json(&format!("/api/orders/{}?wait=180", order["id"]))["verdict"].take()
}

/// What the walk-through's table tells the reader to enter in a field of the form.
fn entry(field: &str) -> &'static str {
    let rest_of_row = WALKTHROUGH.split_once(&format!("| {field} | ")).unwrap().1;
    rest_of_row.split_once(" |").unwrap().0
}

fn plan_lot(server: &Server) {
    let form = json!({
        "part": entry("part number"),
        "lot": entry("lot"),
        "size": entry("parts in the lot"),
        "plan": "iso2859",
        "level": entry("inspection level"),
        "aql": entry("acceptance quality limit, %"),
        "name": "Quality",
    });
    server.post("/api/lots", form);
}

fn decide_to_pass(server: &Server, scan_page: &str) {
    let scan = server.json(&format!("/api{scan_page}"))["scan"].take();
    assert_eq!(scan["verdict"], "undecided");
    let form = json!({"verdict": "pass", "name": "Quality", "reason": "the NO-GO ring does not go on"});
    server.post(&format!("/api/results/{}/settle", scan["result"]), form);
}

#[test]
fn the_readmes_commands_do_what_it_says() {
    let mut reader = Reader::new();
    photograph_bolt(&reader.path().join("bolt.png"));
    let mut live_verdict = Value::Null;
    reader.follow(README, |server, _| live_verdict = press_scan(server));

    let of_demo = read_report(&reader.path().join("pitchline-demo-0001/scan-0001/report"));
    assert_eq!((of_demo.verdict, of_demo.defects.len()), (Verdict::Fail, 4), "as the README's picture shows");
    let of_photo = read_report(&reader.path().join("result"));
    assert_eq!(of_photo.thread.unwrap().designation.as_deref(), Some("M8x1.25"));
    assert!(reader.path().join("result/report.html").exists());
    assert_eq!(live_verdict, "pass");
}

#[test]
fn the_walkthrough_leads_from_a_drawing_to_an_accepted_lots_certificate() {
    const LOT: &str = "/api/lot?part=4711&lot=270";
    let mut reader = Reader::new();
    let mut certificate = String::new();
    reader.follow(WALKTHROUGH, |server, path| match path {
        "/parts" => assert!(server.get(path).contains("4711")),
        "/lots" => plan_lot(server),
        _ if path.starts_with("/scans/") => {
            assert_eq!(server.json(LOT)["verdict"], "undecided");
            decide_to_pass(server, path);
        }
        _ if path.starts_with("/api/lot.pdf") => certificate = server.get(path),
        _ => {}
    });

    let lot = reader.server.as_ref().unwrap().json(LOT);
    assert_eq!(lot["sample"], json!({"size": 20, "may_fail": 1}));
    assert_eq!(lot["counts"], json!({"passed": 19, "failed": 1, "undecided": 0}));
    assert_eq!(lot["verdict"], "accepted");
    assert!(certificate.starts_with("%PDF"));
    let table = fs::read_to_string(reader.path().join("lot-270.csv")).unwrap();
    assert!((1..=20).all(|number| table.contains(&format!("scan-{number:04}"))), "{table}");
    assert!(reader.path().join("backup/scan-0020").is_dir());
}

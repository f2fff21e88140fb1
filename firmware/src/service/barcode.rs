//! Takes serials and jobs from a barcode reader that acts as a serial port, and sends a line for each code.

use std::fs::File;
use std::io::{BufReader, IsTerminal, Read};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use pitchline_link::Assignment;
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest::Job;

use super::state::ServiceState;

const LONGEST_CODE: usize = 4096;
const RETRY: Duration = Duration::from_secs(1);
const JOB_PREFIX: &str = "JOB:";

#[derive(Debug, PartialEq)]
enum Code {
    Serial(String),
    Job(Assignment),
}

/// `JOB:part=4711;lot=23` is a job, and any other text a serial.
fn parse(line: &[u8]) -> Result<Code> {
    ensure!(line.len() <= LONGEST_CODE, "it is longer than {LONGEST_CODE} bytes");
    let text = str::from_utf8(line).context("it is not UTF-8 text")?.trim();
    let Some(fields) = text.strip_prefix(JOB_PREFIX) else {
        Job { serial: Some(text.to_owned()), ..Job::default() }.check()?;
        return Ok(Code::Serial(text.to_owned()));
    };
    let (mut job, mut thread) = (Job::default(), None);
    for field in fields.split(';').filter(|field| !field.trim().is_empty()) {
        let (key, value) = field.split_once('=').with_context(|| format!("{field:?} has no ="))?;
        let place = match key.trim() {
            "part" => &mut job.part,
            "lot" => &mut job.lot,
            "operator" => &mut job.operator,
            "thread" => &mut thread,
            other => bail!("{other:?} is none of part, lot, operator and thread"),
        };
        ensure!(place.replace(value.to_owned()).is_none(), "it gives {key} twice");
    }
    let recipe = Some(Recipe::stated(None, thread.as_deref())?.text);
    Assignment { job, recipe }.tidied().map(Code::Job)
}

/// What has been read since the last scan began.
#[derive(Default)]
pub struct Pending {
    pub serial: Option<String>,
    /// It stops all scans until a job is set, since they might go under the wrong one.
    fault: Option<String>,
}

impl Pending {
    /// For the scan that begins. Whatever comes of that, the serial is not left for another part.
    pub fn take_serial(&mut self) -> Result<Option<String>> {
        let serial = self.serial.take();
        self.fault.clone().map_or(Ok(serial), |fault| Err(anyhow::Error::msg(fault)))
    }
}

fn take(line: &[u8], service: &ServiceState) {
    let mut state = service.state();
    let taken = parse(line).and_then(|code| match code {
        Code::Serial(serial) => Ok(format!("The next serial is {:?}", state.barcode.serial.insert(serial))),
        Code::Job(assignment) => state.assign(assignment),
    });
    match taken {
        Ok(line) => log::info!("{line}"),
        Err(error) => {
            let fault = format!("a barcode cannot be used, so read or set the job again: {error:#}");
            log::error!("{fault}");
            state.barcode.fault = Some(fault);
        }
    }
}

fn listen(path: &Path, service: &ServiceState) -> Result<()> {
    let port = File::open(path)?;
    // A terminal would echo each code back to the reader.
    if port.is_terminal() {
        let status = Command::new("stty").args(["raw", "-echo"]).stdin(port.try_clone()?).status()?;
        ensure!(status.success(), "stty could not set it up");
    }
    service.state().barcode_trouble = None;
    let mut line = Vec::new();
    for byte in BufReader::new(port).bytes().take_while(|_| !service.is_closing()) {
        match byte? {
            b'\r' | b'\n' if line.trim_ascii().is_empty() => line.clear(),
            b'\r' | b'\n' => take(&std::mem::take(&mut line), service),
            byte if line.len() <= LONGEST_CODE => line.push(byte),
            _ => {}
        }
    }
    bail!("it was unplugged")
}

/// A reader may be plugged in at any time.
pub fn run(path: &Path, service: &ServiceState) -> Result<()> {
    while !service.is_closing() {
        let trouble = listen(path, service).err().map(|error| format!("{} cannot be read: {error:#}", path.display()));
        service.state().barcode_trouble = trouble;
        std::thread::sleep(RETRY);
    }
    Ok(())
}

#[test]
fn a_code_is_a_serial_or_a_whole_job_or_an_error_that_names_its_cause() {
    assert_eq!(parse(b" SN 7=1;x ").unwrap(), Code::Serial("SN 7=1;x".to_owned()));
    let Code::Job(Assignment { job, recipe }) = parse(b"JOB:part=47=11; lot=23;thread=M8;").unwrap() else { panic!() };
    assert_eq!((job.to_string().as_str(), recipe.unwrap().as_str()), ("part 47=11, lot 23", "thread = \"M8\""));
    let mistakes: [(&[u8], &str); 6] = [
        (b"JOB:prat=1", "prat"),
        (b"JOB:part", "no ="),
        (b"JOB:lot=1;lot=2", "twice"),
        (b"JOB:thread=M13", "M13"),
        (b"\xff", "UTF-8"),
        (&[b'x'; 2000], "longer"),
    ];
    for (code, cause) in mistakes {
        assert!(format!("{:#}", parse(code).unwrap_err()).contains(cause), "{cause}");
    }
}

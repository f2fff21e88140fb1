//! `support`: one text file with all that is needed to report a fault. It is gathered whatever is broken.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use pitchline_console::say;
use pitchline_files as files;
use pitchline_rig::host_client::HostClient;
use pitchline_rig::service::{Connection, Reply, Request};

use crate::options::Paths;

const SYSTEM_FILES: [&str; 3] = ["/proc/device-tree/model", "/etc/os-release", "/boot/firmware/config.txt"];
/// None of them moves the rig or takes its camera.
const COMMANDS: [&str; 5] = [
    "uname -a",
    "vcgencmd get_throttled",
    "v4l2-ctl --list-devices",
    "rpicam-vid --version",
    "journalctl --unit pitchline-rig --lines 500 --no-pager",
];

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().context("it cannot be run")?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn status(paths: &Paths) -> Result<String> {
    match Connection::open(&paths.socket, &Request::Status)?.context("the service is not running")?.hear()? {
        Reply::Done { text, .. } => Ok(text),
        other => bail!("{other:?}"),
    }
}

/// Only names leave the pairing file. Even an error's cause is dropped, since it may quote the file.
fn pairing(paths: &Paths) -> Result<String> {
    let client = HostClient::load(&paths.pairing(), None);
    let client = client.map_err(|_| anyhow!("{} is missing, damaged or not readable", paths.pairing().display()))?;
    Ok(format!("{client}, at {}", client.host.as_deref().unwrap_or("the address that mDNS gives")))
}

fn sections(paths: &Paths) -> Vec<(String, Result<String>)> {
    let file = |path: &Path| (path.display().to_string(), files::read_text(path));
    let mut sections = vec![
        ("Program".to_owned(), Ok(format!("pitchline-rig {}", env!("CARGO_PKG_VERSION")))),
        ("Status".to_owned(), status(paths)),
        ("Pairing".to_owned(), pairing(paths)),
        file(paths.config_path()),
    ];
    match paths.config() {
        Ok(config) => {
            sections.extend(["job.json", "calibration.json"].map(|name| file(&config.state.join(name))));
            sections.push(("Spool".to_owned(), output_of(Command::new("ls").args(["-l", "--"]).arg(&config.spool))));
            let mut camera = Command::new("v4l2-ctl");
            camera.arg("--device").arg(&config.camera).args(["--all", "--list-formats-ext"]);
            sections.extend(config.ribbon.is_none().then(|| ("Camera".to_owned(), output_of(&mut camera))));
        }
        Err(error) => sections.push(("Settings".to_owned(), Err(error))),
    }
    sections.extend(SYSTEM_FILES.map(|path| file(path.as_ref())));
    sections.extend(COMMANDS.map(|line| {
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        (line.to_owned(), output_of(Command::new(program).args(arguments.split(' '))))
    }));
    sections
}

pub fn run(out: &Path, paths: &Paths) -> Result<()> {
    crate::require_new(out)?;
    let section = |(title, text): (String, Result<String>)| {
        let text = text.unwrap_or_else(|error| format!("Not available: {error:#}"));
        format!("==== {title}\n{}\n\n", text.replace('\0', "").trim_end())
    };
    files::write(out, sections(paths).into_iter().map(section).collect::<String>().as_bytes())?;
    say(&format!("Wrote {}. It names your parts, lots and operators, so read it before you send it", out.display()));
    Ok(())
}

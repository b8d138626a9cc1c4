//! Where the trace comes from.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::ArgGroup;
use swo::framing::Framing;
use swo_analysis::job::Info;
use swo_capture::{Form, Input, Options};

use super::{numbers, one_of};
use crate::failure::usage;
use crate::output::is_dash;
use crate::output::safe::shell_word;

#[derive(clap::Args)]
#[command(next_help_heading = "Input", group = ArgGroup::new("source"))]
pub struct InputArgs {
    /// The capture: binary, a hex dump or an analyser's CSV [default: stdin]
    #[arg(group = "source")]
    file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "FILE", group = "source")]
    input_file: Option<PathBuf>,
    /// Read FILE from its start, then wait for more
    #[arg(long)]
    pub follow: bool,
    /// Read a serial port, at --baud
    #[arg(long, value_name = "DEVICE", group = "source", requires = "baud")]
    pub uart: Option<String>,
    /// Raise the serial port's DTR line, which some adapters need, and which resets some boards
    #[arg(long)]
    pub dtr: bool,
    /// Read the SWO port of OpenOCD, J-Link, pyOCD or orbuculum
    #[arg(long, value_name = "HOST:PORT", group = "source", value_parser = host_and_port)]
    pub tcp: Option<String>,
    /// Read a USB probe: `auto` or VID:PID[:SERIAL]
    #[arg(long, value_name = "PROBE", group = "source")]
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is help text")]
    pub probe: Option<String>,
    /// The probe's SWD clock, such as 8M [default: up to 4M with --pcsr]
    #[arg(long, value_name = "HZ", value_parser = numbers::whole_rate)]
    pub speed: Option<u32>,
    /// End a live run after this long, such as 5s
    #[arg(long, value_name = "TIME", value_parser = numbers::duration)]
    pub duration: Option<Duration>,
    /// Wait for a UART, server or probe that is absent or goes away
    #[arg(long)]
    pub reconnect: bool,
    /// Keep the raw bytes as they arrive, and what is known of the target in FILE.info
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Do not read FILE.info, in which a recording says how it was made
    #[arg(long)]
    no_info: bool,
    /// Also serve a live source's bytes to other programs, on this computer unless HOST is given
    #[arg(long, value_name = "[HOST:]PORT", value_parser = listening_address)]
    pub share: Option<String>,
    /// Let an output replace any file, even with an empty result
    #[arg(long)]
    pub force: bool,
    /// What wraps the ITM bytes
    #[arg(long, value_parser = one_of(FRAMINGS), ignore_case = true, default_value = "auto")]
    framing: Chosen<Framing>,
    /// The source to take from frames [default: the lowest that holds ITM]
    #[arg(long, value_name = "N", value_parser = numbers::byte)]
    source_id: Option<u8>,
    /// How the capture was saved
    #[arg(long, value_parser = one_of(FORMS), ignore_case = true)]
    #[arg(value_name = "FORM", default_value = "auto")]
    input_format: Chosen<Form>,
    /// FILE is a dump of a ring in RAM, whose oldest byte is at this offset
    #[arg(long, value_name = "OFFSET", value_parser = numbers::offset, conflicts_with = "follow")]
    ring: Option<u64>,
}

/// Whether a command takes PC samples that are polled through the probe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Polling {
    Never,
    /// Only with `--trace auto`, on a chip without SWO.
    IfNeeded,
    Always,
}

impl Polling {
    pub fn of(pcsr: bool) -> Self {
        if pcsr { Self::Always } else { Self::IfNeeded }
    }
}

/// `auto` leaves each to be recognised.
type Chosen<T> = Option<T>;
const FRAMINGS: &[(&str, Chosen<Framing>)] = &[
    ("auto", None),
    ("raw", Some(Framing::Raw)),
    ("tpiu", Some(Framing::Tpiu)),
    ("oflow", Some(Framing::Oflow)),
];
const FORMS: &[(&str, Chosen<Form>)] = &[
    ("auto", None),
    ("bin", Some(Form::Binary)),
    ("hex", Some(Form::Hex)),
    ("csv", Some(Form::Csv)),
];

/// The flag with the word for `value`, unless that is left to be recognised.
fn typed<T: PartialEq>(
    flag: &str,
    value: Chosen<T>,
    choices: &[(&str, Chosen<T>)],
) -> Option<String> {
    choices[1..].iter().find(|(_, it)| *it == value).map(|(word, _)| format!("--{flag} {word}"))
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    let parts = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let (host, port) = parts.ok_or("expected HOST:PORT, such as localhost:3443")?;
    Ok(format!("{}:{port}", if host.is_empty() { "localhost" } else { host }))
}

fn listening_address(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.trim().rsplit_once(':').unwrap_or(("", text.trim()));
    let port: u16 = port.parse().map_err(|_| "expected a port such as 3444, or HOST:PORT")?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}

impl InputArgs {
    /// The file that is read, unless that is stdin or a live link.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref().or(self.input_file.as_deref()).filter(|path| !is_dash(path))
    }

    /// Whether the input has no end of its own.
    pub fn is_endless(&self) -> bool {
        self.follow || self.uart.is_some() || self.tcp.is_some() || self.probe.is_some()
    }

    pub fn is_stdin(&self) -> bool {
        self.path().is_none() && !self.is_endless()
    }

    /// What the input says of itself, if it is a recording.
    pub fn info(&self) -> Result<Option<Info>> {
        // Where the system has this link, it leads to a file that has been redirected.
        let stdin = self.is_stdin().then_some(Path::new("/dev/stdin"));
        let Some(path) = self.path().or(stdin).filter(|_| !self.no_info) else { return Ok(None) };
        Info::of(path).map_err(|error| anyhow!("{error} with --no-info"))
    }

    /// Every input but a probe.
    pub fn input(&self, baud: Option<u32>) -> Result<Input> {
        if let Some(oldest) = self.ring {
            let path = self.path().ok_or_else(|| usage("--ring needs a FILE"))?;
            return Ok(Input::ring(path, oldest)?);
        }
        Ok(match (self.path(), &self.uart, &self.tcp) {
            (Some(path), ..) if self.follow => Input::Follow(path.into()),
            _ if self.follow => return Err(usage("--follow needs a FILE")),
            (Some(path), ..) => Input::File(path.into()),
            (_, Some(device), _) => Input::Uart { device: device.clone(), baud: baud.unwrap_or(0) },
            (.., Some(address)) => Input::Tcp(address.clone()),
            _ if std::io::stdin().is_terminal() => {
                return Err(usage(
                    "no input: name a capture FILE, pipe one to stdin, or give --uart, --tcp or \
                     --probe; see --help",
                ));
            }
            _ => Input::Stdin,
        })
    }

    /// The words with which another command reads the same capture. A live one needs a recording.
    pub fn reading_flags(&self) -> impl Iterator<Item = String> {
        let file = self.path().or(self.record.as_deref()).unwrap_or(Path::new("CAPTURE"));
        let words = [
            self.no_info.then(|| "--no-info".into()),
            typed("framing", self.framing, FRAMINGS),
            typed("input-format", self.input_format, FORMS),
            self.ring.map(|oldest| format!("--ring {oldest}")),
            self.source_id.map(|id| format!("--source-id {id}")),
            Some(shell_word(&file.to_string_lossy())),
        ];
        words.into_iter().flatten()
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.form = self.ring.map(|_| Form::Binary).or(self.input_format);
        options.framing = self.framing;
        options.source_id = self.source_id;
        options.record = self.record.clone();
        options.share = self.share.clone();
        options.overwrite = self.force;
        options.duration = self.duration;
        options.dtr = self.dtr;
        options.reconnect = self.reconnect;
        options
    }
}

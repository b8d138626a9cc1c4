//! Results go to stdout, notes to stderr.

pub mod backwards;
mod file;
pub mod formats;
pub mod hints;
pub mod histograms;
pub mod junit;
mod kind;
pub mod plot;
pub mod profile;
pub mod progress;
pub mod safe;
pub mod stacks;
pub mod table;
pub mod units;

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use same_file::Handle;
use serde::Serialize;

pub use self::file::{Inputs, OutputFile, is_dash, open_input};
pub use self::kind::Kind;
use crate::failure::OutputClosed;

/// Whether stdout has begun a line that neither it nor a note has ended.
static IS_MID_LINE: AtomicBool = AtomicBool::new(false);

/// Whether the run has more to do than to print, and whether the reader of stdout has left it.
static OUTLIVES_READER: AtomicBool = AtomicBool::new(false);
static HAS_READER_LEFT: AtomicBool = AtomicBool::new(false);

static HAS_SIDE_FAILURE: AtomicBool = AtomicBool::new(false);

/// Says a failure that must not cost the other results. The command fails once those are out.
pub fn carry_on(result: Result<()>) {
    if let Err(error) = result {
        note(hints::failure(&error));
        HAS_SIDE_FAILURE.store(true, Ordering::Relaxed);
    }
}

pub fn has_side_failure() -> bool {
    HAS_SIDE_FAILURE.load(Ordering::Relaxed)
}

/// From now on a closed stdout does not end the run, as there are checks to judge or files to
/// write.
pub fn outlive_reader() {
    OUTLIVES_READER.store(true, Ordering::Relaxed);
}

/// Whether the run goes on with nobody to print for.
pub fn has_reader_left() -> bool {
    HAS_READER_LEFT.load(Ordering::Relaxed)
}

/// One line on stderr. With stderr gone there is nobody to tell, so errors are ignored.
pub fn note(message: impl Display) {
    let is_shared = || Handle::stdout().is_ok_and(|out| Handle::stderr().is_ok_and(|e| e == out));
    let start = if IS_MID_LINE.swap(false, Ordering::Relaxed) && is_shared() { "\n" } else { "" };
    let line = format!("{start}swodec: {}\n", safe::printable(&message.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Prints and clears `bytes`, which may end in the middle of a line.
pub fn print_and_clear(bytes: &mut Vec<u8>) -> Result<()> {
    let Some(&last) = bytes.last() else { return Ok(()) };
    IS_MID_LINE.store(last != b'\n', Ordering::Relaxed);
    let result = print(|out| out.write_all(bytes));
    bytes.clear();
    result
}

/// Prints a target's bytes: unchanged into a file or a pipe, and made harmless for a terminal.
pub struct TargetText(Option<(encoding_rs::Decoder, safe::Terminal)>);

impl TargetText {
    pub fn new() -> Self {
        let decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        Self(io::stdout().is_terminal().then(|| (decoder, safe::Terminal::default())))
    }

    pub fn is_on_terminal(&self) -> bool {
        self.0.is_some()
    }

    pub fn print_and_clear(&mut self, bytes: &mut Vec<u8>, is_last: bool) -> Result<()> {
        if let Some((decoder, terminal)) = &mut self.0 {
            let room = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0);
            let mut text = String::with_capacity(room);
            let _ = decoder.decode_to_string(bytes, &mut text, is_last);
            *bytes = terminal.show(&text, is_last).into();
        }
        print_and_clear(bytes)
    }
}

/// Runs `write` on a buffered stdout, and flushes it.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if has_reader_left() {
        return Ok(());
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Ok(()) => Ok(()),
        Err(error) if !is_closed_pipe(&error) => {
            bail!("cannot write the output: {error}; check where it goes, and the space there")
        }
        Err(_) if OUTLIVES_READER.load(Ordering::Relaxed) => {
            HAS_READER_LEFT.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(_) => Err(OutputClosed.into()),
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    const ERROR_PIPE_NOT_CONNECTED: i32 = 233;
    error.kind() == io::ErrorKind::BrokenPipe
        || cfg!(windows) && error.raw_os_error() == Some(ERROR_PIPE_NOT_CONNECTED)
}

/// Writes `value` as JSON that is bound for stdout.
pub fn json(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    static ON_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    if *ON_TERMINAL {
        let text = serde_json::to_string(value)?;
        return out.write_all(safe::json(&text).as_bytes());
    }
    Ok(serde_json::to_writer(out, value)?)
}

/// Writes `value` as one line of JSON.
pub fn json_line(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    json(out, value)?;
    out.write_all(b"\n")
}

/// Writes findings as paragraphs, each under its code.
pub fn findings<'a>(
    out: &mut dyn Write,
    findings: impl Iterator<Item = (&'a str, String)>,
) -> io::Result<()> {
    let layout = textwrap::Options::new(80)
        .initial_indent("  ")
        .subsequent_indent("  ")
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for (code, message) in findings {
        writeln!(out, "\n{code}:\n{}", textwrap::fill(&safe::printable(&message), &layout))?;
    }
    Ok(())
}

//! Sources of bytes, behind one small trait.

mod follow;
mod stream;

use std::fs::File;
use std::io;
use std::path::Path;

use bytes::Bytes;
use swo::framing::Framing;

pub use self::stream::serial_ports;
use crate::{Error, Gap, Input, Options};

pub(crate) const FILE_REMEDY: &str = "check the path and its permissions";

pub(crate) enum Reading {
    /// Never empty.
    Bytes(Bytes),
    Gap(Gap),
    /// Nothing yet: ask again.
    Nothing,
    End,
}

pub(crate) trait Source: Send {
    /// Waits for bytes, for at most about 100 ms if it can, so that a stop is noticed.
    fn read(&mut self) -> Result<Reading, Error>;

    /// The framing, if the source states it.
    fn framing(&self) -> Option<Framing> {
        None
    }
}

/// A source that can be opened, and perhaps opened again.
pub(crate) struct Origin {
    pub(crate) open: Box<dyn FnMut() -> Result<Box<dyn Source>, Error> + Send>,
    /// A link sends whether or not we read: it may drop, may reconnect, and has no saved form.
    pub(crate) is_link: bool,
    /// What to check when nothing comes.
    pub(crate) advice: String,
}

impl Origin {
    pub(crate) fn new<S: Source + 'static>(
        is_link: bool,
        advice: impl Into<String>,
        mut open: impl FnMut() -> Result<S, Error> + Send + 'static,
    ) -> Self {
        Self { open: Box::new(move || Ok(Box::new(open()?))), is_link, advice: advice.into() }
    }
}

pub(crate) enum Opened {
    Regular { file: File, name: String, length: u64 },
    Live(Origin),
}

pub(crate) fn open(input: Input, options: &Options) -> Result<Opened, Error> {
    Ok(Opened::Live(match input {
        Input::File(path) => return open_file(&path),
        Input::Stdin => return Ok(open_stdin()),
        Input::Reader(reader) => stream::pipe("the input".into(), move || Ok(reader)),
        Input::Follow(path) if path.exists() && !path.is_file() => return open_file(&path),
        Input::Follow(path) => follow::origin(path),
        Input::Uart { device, baud } => stream::uart(device, baud)?,
        Input::Tcp(address) => stream::tcp(address, options.duration),
        #[cfg(feature = "usb")]
        Input::Probe(config) => crate::probe::origin(config, options.framing),
    }))
}

fn open_file(path: &Path) -> Result<Opened, Error> {
    let name = path.display().to_string();
    let failed = |error| Error::source(&name, error, FILE_REMEDY);
    let metadata = path.metadata().map_err(failed)?;
    if metadata.is_file() || metadata.is_dir() {
        let file = File::open(path).map_err(failed)?;
        return Ok(Opened::Regular { file, name, length: metadata.len() });
    }
    let path = path.to_owned();
    Ok(Opened::Live(stream::pipe(name, move || Ok(Box::new(File::open(path)?)))))
}

/// A redirected file is read like any other file, so its result cannot depend on timing.
fn open_stdin() -> Opened {
    let name = String::from("standard input");
    let file = same_file::Handle::stdin().and_then(|handle| handle.as_file().try_clone());
    match file.and_then(|file| Ok((file.metadata()?, file))) {
        Ok((metadata, file)) if metadata.is_file() => {
            Opened::Regular { file, name, length: metadata.len() }
        }
        _ => Opened::Live(stream::pipe(name, || Ok(Box::new(io::stdin())))),
    }
}

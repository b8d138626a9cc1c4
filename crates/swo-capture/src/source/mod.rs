//! The first stage: turns an [`Input`] into chunks of bytes, with gaps and timing.
//!
//! A regular file is read in place (`file`). Everything else is live, and passes two threads:
//!
//! ```text
//! connector -> connection -> pump -> queue | live
//!          the reading thread              | the consumer's thread
//! ```
//!
//! `follow`, `stream`, `tcp`, `uart` and `probe` are the kinds of connection.

mod connection;
mod file;
mod follow;
mod gap_list;
mod input;
mod lifetime;
mod live;
mod outlet;
#[cfg(feature = "usb")]
pub mod probe;
mod pump;
mod queue;
mod recorder;
mod relay;
mod share;
mod stream;
mod tcp;
mod timer;
mod uart;

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use swo::framing::Framing;

use self::connection::Connector;
pub(crate) use self::file::FilePlace;
use self::file::{FILE_REMEDY, FileSource};
pub use self::gap_list::gap_list_path;
pub use self::input::Input;
use self::live::LiveSource;
pub use self::recorder::Recorder;
pub use self::uart::serial_ports;
use crate::error::Error;
use crate::options::Options;
use crate::piece::Sink;

/// An open input.
pub(crate) enum Source {
    File(Box<FileSource>),
    Live(Box<LiveSource>),
}

impl Source {
    pub(crate) fn open(input: Input, options: &Options) -> Result<Self, Error> {
        if let Input::File(path) | Input::Follow(path) = &input {
            uart::refuse_as_file(path)?;
        }
        let connector = match input {
            Input::File(path) => return Self::open_path(&path, options),
            Input::Stdin => return Self::open_stdin(options),
            Input::Reader(reader) => stream::pipe("the input".into(), move || Ok(reader)),
            Input::Follow(path) if path.is_dir() => {
                return Self::open_path(&path, options);
            }
            Input::Follow(path) => follow::connector(path),
            Input::Uart { device, baud } => uart::connector(device, baud, options.dtr)?,
            Input::Tcp(address) => tcp::connector(address, options.duration),
            #[cfg(feature = "usb")]
            Input::Probe(config) => probe::connector(config, options),
        };
        Self::live(connector, options)
    }

    fn open_path(path: &Path, options: &Options) -> Result<Self, Error> {
        let name = path.display().to_string();
        let failed = |error| Error::io(&name, error, FILE_REMEDY);
        let metadata = path.metadata().map_err(failed)?;
        if metadata.is_file() || metadata.is_dir() {
            let file = File::open(path).map_err(failed)?;
            return FileSource::new(file, path, name, metadata.len(), options)
                .map(Box::new)
                .map(Self::File);
        }
        let path = path.to_owned();
        Self::live(stream::pipe(name, move || Ok(Box::new(File::open(path)?))), options)
    }

    /// A redirected file is read like any other file, so its result cannot depend on timing.
    fn open_stdin(options: &Options) -> Result<Self, Error> {
        let name = String::from("standard input");
        let file = same_file::Handle::stdin().and_then(|handle| handle.as_file().try_clone());
        match file.and_then(|file| Ok((file.metadata()?, file))) {
            Ok((metadata, file)) if metadata.is_file() => {
                // Where the system has this link, it leads to the file, and so to its gap list.
                let path = Path::new("/dev/stdin");
                FileSource::new(file, path, name, metadata.len(), options)
                    .map(Box::new)
                    .map(Self::File)
            }
            _ => Self::live(stream::pipe(name, || Ok(Box::new(io::stdin()))), options),
        }
    }

    fn live(connector: Connector, options: &Options) -> Result<Self, Error> {
        LiveSource::start(connector, options).map(Box::new).map(Self::Live)
    }

    /// Whether the bytes are those of a link, now or in a recording.
    pub(crate) fn is_link(&self) -> bool {
        match self {
            Self::File(file) => file.is_from_link,
            Self::Live(live) => live.is_link,
        }
    }

    /// The framing, if the source states it.
    pub(crate) fn framing(&self) -> Option<Framing> {
        if let Self::Live(live) = self { live.framing } else { None }
    }

    pub(crate) fn file(&self) -> Option<&FileSource> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(crate) fn file_mut(&mut self) -> Option<&mut FileSource> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(crate) fn length(&self) -> Option<u64> {
        self.file().map(|file| file.length)
    }

    /// For a link, the time since it was opened.
    pub(crate) fn elapsed(&self) -> Option<Duration> {
        match self {
            Self::Live(live) if live.is_link => Some(live.elapsed()),
            _ => None,
        }
    }

    /// Whether a source that has ended did so before its time was up.
    pub(crate) fn is_cut_short(&self) -> bool {
        matches!(self, Self::Live(live) if live.is_cut_short())
    }

    /// Returns `false` at the end.
    pub(crate) fn read(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        match self {
            Self::File(file) => file.read(sink),
            Self::Live(live) => live.read(sink),
        }
    }
}

//! Keeping the description of a recording up to date while that is made.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use swo::framing::Framing;
use swo_capture::Options;
use swo_capture::files::{info_path, is_stream};

use super::format::{Comparator, Digest, Image, Info, InfoError, VERSION, WITNESSED};
use super::indexer::{Indexer, SPACING};
use super::part::Origin;
use crate::firmware::Source;
use crate::job::{Job, SetUp, Target};
use crate::stream::Span;

/// Writes the files that describe [`Options::record`] and hold its checkpoints.
#[derive(Debug)]
pub struct Describer {
    recording: PathBuf,
    info: Info,
    is_written: bool,
    /// The bytes between two checkpoints.
    pub spacing: u64,
    /// Only once the recording is long enough. An index that has failed is left as it is.
    indexer: Option<Result<Indexer, ()>>,
}

/// An update holds a live run up for no longer than it takes to index this many bytes.
const MOST_INDEXED: u64 = 32 << 20;

/// `elf` as it is reached from `folder`. Only on another drive is that an absolute path.
fn path_from(folder: &Path, elf: &Path) -> io::Result<String> {
    let elf = elf.canonicalize()?;
    let is_relative =
        |path: &PathBuf| !path.components().any(|it| matches!(it, Component::Prefix(_)));
    let path = pathdiff::diff_paths(&elf, folder).filter(is_relative).unwrap_or(elf);
    Ok(path.to_string_lossy().trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/"))
}

fn comparators(job: &Job, target: &Target) -> Option<[Comparator; 4]> {
    let mut watched = job.set_up.iter().flat_map(SetUp::watched_names);
    let mut all = job.labels.variables.0.each_ref().map(|stated| {
        let name = stated.name.clone().or(watched.next().map(String::from));
        Comparator { name, value_type: stated.value_type, ..Comparator::default() }
    });
    for (comparator, watch) in all.iter_mut().zip(&*target.states) {
        comparator.state_of =
            watch.as_ref().filter(|it| it.threads.len() == 1).map(|it| it.threads[0]);
    }
    if let Some(Source::Pointer(number) | Source::NextPointer(number)) = target.settings.threads {
        all[usize::from(number & 3)].threads = true;
    }
    (target.setup.is_some() || all != <[Comparator; 4]>::default()).then_some(all)
}

impl Describer {
    /// `None` unless `options` record to a regular file. `target` is what `job` has just resolved
    /// to, and `earlier` describes the source if that is a recording itself.
    pub fn new(
        job: &Job,
        target: &Target,
        options: &Options,
        earlier: Option<&Info>,
    ) -> Option<Self> {
        let recording = options.record.clone().filter(|path| !is_stream(path))?;
        let folder =
            std::path::absolute(info_path(&recording)).ok()?.parent()?.canonicalize().ok()?;
        let image = |elf: &PathBuf| {
            Some(Image {
                path: path_from(&folder, elf).ok()?,
                digest: Digest::of(elf, u64::MAX).ok()?,
            })
        };
        let has_etm = target.setup.as_ref().is_some_and(|setup| setup.etm.is_some());
        let info = Info {
            swodec_info: VERSION,
            started: earlier.and_then(|it| it.started.clone()),
            real_chip: job.is_real_chip,
            clock: target.settings.clock,
            baud: target.baud,
            prescaler: target.settings.prescaler,
            timestamp_bias: target.settings.timestamp_bias,
            interval: target.settings.interval,
            port_pages: target.settings.port_pages,
            framing: options.framing.or(has_etm.then_some(Framing::Tpiu)),
            source_id: options.source_id,
            comparators: comparators(job, target),
            thread_hooks: target.settings.threads == Some(Source::Orbcode),
            thread_port: if let Some(Source::Port(port)) = target.settings.threads {
                Some(port)
            } else {
                None
            },
            kernel: target.kernel,
            elf: job.elf.iter().filter_map(image).collect(),
            part: earlier.and_then(|it| it.part.clone()).filter(|_| job.origin.is_some()),
            ..Info::default()
        };
        Some(Self { recording, info, is_written: false, spacing: SPACING, indexer: None })
    }

    /// A describer for a part of the same stream, which begins at `origin` and is written to `path`.
    pub(crate) fn part(&self, path: &Path, origin: Option<Origin>) -> Self {
        let info = Info { part: origin, ..self.info.clone() };
        Self {
            recording: path.into(),
            info,
            is_written: false,
            spacing: self.spacing,
            indexer: None,
        }
    }

    /// How many bytes the whole stream had before the source's first.
    pub(crate) fn left_out(&self) -> u64 {
        self.info.part.as_ref().map_or(0, |part| part.offset)
    }

    /// The recording has been renamed.
    pub(crate) fn follow_to(&mut self, path: &Path) {
        self.recording = path.into();
    }

    /// Adds checkpoints for what has been recorded since the last call. If the recording `has_ended`,
    /// that is all the rest. Without them reading is only slower, so nothing here can fail.
    pub fn index(&mut self, target: &Target, has_ended: bool) {
        let is_long = self.recording.metadata().is_ok_and(|it| it.len() > 2 * self.spacing);
        if self.is_written && is_long && self.indexer.is_none() {
            self.indexer = Some(Indexer::new(&self.recording, &self.info, target).map_err(drop));
        }
        let most = if has_ended { u64::MAX } else { MOST_INDEXED };
        if let Some(Ok(indexer)) = &mut self.indexer
            && indexer.catch_up(most, self.spacing, has_ended).is_err()
        {
            self.indexer = Some(Err(()));
        }
    }

    /// Says that the source is live from this moment on, and whether it reads a real chip's pin.
    pub fn start(&mut self, now: SystemTime, reads_a_pin: bool) {
        self.info.started.get_or_insert_with(|| humantime::format_rfc3339_millis(now).to_string());
        self.info.real_chip |= reads_a_pin;
    }

    /// Adds what has been learned, and writes the file if that changes it. The file is replaced in
    /// one step, so it is valid whenever the program is killed.
    ///
    /// The recording must have had its first byte, or it may still hold an earlier run.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn update(&mut self, target: &Target, span: &Span) -> Result<(), InfoError> {
        let path = info_path(&self.recording);
        self.write(target, span, &path).map_err(|error| {
            let cause = format!(
                "cannot describe the recording: {error}; check the folder and its free space"
            );
            InfoError { path, cause }
        })
    }

    fn write(&mut self, target: &Target, span: &Span, path: &Path) -> io::Result<()> {
        let mut info = self.info.clone();
        if info.recording.bytes < WITNESSED {
            info.recording = Digest::of(&self.recording, WITNESSED)?;
        }
        // What the stream shows of itself, it will show again.
        info.prescaler = info.prescaler.or(target.prescaler.get().copied());
        info.thread_names = target.labels.threads.all(&span.learned);
        info.first_thread = target.first_thread.get().copied();
        info.thread_vitals = target.labels.threads.recorded_vitals.clone();
        info.thread_vitals.extend(span.learned.vitals());
        if info.recording.bytes == 0 || self.is_written && info == self.info {
            return Ok(());
        }
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("."))?;
        file.write_all((serde_json::to_string_pretty(&info)? + "\n").as_bytes())?;
        file.as_file().set_permissions(self.recording.metadata()?.permissions())?;
        file.persist(path)?;
        (self.info, self.is_written) = (info, true);
        Ok(())
    }
}

//! Taking from a recording's description what a job does not say.

use std::path::{Path, PathBuf};

use swo_capture::Options;

use super::format::{Image, Info};
use crate::firmware::{Source, Variable};
use crate::ground::{Caveat, Code, Remedy};
use crate::job::Job;

impl Info {
    /// Adds to `job` and `options` what they leave open.
    ///
    /// It also replaces what `is_only_usual` says is not meant for this recording in particular. That
    /// is asked with the names of the command's flags, such as `clock`.
    pub fn complete(
        &self,
        job: &mut Job,
        options: &mut Options,
        is_only_usual: impl Fn(&str) -> bool,
    ) {
        fn fill<T>(own: &mut Option<T>, recorded: Option<T>, is_only_usual: bool) {
            if recorded.is_some() && (own.is_none() || is_only_usual) {
                *own = recorded;
            }
        }
        let settings = &mut job.settings;
        fill(&mut settings.clock, self.clock, is_only_usual("clock"));
        fill(&mut settings.prescaler, self.prescaler, is_only_usual("prescaler"));
        fill(&mut settings.timestamp_bias, self.timestamp_bias, is_only_usual("timestamp-bias"));
        fill(&mut settings.interval, self.interval, is_only_usual("interval"));
        settings.port_pages |= self.port_pages;
        fill(&mut job.baud, self.baud, is_only_usual("baud"));
        fill(&mut job.kernel, self.kernel, is_only_usual("kernel"));
        fill(&mut options.framing, self.framing, is_only_usual("framing"));
        fill(&mut options.source_id, self.source_id, is_only_usual("source-id"));
        // The frames may have other sources, whose time is not known.
        if let Some(part) = self.part.as_ref().filter(|part| part.frames.suits(options)) {
            options.part = Some(part.frames.clone());
            job.origin = Some(part.checkpoint.clone());
        }
        job.is_real_chip |= self.real_chip;
        job.labels.threads.recorded.clone_from(&self.thread_names);
        job.labels.threads.recorded_vitals.clone_from(&self.thread_vitals);
        job.first_thread = self.first_thread;

        let mut threads =
            self.thread_hooks.then_some(Source::Orbcode).or(self.thread_port.map(Source::Port));
        if let Some(comparators) = &self.comparators {
            // What the target is usually set up to send may have changed since.
            job.set_up.take_if(|set_up| set_up.is_done);
            job.settings.threads.take_if(|_| is_only_usual("threads"));
            for (own, recorded) in job.thread_states.iter_mut().zip(comparators) {
                own.take_if(|_| is_only_usual("thread-state"));
                fill(own, recorded.state_of.map(|thread| format!("{thread:#x}")), false);
            }
            for (number, (own, recorded)) in
                (0..).zip(job.labels.variables.0.iter_mut().zip(comparators))
            {
                threads = threads.or(recorded.threads.then_some(Source::Pointer(number)));
                if *own == Variable::default() || is_only_usual("comparator") {
                    let (name, value_type) = (recorded.name.clone(), recorded.value_type);
                    *own = Variable { name, value_type, ..Variable::default() };
                }
            }
        }
        fill(&mut job.settings.threads, threads, is_only_usual("threads"));
        if !self.elf.is_empty() {
            self.choose_elf(job, job.elf.is_empty() || is_only_usual("elf"));
        }
    }

    fn choose_elf(&self, job: &mut Job, is_open: bool) {
        let mut warn =
            |message, remedy| job.caveats.push(Caveat::new(Code::Names, message).mended_by(remedy));
        let is_recorded = |path: &Path| self.elf.iter().any(|image| image.digest.is_of(path));
        if !is_open {
            for path in job.elf.iter().filter(|path| !is_recorded(path)) {
                let path = path.display();
                warn(
                    format!(
                        "{path} is not the file that this was recorded with, so its names may be wrong"
                    ),
                    Remedy::Elf,
                );
            }
            return;
        }
        let mut chosen = Vec::new();
        for image in &self.elf {
            let old_place = self.place_of(image);
            // A colleague may have the same build somewhere else.
            let same = [&old_place].into_iter().chain(&job.elf).find(|it| image.digest.is_of(it));
            let name = &image.path;
            match same {
                Some(path) => chosen.push(path.clone()),
                None if !old_place.is_file() => {
                    warn(
                        format!(
                            "{name}, which this was recorded with, is not there; for its names, give that build"
                        ),
                        Remedy::Elf,
                    );
                }
                None if job.settings.trusts_elf => {
                    warn(
                        format!(
                            "{name} has changed since this was recorded, so its names may be wrong"
                        ),
                        Remedy::Elf,
                    );
                    chosen.push(old_place);
                }
                None => warn(
                    format!("{name} has changed since this was recorded, so it names nothing."),
                    Remedy::TrustElf,
                ),
            }
        }
        job.elf = chosen;
    }

    /// Where the file was, by a path that is short enough to print.
    fn place_of(&self, image: &Image) -> PathBuf {
        let whole = self.path.with_file_name("").join(&image.path);
        let here = Path::new(".").canonicalize().ok();
        let short = whole
            .canonicalize()
            .ok()
            .zip(here)
            .and_then(|(path, here)| pathdiff::diff_paths(path, here));
        short.unwrap_or(whole)
    }
}

//! A probe as the source: flashing, asking the target, and choosing what the probe does.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use swo_analysis::job::{Job, Target, Trace};
use swo_capture::probe::{self, Config, Mode, Model};
use swo_capture::setup::{Chip, Found, Known};
use swo_capture::{Error, Hint, Input};

use crate::args::{Polling, TraceArgs, job_error};
use crate::failure::usage;
use crate::output::{hints, note};
use crate::project::note_idle;
use crate::signals::stop_on_signals;

const RETRY: Duration = Duration::from_millis(200);

pub struct Probe {
    config: Config,
    /// `None` if it is not there yet, which is reported when it is opened.
    model: Option<Model>,
}

/// The probe that `selector` names, and nothing yet to do for it.
fn config(selector: &str) -> Result<Config> {
    let selector = selector.parse().map_err(|error| usage(hints::capture_error(&error)))?;
    Ok(Config::new(selector, Mode::Listen { baud: None, manchester: false }))
}

/// What the target of a probe says, or `None` if that probe can only listen.
pub fn look(selector: &str, known: &Known) -> Result<(String, Option<Found>)> {
    let config = config(selector)?;
    let model = probe::find(&config.selector)?.model;
    // The target must be put back before the program ends.
    stop_on_signals()?;
    let found = (!model.has_trace_port()).then(|| probe::survey(&config, known)).transpose()?;
    Ok((model.to_string(), found))
}

impl Probe {
    /// Runs the flasher, and adds to `job` what its set-up needs to know of the target.
    pub fn meet(selector: &str, args: &TraceArgs, job: &mut Job, polling: Polling) -> Result<Self> {
        let mut config = config(selector)?;
        config.speed = args.input.speed;
        config.resets = args.test_run.resets();
        config.mode = match polling {
            Polling::Always => Mode::Pcsr(args.target.chip),
            _ => Mode::Listen { baud: args.target.baud, manchester: args.target.manchester },
        };
        let model = probe::find(&config.selector).ok().map(|info| info.model);
        model.into_iter().for_each(|model| note_flags_idle_on(model, args));
        let set_up = job.pending_set_up();
        let may_poll = polling == Polling::IfNeeded
            && set_up.is_some_and(|it| it.wishes.contains(&Trace::Pc) && it.watches.is_empty());
        if set_up.is_none() && !config.resets {
            return Ok(Self { config, model });
        }
        let sets_up = set_up.is_some();
        let mut contact = job.contact().map_err(job_error)?;
        if let Some(flasher) = &args.test_run.flash {
            refuse_wrong_board(&config, args.target.chip)?;
            args.target.elf.iter().try_for_each(|elf| flasher.run(elf))?;
        }
        if !sets_up {
            return Ok(Self { config, model });
        }

        // If the flags say all that the set-up needs, a failed survey is ignored here. Opening the
        // probe reports the same error later.
        let found = if contact.lacks().is_empty() {
            stop_on_signals()?;
            Ok(probe::survey(&config, &contact.known()).ok())
        } else {
            ask(&config, &contact.known(), args).map(Some)
        };
        if let Some(reason) = lack_of_swo(&found).filter(|_| may_poll) {
            note(format_args!("{reason}, so the PC is polled"));
            job.set_up = None;
            config.mode = Mode::Pcsr(args.target.chip);
            return Ok(Self { config, model });
        }
        let found = found?;
        if let Some(found) = found {
            found.check_swo()?;
            contact.learn(found);
        }
        let subject = found.map_or(String::new(), |found| format!("found {found}; "));
        let choice =
            contact.finish().map_err(|error| usage(format!("{subject}{}", job_error(error))))?;
        note(format_args!("{subject}{choice}"));
        Ok(Self { config, model })
    }

    pub fn is_polled(&self) -> bool {
        matches!(self.config.mode, Mode::Pcsr(_))
    }

    pub fn can_reach_target(&self) -> bool {
        self.model.is_none_or(|model| !model.has_trace_port())
    }

    pub fn input(mut self, target: &Target) -> Input {
        if let Some(setup) = &target.setup {
            self.config.mode = Mode::Trace(setup.clone());
        }
        Input::Probe(self.config)
    }
}

fn lack_of_swo(answer: &Result<Option<Found>>) -> Option<String> {
    match answer {
        Ok(found) => found
            .filter(|it| it.check_swo().is_err())
            .map(|it| format!("found {it}, which has no SWO")),
        Err(error) => {
            let needs_adapter = error.downcast_ref().and_then(Error::hint) == Some(Hint::Uart);
            needs_adapter.then(|| "the probe has no SWO input".into())
        }
    }
}

/// A target that does not answer may be locked or blank, which the flasher can mend.
fn refuse_wrong_board(config: &Config, named: Option<Chip>) -> Result<()> {
    match probe::identify(config) {
        Err(Error::Io { .. }) => Ok(()),
        identity => Ok(identity?.chip(named).map(drop)?),
    }
}

/// With `--reconnect`, this waits for the probe and its target.
fn ask(config: &Config, known: &Known, args: &TraceArgs) -> Result<Found> {
    let stop = stop_on_signals()?;
    let start = Instant::now();
    let is_in_time = || args.input.duration.is_none_or(|limit| start.elapsed() < limit);
    let mut is_waiting = false;
    loop {
        match probe::survey(config, known) {
            _ if stop.requested() => bail!("stopped before trace was set up"),
            Err(error @ Error::Io { .. }) if args.input.reconnect && is_in_time() => {
                if !std::mem::replace(&mut is_waiting, true) {
                    note(format_args!("waiting to connect: {}", hints::capture_error(&error)));
                }
                thread::sleep(RETRY);
            }
            found => return Ok(found?),
        }
    }
}

/// Names each flag that this model of probe cannot be told.
fn note_flags_idle_on(model: Model, TraceArgs { input, target, .. }: &TraceArgs) {
    if input.speed.is_some() && model.has_trace_port() {
        note_idle("--speed", format_args!("on the {model}, which only listens"));
    }
    let (flag, setting) = match target.baud {
        _ if model != Model::BlackMagic => return,
        _ if target.manchester => ("--manchester", "manchester".into()),
        Some(baud) => ("--baud", baud.to_string()),
        None => return,
    };
    note(format_args!(
        "{flag} does not reach a {model}; set it in GDB with `monitor swo enable {setting}`"
    ));
}

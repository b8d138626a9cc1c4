//! `swodec top`: one live screen.
//!
//! This thread runs the analyses, and hands finished snapshots to another that draws them and reads
//! keys. A slow terminal therefore never holds the capture up.

mod model;
mod panes;
mod reports;
mod screen;
mod snapshot;
mod table;
#[cfg(test)]
mod tests;
mod view;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use swo_analysis::About;
use swo_analysis::health::Link;
use swo_analysis::job::Trace;

use self::model::{Analyses, Model};
use self::screen::Request;
use self::snapshot::{Choice, Snapshot};
use crate::args::{LabelArgs, Polling, TraceArgs};
use crate::failure::usage;
use crate::output::hints;
use crate::run::{MORE, Run};
use crate::source::prepare_polling;

const REFRESH: Duration = Duration::from_millis(200);
const SCREEN_GRACE: Duration = Duration::from_secs(1);
const IDLE_POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    labels: LabelArgs,
    /// Poll DWT_PCSR through the probe, for cores without SWO
    #[arg(long, requires = "probe", conflicts_with_all = ["trace", "watch"])]
    pcsr: bool,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    if !io::stdout().is_terminal() {
        return Err(usage(
            "top needs a terminal; `profile`, `exceptions` and `text` write to pipes",
        ));
    }
    let mut job = args.trace_args.job(Trace::OVERVIEW)?;
    args.labels.add_to(&mut job)?;
    let (target, mut source) = prepare_polling(&args.trace_args, &job, Polling::of(args.pcsr))?;
    source.uses("--baud");
    let mut run = source.follow_builds(model::analyses(&target.labels()))?;

    let (snapshots, to_draw) = mpsc::sync_channel(1);
    let (requests, requested) = mpsc::channel();
    let (ending, ended) = mpsc::channel();
    thread::spawn(move || ending.send(screen::run(&to_draw, &requests)));
    let analysed = analyse(&mut run, &args.trace_args, snapshots, &requested);
    // On a terminal that has been closed, the wait for a key never returns.
    let drawn = ended.recv_timeout(SCREEN_GRACE).unwrap_or_else(|_| ratatui::try_restore());
    analysed.and(drawn.context("cannot use the terminal"))?;
    let about = About::new(&run.engine.span(), &run.target.labels(), []);
    run.conclude(&about)
}

/// Runs until the user quits or a live run is ended. Dropping `snapshots` closes the screen.
fn analyse(
    run: &mut Run<Analyses>,
    args: &TraceArgs,
    snapshots: SyncSender<Snapshot>,
    requests: &Receiver<Request>,
) -> Result<()> {
    let started = Instant::now();
    let is_live = run.is_live();
    let mut choice = Choice::default();
    let mut reading = true;
    let mut message = String::new();
    let mut model = Model::new(&run.target.labels(), started);
    let mut due = Some(started);
    while !run.stop.requested() && io::stdout().is_terminal() {
        match requests.try_recv() {
            Ok(request) => {
                match request {
                    Request::Show(wanted) => choice = wanted,
                    Request::Reset => model.reset(&mut run.engine, Instant::now()),
                }
                due = Some(started);
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => break,
        }
        if std::mem::take(&mut run.has_turned) {
            model.reset_sums(&mut run.engine, Instant::now());
        }
        let target = run.target.clone();
        let labels = &target.labels();
        if reading {
            let mut drain = |analyses: &mut Analyses| {
                model.drain(analyses, labels);
                MORE
            };
            reading = run.step(&mut drain, &mut |note| note.clone_into(&mut message))?;
            if is_live {
                model.age(&mut run.engine, Instant::now());
            }
        } else if is_live && args.input.duration.is_some_and(|limit| started.elapsed() >= limit) {
            break;
        } else {
            thread::sleep(IDLE_POLL);
        }
        let now = Instant::now();
        if due.is_some_and(|due| now >= due) {
            let mut snapshot = Snapshot::take(&model, &run.engine, labels, choice);
            let link = Link::of(&run.capture.summary(), target.baud, &run.engine.span());
            snapshot.describe_link(&link, reading);
            snapshot.trouble = run.engine.losses().map(|losses| losses.message);
            if let Some(failure) = &run.failure {
                snapshot.message = hints::capture_error(failure);
            } else if snapshot.message.is_empty() {
                snapshot.message.clone_from(&message);
            }
            let is_final = snapshots.try_send(snapshot).is_ok() && !reading;
            // However large the profile, snapshots take at most a fifth of this thread's time.
            due = (!is_final).then(|| now + REFRESH.max(5 * now.elapsed()));
        }
    }
    Ok(())
}

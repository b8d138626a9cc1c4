//! Signals that end a run in good order.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use swo_capture::Stop;

/// `timeout` and some shells send one signal twice within this time.
const ECHO: Duration = Duration::from_millis(500);

/// The first signal ends the run with its report. A later one gives up on a blocked output.
pub fn stop_on_signals(stop: Stop) -> Result<()> {
    let first = Arc::new(OnceLock::new());
    let handler = move || {
        stop.request();
        if first.get_or_init(Instant::now).elapsed() > ECHO {
            std::process::exit(130);
        }
    };
    #[cfg(unix)]
    on_termination(handler.clone())?;
    Ok(ctrlc::set_handler(handler)?)
}

#[cfg(unix)]
fn on_termination(handler: impl Fn() + Send + 'static) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGTERM};
    // A handler would undo `nohup`. Where the system does not tell, the signal is left alone.
    let hangup = (is_ignored(SIGHUP) == Some(false)).then_some(SIGHUP);
    let mut signals = signal_hook::iterator::Signals::new(hangup.into_iter().chain([SIGTERM]))?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handler()))?;
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u128::from_str_radix(mask.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}

//! Signals that end a run in good order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use swo_capture::Stop;

/// `timeout` and some shells send one signal twice within this time.
const ECHO: Duration = Duration::from_millis(500);
/// A handler may only set a flag, so a thread looks at that this often.
const POLL: Duration = Duration::from_millis(20);

/// The first signal ends the run with its report. A later one gives up on a blocked output.
pub fn stop_on_signals() -> Result<Stop> {
    static STOP: OnceLock<Stop> = OnceLock::new();
    if let Some(stop) = STOP.get() {
        return Ok(stop.clone());
    }
    let stop = STOP.get_or_init(Stop::default);
    let [has_come, is_late] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
        flag::register_conditional_shutdown(signal, 130, is_late.clone())?;
        flag::register(signal, has_come.clone())?;
    }
    thread::Builder::new().spawn(move || {
        while !has_come.load(Ordering::Relaxed) {
            thread::sleep(POLL);
        }
        stop.request();
        thread::sleep(ECHO);
        is_late.store(true, Ordering::Relaxed);
    })?;
    Ok(stop.clone())
}

/// A handler would undo `nohup`. Where the system does not tell of that, the signal is left alone.
#[cfg(unix)]
fn hangup() -> Option<i32> {
    use signal_hook::consts::SIGHUP;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let ignored = u128::from_str_radix(ignored.trim(), 16).ok()?;
    (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}

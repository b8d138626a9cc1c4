//! A serial port that is wired to the SWO pin.

#[cfg(unix)]
mod marks;
#[cfg(target_os = "linux")]
mod rivals;

use std::io::{self, ErrorKind};
use std::path::Path;

use serialport::{ClearBuffer, SerialPort};

use super::connection::{Connection, Connector};
use super::stream::{READ_TIMEOUT, Stream};
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::setup::rates::is_too_far;

/// The port is opened at a rate that every adapter has, so that a refusal of the real one is known
/// as such.
const COMMON_BAUD: u32 = 9600;

const SILENT: Remedy = Remedy::hinted(
    "check that RX is wired to the SWO pin, that ground is shared, and that the target sends trace \
     in UART mode",
    Hint::SetupScript,
);
/// Other systems raise DTR whenever a port is opened.
const SILENT_WITHOUT_DTR: Remedy = Remedy::hinted(
    "check that RX is wired to the SWO pin, that ground is shared, and that the target sends trace \
     in UART mode; some adapters also need DTR raised",
    Hint::Dtr,
);
const GONE: Remedy =
    Remedy::hinted("the port went away: check its cable, or wait for it", Hint::Reconnect);

pub(super) fn connector(device: String, baud: u32, raises_dtr: bool) -> Result<Connector, Error> {
    if baud == 0 {
        let error = io::Error::new(ErrorKind::InvalidInput, "the baud rate is 0");
        return Err(Error::io(device, error, Remedy::new("give the target's SWO rate")));
    }
    let advice = if cfg!(windows) && !raises_dtr { SILENT_WITHOUT_DTR } else { SILENT };
    Ok(Connector::link(advice, move || open(&device, baud, raises_dtr)))
}

fn open(device: &str, baud: u32, raises_dtr: bool) -> Result<Box<dyn Connection>, Error> {
    #[cfg(target_os = "linux")]
    rivals::refuse(device)?;
    let failed = |error| uart_error(device, error);
    let settings = serialport::new(device, COMMON_BAUD).timeout(READ_TIMEOUT);
    let settings = if raises_dtr { settings.dtr_on_open(true) } else { settings };
    let mut port = settings.open_native().map_err(failed)?;
    #[cfg(unix)]
    marks::switch(&port, true).map_err(|error| failed(error.into()))?;
    port.set_baud_rate(baud).map_err(|error| {
        let reason = format!("{device} cannot run at {baud} baud ({error}); choose another rate");
        Error::Unsupported { reason, source: Some(error.into()), hint: Some(Hint::Baud) }
    })?;
    check_rate(device, baud, port.baud_rate().ok())?;
    // What the port holds by now came before this run, or at another rate.
    port.clear(ClearBuffer::Input).map_err(failed)?;
    let stream = Stream::new(port, device, GONE);
    #[cfg(unix)]
    let stream = marks::Marked::new(stream);
    Ok(Box::new(stream))
}

/// Refuses a serial port that is given as a file. Its driver would change and drop bytes.
pub(super) fn refuse_as_file(path: &Path) -> Result<(), Error> {
    if !crate::files::is_device(path) || !is_port(path) {
        return Ok(());
    }
    let cause = format!("{} is a serial port or a terminal, not a file", path.display());
    Err(Error::bad_input(cause, Remedy::hinted("read it at its baud rate", Hint::Uart)))
}

#[cfg(unix)]
fn is_port(device: &Path) -> bool {
    open_without_waiting(device).is_ok_and(|file| io::IsTerminal::is_terminal(&file))
}

#[cfg(not(unix))]
fn is_port(device: &Path) -> bool {
    let name = device.to_string_lossy().to_uppercase();
    name.trim_start_matches(['\\', '.']).starts_with("COM")
}

/// A plain opening may wait for a modem's carrier, and may make the port our terminal.
#[cfg(unix)]
fn open_without_waiting(device: &Path) -> io::Result<std::fs::File> {
    use std::os::unix::fs::OpenOptionsExt;
    let flags = nix::libc::O_NONBLOCK | nix::libc::O_NOCTTY;
    std::fs::File::options().read(true).custom_flags(flags).open(device)
}

/// A driver may set the nearest rate that its adapter has, and report success.
fn check_rate(device: &str, asked: u32, actual: Option<u32>) -> Result<(), Error> {
    let is_far = |&rate: &u32| is_too_far(rate.into(), asked.into());
    let Some(rate) = actual.filter(|&rate| rate > 0).filter(is_far) else { return Ok(()) };
    let reason = format!(
        "{device} runs at {rate} baud, not {asked}; set the target to that rate, and give it"
    );
    Err(Error::Unsupported { reason, source: None, hint: Some(Hint::Baud) })
}

#[test]
fn an_adapter_that_sets_another_rate_is_refused() {
    let check = |actual| check_rate("COM3", 2_250_000, actual).map_err(|e| e.to_string());
    assert!(check(Some(2_000_000)).unwrap_err().contains("runs at 2000000 baud"));
    assert_eq!([check(Some(2_285_714)), check(None)], [Ok(()), Ok(())]);
}

fn uart_error(device: &str, error: serialport::Error) -> Error {
    let remedy = match error.kind() {
        serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            Remedy::new("join the group that owns the device (often `dialout`) and log in again")
        }
        serialport::ErrorKind::NoDevice => {
            Remedy::new("close the program that holds the port, or plug it in")
        }
        _ => Remedy::hinted("check the port's name", Hint::ListSerialPorts),
    };
    Error::io(device, error.into(), remedy)
}

/// The names of the system's serial ports, sorted. Empty if they cannot be listed.
pub fn serial_ports() -> Vec<String> {
    // `serialport` panics without this folder, which some containers lack.
    if cfg!(target_os = "linux") && std::fs::read_dir("/sys/class/tty").is_err() {
        return Vec::new();
    }
    let ports = serialport::available_ports().unwrap_or_default();
    let mut names: Vec<String> = ports.into_iter().map(|port| port.port_name).collect();
    names.sort();
    names
}

//! Connections that are a plain `Read`: pipes, serial ports and sockets.

use std::io::{self, ErrorKind, Read};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use bytes::Bytes;

use super::connection::{Connection, Connector, Received};
use super::file::FILE_REMEDY;
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::setup::rates::is_too_far;

const READ_TIMEOUT: Duration = Duration::from_millis(50);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Small enough that a slow consumer still takes one often, and so is not thought to be stalled.
const CHUNK: usize = 16 << 10;

type Reader = Box<dyn Read + Send>;
type Opener = Box<dyn FnOnce() -> io::Result<Reader> + Send>;

struct Stream {
    /// Run by the first read, on the reading thread: opening a FIFO waits for its writer.
    opener: Option<Opener>,
    reader: Reader,
    buffer: Vec<u8>,
    name: String,
    remedy: Remedy,
}

impl Stream {
    fn new(reader: Reader, name: &str, remedy: Remedy) -> Self {
        Self { opener: None, reader, buffer: vec![0; CHUNK], name: name.into(), remedy }
    }

    fn fill(&mut self) -> io::Result<usize> {
        if let Some(open) = self.opener.take() {
            self.reader = open()?;
        }
        self.reader.read(&mut self.buffer)
    }
}

impl Connection for Stream {
    fn read(&mut self) -> Result<Received, Error> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        match self.fill() {
            Ok(0) => Ok(Received::End),
            Ok(count) => Ok(Received::Bytes(Bytes::copy_from_slice(&self.buffer[..count]))),
            Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => {
                Ok(Received::Nothing)
            }
            Err(error) => Err(Error::io(&self.name, error, self.remedy)),
        }
    }
}

pub(super) fn pipe(
    name: String,
    open: impl FnOnce() -> io::Result<Reader> + Send + 'static,
) -> Connector {
    let mut opener: Option<Opener> = Some(Box::new(open));
    Connector::patient(format!("check the program that writes to {name}"), move || {
        let unopened = Stream::new(Box::new(io::empty()), &name, FILE_REMEDY);
        Ok(Box::new(Stream { opener: opener.take(), ..unopened }))
    })
}

pub(super) fn uart(device: String, baud: u32) -> Result<Connector, Error> {
    if baud == 0 {
        let error = io::Error::new(ErrorKind::InvalidInput, "the baud rate is 0");
        return Err(Error::io(device, error, Remedy::new("give the target's SWO rate")));
    }
    let advice = "check that RX is wired to the SWO pin, that ground is shared, and that the \
                  target sends trace in UART mode";
    Ok(Connector::link(Remedy::hinted(advice, Hint::SetupScript), move || {
        // Some adapters send nothing until DTR is on, and Windows leaves it off.
        let port = serialport::new(&device, baud).timeout(READ_TIMEOUT).dtr_on_open(true).open();
        let port = port.map_err(|error| uart_error(&device, error))?;
        check_rate(&device, baud, port.baud_rate().ok())?;
        let remedy = "the port went away: check its cable, or wait for it";
        Ok(Box::new(Stream::new(Box::new(port), &device, Remedy::hinted(remedy, Hint::Reconnect))))
    }))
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

pub(super) fn tcp(address: String, duration: Option<Duration>) -> Connector {
    let advice = "the server is there but sends nothing: check that it has SWO switched on, with \
                  the right clock, and that the target is running";
    let limit = duration.map_or(CONNECT_TIMEOUT, |d| d.clamp(READ_TIMEOUT, CONNECT_TIMEOUT));
    Connector::link(Remedy::hinted(advice, Hint::SetupScript), move || {
        let remedy = Remedy::hinted(
            "start the debug server with its SWO port open, or wait",
            Hint::Reconnect,
        );
        let socket =
            connect(&address, limit).map_err(|error| Error::io(&address, error, remedy))?;
        Ok(Box::new(Stream::new(Box::new(socket), &address, remedy)))
    })
}

fn connect(address: &str, limit: Duration) -> io::Result<TcpStream> {
    let mut socket = Err(io::Error::new(ErrorKind::NotFound, "the host has no address"));
    for address in address.to_socket_addrs()? {
        socket = socket.or_else(|_| TcpStream::connect_timeout(&address, limit));
    }
    let socket = socket?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    Ok(socket)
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

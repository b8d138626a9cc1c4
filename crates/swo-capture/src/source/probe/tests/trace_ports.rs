//! Black Magic Probe and ORBTrace.

use std::io;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use bytes::Bytes;
use swo::framing::Framing;

use super::{capture, info};
use crate::error::Error;
use crate::hint::Hint;
use crate::source::probe::trace_port::{self, Setting, Usb};
use crate::source::probe::{Mode, Model};

#[derive(Debug, PartialEq)]
enum Call {
    /// Alternate setting, endpoint, transfer length.
    Start(u8, u8, usize),
    Request(u8, u16, Vec<u8>),
}

struct Device {
    settings: Vec<Setting>,
    transfers: std::vec::IntoIter<&'static [u8]>,
    calls: Sender<Call>,
}

impl Usb for Device {
    fn settings(&self) -> Vec<Setting> {
        self.settings.clone()
    }

    fn start(&mut self, setting: Setting, length: usize) -> io::Result<()> {
        self.calls
            .send(Call::Start(setting.alternate, setting.endpoint, length))
            .map_err(io::Error::other)
    }

    fn request(&mut self, request: u8, value: u16, data: &[u8]) -> io::Result<()> {
        self.calls.send(Call::Request(request, value, data.into())).map_err(io::Error::other)
    }

    fn transfer(&mut self, _: Duration) -> io::Result<Bytes> {
        self.transfers.next().map(Bytes::from).ok_or(io::ErrorKind::ConnectionAborted.into())
    }
}

fn setting(
    interface: u8,
    alternate: u8,
    kind: [u8; 3],
    endpoint: u8,
    packet_size: usize,
) -> Setting {
    Setting { interface, alternate, kind, endpoint, packet_size }
}

fn run(
    model: Model,
    settings: &[Setting],
    transfers: &[&'static [u8]],
    mode: Mode,
    framing: Option<Framing>,
) -> Result<(Vec<u8>, Vec<Call>), Error> {
    let (calls, made) = channel();
    let device =
        Device { settings: settings.into(), transfers: Vec::from(transfers).into_iter(), calls };
    let (itm, ..) = capture(Box::new(trace_port::open(device, info(model), &mode, framing)?));
    Ok((itm, made.try_iter().collect()))
}

#[test]
fn black_magic_is_read_a_packet_at_a_time_from_the_endpoint_it_states() {
    let listen = || Mode::Listen { baud: None, manchester: false };
    let gdb = setting(1, 0, [0x0a, 0, 0], 0x81, 64);
    for endpoint in [0x85, 0x83] {
        let settings = [gdb, setting(5, 0, [0xff; 3], endpoint, 64)];
        let result = run(Model::BlackMagic, &settings, &[b"\x01", b"", b"A"], listen(), None);
        assert_eq!(result.unwrap(), (b"\x01A".into(), vec![Call::Start(0, endpoint, 64)]));
    }
    let without_swo = run(Model::BlackMagic, &[gdb], &[], listen(), None);
    assert!(without_swo.unwrap_err().to_string().contains("no trace interface"));
}

#[test]
fn orbtrace_is_told_its_mode_and_states_its_framing() {
    let settings = [
        setting(1, 0, [0xff, 0x54, 0x01], 0x81, 512),
        setting(1, 1, [0xff, 0x54, 0x10], 0x82, 512),
    ];
    let frame: &[&[u8]] = &[&[0x05, 0x01, 0x01], &[0x41, 0xbd, 0x00]];
    let orbtrace = |baud, manchester, framing| {
        run(Model::Orbtrace, &settings, frame, Mode::Listen { baud, manchester }, framing)
    };
    let start = || Call::Start(1, 0x82, 16384);
    let uart = vec![
        start(),
        Call::Request(1, 0x12, vec![]),
        Call::Request(2, 0, vec![0x80, 0x84, 0x1e, 0]),
    ];
    assert_eq!(orbtrace(Some(2_000_000), false, None).unwrap(), (b"\x01A".into(), uart));
    let formatted = vec![start(), Call::Request(1, 0x11, vec![])];
    assert_eq!(orbtrace(None, true, Some(Framing::Tpiu)).unwrap(), (b"\x01A".into(), formatted));
    assert!(
        orbtrace(Some(115_200), false, None)
            .unwrap_err()
            .to_string()
            .contains("125000 to 62000000")
    );
}

#[test]
fn neither_can_set_the_target_up() {
    let refused = run(Model::Orbtrace, &[], &[], Mode::Pcsr(None), None);
    assert_eq!(refused.unwrap_err().hint(), Some(Hint::ListenOnly));
}

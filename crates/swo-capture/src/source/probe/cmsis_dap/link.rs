//! Commands and their answers: in bulk transfers for CMSIS-DAP v2, and in HID reports for v1.

use std::io;
use std::time::Duration;

use hidapi::{HidApi, HidDevice, HidError};
use nusb::transfer::{Bulk, Direction, In, Out, TransferError};
use probe_rs::probe::DebugProbeInfo;

use crate::source::probe::usb;

const INFO: u8 = 0x00;
const INFO_PACKET_SIZE: u8 = 0xff;
/// The smallest packet that the specification allows.
const SMALLEST_PACKET: usize = 64;
/// A HID probe answers only once it has a whole report, of up to 1 KiB.
const MOST_PIECES: usize = 16;

const TIMEOUT: Duration = Duration::from_secs(1);
const FIRST_TIMEOUT: Duration = Duration::from_millis(100);
const STALE_TIMEOUT: Duration = Duration::from_millis(2);

enum Transport {
    Bulk { commands: nusb::Endpoint<Bulk, Out>, answers: nusb::Endpoint<Bulk, In> },
    Hid(HidDevice),
}

pub(super) struct Link {
    transport: Transport,
    /// The most bytes in a command or an answer.
    pub(super) packet_size: usize,
    /// The endpoint that streams SWO, if there is one.
    pub(super) swo_endpoint: Option<(nusb::Interface, u8)>,
}

fn hid_error(error: HidError) -> io::Error {
    match error {
        HidError::IoError { error } => error,
        other => io::Error::other(other),
    }
}

fn open_hid(probe: &DebugProbeInfo) -> io::Result<HidDevice> {
    let api = HidApi::new().map_err(hid_error)?;
    let is_same = |device: &&hidapi::DeviceInfo| {
        (device.vendor_id(), device.product_id()) == (probe.vendor_id, probe.product_id)
            && probe.serial_number.as_deref().is_none_or(|it| device.serial_number() == Some(it))
            && probe.interface.is_none_or(|it| device.interface_number() as u8 == it)
    };
    let device = api.device_list().find(is_same).ok_or(io::ErrorKind::NotFound)?;
    device.open_device(&api).map_err(hid_error)
}

impl Link {
    pub(super) fn open(probe: &DebugProbeInfo) -> io::Result<Self> {
        let mut link = if probe.is_hid_interface {
            let transport = Transport::Hid(open_hid(probe)?);
            Self { transport, packet_size: SMALLEST_PACKET, swo_endpoint: None }
        } else {
            Self::open_bulk(probe)?
        };
        link.find_packet_size()?;
        Ok(link)
    }

    pub(super) fn is_hid(&self) -> bool {
        matches!(self.transport, Transport::Hid(_))
    }

    fn open_bulk(probe: &DebugProbeInfo) -> io::Result<Self> {
        let interface = usb::claim_commands(probe)?.ok_or(io::ErrorKind::NotFound)?;
        let endpoints = |direction| {
            interface.descriptor().map_or(Vec::new(), |it| usb::bulk_endpoints(&it, direction))
        };
        let (to_probe, to_host) = (endpoints(Direction::Out), endpoints(Direction::In));
        let (&[commands, ..], &[answers, ..]) = (&to_probe[..], &to_host[..]) else {
            return Err(io::Error::other("its CMSIS-DAP interface lacks an endpoint"));
        };
        let (commands, answers) = (interface.endpoint(commands)?, interface.endpoint(answers)?);
        Ok(Self {
            transport: Transport::Bulk { commands, answers },
            packet_size: SMALLEST_PACKET,
            swo_endpoint: to_host.get(1).map(|&address| (interface, address)),
        })
    }

    fn find_packet_size(&mut self) -> io::Result<()> {
        self.drop_stale_answers()?;
        for _ in 0..MOST_PIECES {
            self.send(&[INFO, INFO_PACKET_SIZE])?;
            if let [INFO, 2, low, high, ..] = self.receive(FIRST_TIMEOUT)?[..] {
                self.packet_size = SMALLEST_PACKET.max(u16::from_le_bytes([low, high]).into());
                return self.drop_stale_answers();
            }
        }
        Err(io::Error::other("it does not answer as a CMSIS-DAP probe"))
    }

    /// A program that was killed leaves answers that it has not read.
    fn drop_stale_answers(&mut self) -> io::Result<()> {
        for _ in 0..=u8::MAX {
            if self.receive(STALE_TIMEOUT)?.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn send(&mut self, command: &[u8]) -> io::Result<()> {
        match &mut self.transport {
            Transport::Bulk { commands, .. } => {
                Ok(commands.transfer_blocking(command.to_vec().into(), TIMEOUT).status?)
            }
            Transport::Hid(device) => {
                // The report's number comes first, and a report is always whole.
                let mut report = [&[0], command].concat();
                report.resize(1 + self.packet_size, 0);
                device.write(&report).map(drop).map_err(hid_error)
            }
        }
    }

    /// Empty after `timeout`.
    fn receive(&mut self, timeout: Duration) -> io::Result<Vec<u8>> {
        match &mut self.transport {
            Transport::Bulk { answers, .. } => {
                let length = self.packet_size.next_multiple_of(answers.max_packet_size().max(1));
                let done = answers.transfer_blocking(answers.allocate(length), timeout);
                match done.status {
                    Ok(()) | Err(TransferError::Cancelled) => Ok(done.buffer.to_vec()),
                    Err(error) => Err(error.into()),
                }
            }
            Transport::Hid(device) => {
                let mut report = vec![0; self.packet_size];
                let read = device.read_timeout(&mut report, timeout.as_millis() as i32);
                report.truncate(read.map_err(hid_error)?);
                Ok(report)
            }
        }
    }

    /// Returns the answer, without the number of the command that it begins with.
    pub(super) fn ask(&mut self, command: u8, body: &[u8]) -> io::Result<Vec<u8>> {
        self.send(&[&[command], body].concat())?;
        match self.receive(TIMEOUT)?.split_first() {
            Some((&first, answer)) if first == command => Ok(answer.to_vec()),
            _ => Err(bad_answer(command)),
        }
    }

    /// For a command that is answered with a status. Returns whether that is DAP_OK.
    pub(super) fn order(&mut self, command: u8, body: &[u8]) -> io::Result<bool> {
        Ok(self.ask(command, body)?.first() == Some(&0))
    }

    /// A number from DAP_Info, which is 0 if the probe does not give it.
    pub(super) fn info(&mut self, subject: u8) -> io::Result<u32> {
        let answer = self.ask(INFO, &[subject])?;
        let (&length, bytes) = answer.split_first().ok_or_else(|| bad_answer(INFO))?;
        let bytes = bytes.iter().take(length.min(4).into());
        Ok(bytes.rfold(0, |number, &byte| number << 8 | u32::from(byte)))
    }
}

pub(super) fn bad_answer(command: u8) -> io::Error {
    io::Error::other(format!("it gave no proper answer to the command {command:#04x}"))
}

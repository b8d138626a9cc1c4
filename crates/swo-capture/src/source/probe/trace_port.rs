//! Probes with a USB interface for trace alone: Black Magic Probe and ORBTrace.

use std::collections::VecDeque;
use std::io;

use swo::framing::Framing;

use super::info::{Info, Model};
use super::transfers::{Lengths, Transfers};
use super::usb;
use crate::error::Error;
use crate::hint::Hint;
use crate::source::connection::{Connection, Received};
use crate::source::stream::READ_TIMEOUT;

const BLACK_MAGIC_INTERFACE: u8 = 5;
const ORBTRACE_SUBCLASS: u8 = 0x54;
const ORBTRACE_SET_MODE: u8 = 1;
/// The values of that request. One more adds TPIU frames.
const MODE_MANCHESTER: u16 = 0x10;
const MODE_UART: u16 = 0x12;
/// The protocol byte of the trace interface's descriptor.
const PROTOCOL_OFLOW: u8 = 0x10;
const PROTOCOL_TPIU: u8 = 0x01;
const ORBTRACE_SET_BAUD: u8 = 2;
const ORBTRACE_UART_BAUD: std::ops::RangeInclusive<u32> = 125_000..=62_000_000;
const ORBTRACE_MANCHESTER_BAUD: std::ops::RangeInclusive<u32> = 1..=48_000_000;

pub(super) struct TracePort {
    transfers: Transfers,
    ready: VecDeque<Received>,
    info: Info,
    framing: Option<Framing>,
}

pub(super) fn cannot_reach(info: &Info) -> Error {
    let what = "only listens, and cannot reach the target; set the target up in your debugger, and \
                then just listen";
    info.refusal(what, Some(Hint::ListenOnly))
}

/// `pin_framing` is what the user says the target sends.
pub(super) fn open(
    device: &nusb::Device,
    info: Info,
    (baud, manchester): (Option<u32>, bool),
    pin_framing: Option<Framing>,
) -> Result<TracePort, Error> {
    let is_orbtrace = info.model == Model::Orbtrace;
    let settings = usb::settings(device).into_iter().filter(|setting| match setting.kind {
        [0xff, ORBTRACE_SUBCLASS, _] => is_orbtrace,
        [0xff, 0xff, 0xff] => !is_orbtrace && setting.interface == BLACK_MAGIC_INTERFACE,
        _ => false,
    });
    // OFLOW has the highest protocol number, and is the one with checksums.
    let setting = settings.max_by_key(|setting| setting.kind[2]);
    let setting = setting
        .ok_or_else(|| info.refusal("has no trace interface; flash firmware that has SWO", None))?;
    let failed = |error: io::Error| info.failed(error);
    let interface = usb::claim(device, setting).map_err(failed)?;
    let listen = |lengths, framing| {
        let transfers = Transfers::start(&interface, setting.endpoint, lengths).map_err(failed)?;
        Ok(TracePort { transfers, ready: VecDeque::new(), info: info.clone(), framing })
    };
    if !is_orbtrace {
        return listen(Lengths::OnePacket, None);
    }
    let range = if manchester { ORBTRACE_MANCHESTER_BAUD } else { ORBTRACE_UART_BAUD };
    if !baud.map_or(manchester, |baud| range.contains(&baud)) {
        let (low, high) = range.into_inner();
        let what = format!("needs a baud rate from {low} to {high} in this mode; give one");
        return Err(info.refusal(what, Some(Hint::Baud)));
    }
    let framing = match setting.kind[2] {
        PROTOCOL_OFLOW => Some(Framing::Oflow),
        PROTOCOL_TPIU => Some(Framing::Tpiu),
        _ => None,
    };
    let port = listen(Lengths::Long, framing)?;
    let coding = if manchester { MODE_MANCHESTER } else { MODE_UART };
    let formatted = u16::from(pin_framing == Some(Framing::Tpiu));
    usb::request(&interface, (ORBTRACE_SET_MODE, coding | formatted), &[]).map_err(failed)?;
    if let Some(baud) = baud.filter(|_| !manchester) {
        usb::request(&interface, (ORBTRACE_SET_BAUD, 0), &baud.to_le_bytes()).map_err(failed)?;
    }
    Ok(port)
}

impl Connection for TracePort {
    fn read(&mut self) -> Result<Received, Error> {
        if self.ready.is_empty() {
            let read = self.transfers.read(READ_TIMEOUT);
            self.ready.extend(read.map_err(|error| self.info.failed(error))?);
        }
        Ok(self.ready.pop_front().unwrap_or(Received::Nothing))
    }

    fn close(&mut self) -> Result<Vec<Received>, Error> {
        Ok(self.ready.drain(..).chain([self.transfers.rest()]).collect())
    }

    fn framing(&self) -> Option<Framing> {
        self.framing
    }
}

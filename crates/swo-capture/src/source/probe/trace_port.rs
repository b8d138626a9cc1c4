//! Probes with a USB interface for trace alone: Black Magic Probe and ORBTrace.

use std::io;
use std::time::Duration;

use swo::framing::Framing;

use super::config::Mode;
use super::info::{Info, Model};
use super::usb::Device;
use crate::error::Error;
use crate::hint::Hint;
use crate::source::connection::{Connection, Received};

const READ_TIMEOUT: Duration = Duration::from_millis(50);

const BLACK_MAGIC_INTERFACE: u8 = 5;
const ORBTRACE_SUBCLASS: u8 = 0x54;
const ORBTRACE_SET_MODE: u8 = 1;
const ORBTRACE_SET_BAUD: u8 = 2;
const ORBTRACE_UART_BAUD: std::ops::RangeInclusive<u32> = 125_000..=62_000_000;
const ORBTRACE_MANCHESTER_BAUD: std::ops::RangeInclusive<u32> = 1..=48_000_000;

pub(super) struct TracePort {
    usb: Device,
    info: Info,
    framing: Option<Framing>,
}

/// `pin_framing` is what the user says the target sends.
pub(super) fn open(
    mut usb: Device,
    info: Info,
    mode: &Mode,
    pin_framing: Option<Framing>,
) -> Result<TracePort, Error> {
    let &Mode::Listen { baud, manchester } = mode else {
        return Err(info.refusal(
            "only listens, and cannot reach the target; set the target up in your debugger, and \
             then just listen",
            Some(Hint::ListenOnly),
        ));
    };
    let is_orbtrace = info.model == Model::Orbtrace;
    let settings = usb.settings().into_iter().filter(|setting| match setting.kind {
        [0xff, ORBTRACE_SUBCLASS, _] => is_orbtrace,
        [0xff, 0xff, 0xff] => !is_orbtrace && setting.interface == BLACK_MAGIC_INTERFACE,
        _ => false,
    });
    // OFLOW has the highest protocol number, and is the one with checksums.
    let setting = settings.max_by_key(|setting| setting.kind[2]);
    let setting = setting
        .ok_or_else(|| info.refusal("has no trace interface; flash firmware that has SWO", None))?;
    let failed = |error: io::Error| info.failed(error);
    if !is_orbtrace {
        // It sends no short packet to end a transfer, so a longer one would hold bytes back.
        usb.start(setting, setting.packet_size).map_err(failed)?;
        return Ok(TracePort { usb, info, framing: None });
    }
    let range = if manchester { ORBTRACE_MANCHESTER_BAUD } else { ORBTRACE_UART_BAUD };
    if !baud.map_or(manchester, |baud| range.contains(&baud)) {
        let (low, high) = range.into_inner();
        let what = format!("needs a baud rate from {low} to {high} in this mode; give one");
        return Err(info.refusal(what, Some(Hint::Baud)));
    }
    usb.start(setting, 32 * setting.packet_size).map_err(failed)?;
    let coding = if manchester { 0x10 } else { 0x12 };
    let formatted = u16::from(pin_framing == Some(Framing::Tpiu));
    usb.request(ORBTRACE_SET_MODE, coding | formatted, &[]).map_err(failed)?;
    if let Some(baud) = baud.filter(|_| !manchester) {
        usb.request(ORBTRACE_SET_BAUD, 0, &baud.to_le_bytes()).map_err(failed)?;
    }
    let framing = match setting.kind[2] {
        0x10 => Some(Framing::Oflow),
        0x01 => Some(Framing::Tpiu),
        _ => None,
    };
    Ok(TracePort { usb, info, framing })
}

impl Connection for TracePort {
    fn read(&mut self) -> Result<Received, Error> {
        let bytes = self.usb.transfer(READ_TIMEOUT).map_err(|error| self.info.failed(error))?;
        Ok(if bytes.is_empty() { Received::Nothing } else { Received::Bytes(bytes) })
    }

    fn framing(&self) -> Option<Framing> {
        self.framing
    }
}

//! Items as lines of the listing.

use core::fmt::{self, Display, Formatter};

use crate::{ExceptionNumber, Item, Packet, Sample, Size};

impl Display for ExceptionNumber {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            0 => "Thread",
            1 => "Reset",
            2 => "NMI",
            3 => "HardFault",
            4 => "MemManage",
            5 => "BusFault",
            6 => "UsageFault",
            7 => "SecureFault",
            8..=10 | 13 => "Reserved",
            11 => "SVCall",
            12 => "Debug Monitor",
            14 => "PendSV",
            15 => "SysTick",
            number => return write!(f, "External interrupt {}", number - 16),
        })
    }
}

/// The end of a line that shows a payload. The size is left out where it is the `usual` one.
struct Payload {
    value: u32,
    size: Size,
    usual: Option<Size>,
}

impl Display for Payload {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "value = {:x}", self.value)?;
        if self.usual != Some(self.size) {
            write!(f, ", size = {} bytes", self.size.bytes())?;
        }
        Ok(())
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.packet {
            Packet::Sync => write!(f, "Synchronization (size = {} bytes)", self.length),
            Packet::Overflow => f.write_str("Overflow"),
            Packet::LocalTimestamp { delta, relation } => {
                write!(f, "Local timestamp (relation = {}, value = {delta:x})", relation.name())
            }
            Packet::GlobalTimestampLow { value, wrap, clock_change, .. } => write!(
                f,
                "Global timestamp (GTS1) (wrap = {}, clkch = {}, value = {value:x})",
                u8::from(wrap),
                u8::from(clock_change)
            ),
            Packet::GlobalTimestampHigh { value } => {
                write!(f, "Global timestamp (GTS2) (value = {value:x})")
            }
            Packet::Extension { source, value } => {
                write!(f, "Extension (source = {}, value = {value:x})", source.name())
            }
            Packet::Instrumentation { port, size, value } => {
                let payload = Payload { value, size, usual: None };
                write!(f, "Instrumentation (address = {port}, {payload})")
            }
            Packet::EventCounter { counters } => {
                let [cpi, exc, sleep, lsu, fold, cyc] =
                    core::array::from_fn(|bit| counters.0 >> bit & 1);
                write!(f, "Event counter (CPI = {cpi}, exc = {exc}, sleep = {sleep}, ")?;
                write!(f, "LSU = {lsu}, fold = {fold}, cyc = {cyc})")
            }
            Packet::Exception { number, action } => {
                write!(f, "Exception trace (function = {}, exception = {number})", action.name())
            }
            Packet::PcSample(Sample::Pc(pc)) => write!(f, "Periodic PC sample (value = {pc:x})"),
            Packet::PcSample(Sample::Sleep) => f.write_str("Periodic PC sleep"),
            Packet::PcSample(Sample::Prohibited) => f.write_str("Periodic PC prohibited"),
            Packet::PmuOverflow { counters } => write!(f, "PMU overflow (counters = {counters})"),
            Packet::DataMatch { comparator } => {
                write!(f, "Data trace match (comparator = {comparator})")
            }
            Packet::DataPc { comparator, size, value } => {
                let payload = Payload { value, size, usual: Some(Size::Word) };
                write!(f, "Data trace PC value (comparator = {comparator}, {payload})")
            }
            Packet::DataAddress { comparator, size, value } => {
                let payload = Payload { value, size, usual: Some(Size::Half) };
                write!(f, "Data trace address offset (comparator = {comparator}, {payload})")
            }
            Packet::DataValue { comparator, write, size, value } => {
                let (write, payload) = (u8::from(write), Payload { value, size, usual: None });
                write!(f, "Data trace data value (comparator = {comparator}, ")?;
                write!(f, "WnR = {write}, {payload})")
            }
            Packet::Hardware { source, size, value } => {
                let payload = Payload { value, size, usual: None };
                write!(f, "Hardware source (address = {source}, {payload})")
            }
            Packet::Unknown { .. } => write!(f, "Unknown data (size = {} bytes)", self.length),
        }
    }
}

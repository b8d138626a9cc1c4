//! What is done with `nusb` directly: reading a trace interface, and seeing that a probe is free.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use nusb::MaybeFuture;
use nusb::descriptors::TransferType;
use nusb::transfer::{Bulk, ControlOut, ControlType, Direction, In, Recipient};
use probe_rs::probe::DebugProbeInfo;

const QUEUED_TRANSFERS: usize = 32;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

/// One alternate setting of an interface, with its first bulk IN endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    pub(super) interface: u8,
    pub(super) alternate: u8,
    /// Class, subclass and protocol.
    pub(super) kind: [u8; 3],
    pub(super) endpoint: u8,
    pub(super) packet_size: usize,
}

pub(super) struct Device {
    device: nusb::Device,
    claimed: Option<(nusb::Interface, nusb::Endpoint<Bulk, In>)>,
}

impl Device {
    pub(super) fn open(info: &nusb::DeviceInfo) -> io::Result<Self> {
        Ok(Self { device: info.open().wait()?, claimed: None })
    }

    fn claimed(&mut self) -> io::Result<&mut (nusb::Interface, nusb::Endpoint<Bulk, In>)> {
        self.claimed.as_mut().ok_or(io::ErrorKind::NotConnected.into())
    }

    pub(super) fn settings(&self) -> Vec<Setting> {
        let Ok(configuration) = self.device.active_configuration() else { return Vec::new() };
        let settings = configuration.interface_alt_settings().filter_map(|setting| {
            let endpoint = setting.endpoints().find(|endpoint| {
                (endpoint.transfer_type(), endpoint.direction())
                    == (TransferType::Bulk, Direction::In)
            })?;
            Some(Setting {
                interface: setting.interface_number(),
                alternate: setting.alternate_setting(),
                kind: [setting.class(), setting.subclass(), setting.protocol()],
                endpoint: endpoint.address(),
                packet_size: endpoint.max_packet_size(),
            })
        });
        settings.collect()
    }

    /// Claims the interface, and keeps transfers of `length` bytes queued on its endpoint.
    pub(super) fn start(&mut self, setting: Setting, length: usize) -> io::Result<()> {
        let interface = self.device.claim_interface(setting.interface).wait()?;
        if setting.alternate != 0 {
            interface.set_alt_setting(setting.alternate).wait()?;
        }
        let mut endpoint = interface.endpoint::<Bulk, In>(setting.endpoint)?;
        for _ in 0..QUEUED_TRANSFERS {
            endpoint.submit(endpoint.allocate(length));
        }
        self.claimed = Some((interface, endpoint));
        Ok(())
    }

    /// A vendor request to the claimed interface.
    pub(super) fn request(&mut self, request: u8, value: u16, data: &[u8]) -> io::Result<()> {
        let (interface, _) = self.claimed()?;
        let control = ControlOut {
            control_type: ControlType::Vendor,
            recipient: Recipient::Interface,
            request,
            value,
            index: interface.interface_number().into(),
            data,
        };
        Ok(interface.control_out(control, REQUEST_TIMEOUT).wait()?)
    }

    /// The next transfer; empty after `timeout`.
    pub(super) fn transfer(&mut self, timeout: Duration) -> io::Result<Bytes> {
        let (_, endpoint) = self.claimed()?;
        let Some(done) = endpoint.wait_next_complete(timeout) else { return Ok(Bytes::new()) };
        let bytes = Bytes::copy_from_slice(&done.buffer);
        endpoint.submit(done.buffer);
        done.status?;
        Ok(bytes)
    }
}

/// Fails if another program holds a debug probe, or if this user may not open it.
///
/// The drivers of `probe-rs` lose that cause. Its CMSIS-DAP driver would even go on to the probe's
/// HID interface, and so talk to the target at the same time as the debugger.
pub(super) fn check_free(probe: &DebugProbeInfo) -> Result<(), nusb::Error> {
    use nusb::ErrorKind::{Busy, PermissionDenied};
    match claim_briefly(probe) {
        Err(error) if matches!(error.kind(), Busy | PermissionDenied) => Err(error),
        // Anything else is for the driver to find.
        _ => Ok(()),
    }
}

fn claim_briefly(probe: &DebugProbeInfo) -> Result<(), nusb::Error> {
    // The system's own driver always holds a HID interface.
    if probe.is_hid_interface {
        return Ok(());
    }
    let Some(device) = nusb::list_devices().wait()?.find(|device| is_same(device, probe)) else {
        return Ok(());
    };
    // The commands of an ST-Link or a J-Link go to its first vendor-specific interface.
    let vendor_specific = device.interfaces().filter(|interface| interface.class() == 0xff);
    let first = vendor_specific.map(|interface| interface.interface_number()).min();
    let number = probe.interface.or(first).unwrap_or(0);
    device.open().wait()?.claim_interface(number).wait().map(drop)
}

fn is_same(device: &nusb::DeviceInfo, probe: &DebugProbeInfo) -> bool {
    let serial = device.serial_number().unwrap_or_default();
    // An old ST-Link's serial number is binary, and is listed in hex.
    let in_hex: String = serial.bytes().map(|byte| format!("{byte:02X}")).collect();
    let listed = probe.serial_number.as_deref().unwrap_or_default();
    (device.vendor_id(), device.product_id()) == (probe.vendor_id, probe.product_id)
        && (listed == serial || listed == in_hex)
}

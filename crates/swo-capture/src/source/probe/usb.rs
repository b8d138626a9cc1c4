//! What is done with `nusb` directly: finding and claiming interfaces.

use std::io;
use std::time::Duration;

use nusb::MaybeFuture;
use nusb::descriptors::{InterfaceDescriptor, TransferType};
use nusb::transfer::{ControlOut, ControlType, Direction, Recipient};
use probe_rs::probe::DebugProbeInfo;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

/// One alternate setting of an interface, with its first bulk IN endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    pub(super) interface: u8,
    pub(super) alternate: u8,
    /// Class, subclass and protocol.
    pub(super) kind: [u8; 3],
    pub(super) endpoint: u8,
}

pub(super) fn settings(device: &nusb::Device) -> Vec<Setting> {
    let Ok(configuration) = device.active_configuration() else { return Vec::new() };
    let settings = configuration.interface_alt_settings().filter_map(|setting| {
        Some(Setting {
            interface: setting.interface_number(),
            alternate: setting.alternate_setting(),
            kind: [setting.class(), setting.subclass(), setting.protocol()],
            endpoint: bulk_endpoints(&setting, Direction::In).first().copied()?,
        })
    });
    settings.collect()
}

pub(super) fn bulk_endpoints(setting: &InterfaceDescriptor<'_>, direction: Direction) -> Vec<u8> {
    let wanted = (TransferType::Bulk, direction);
    let fitting = setting.endpoints().filter(|it| (it.transfer_type(), it.direction()) == wanted);
    fitting.map(|endpoint| endpoint.address()).collect()
}

pub(super) fn claim(device: &nusb::Device, setting: Setting) -> io::Result<nusb::Interface> {
    let interface = device.claim_interface(setting.interface).wait()?;
    if setting.alternate != 0 {
        interface.set_alt_setting(setting.alternate).wait()?;
    }
    Ok(interface)
}

/// A vendor request to `interface`.
pub(super) fn request(
    interface: &nusb::Interface,
    (request, value): (u8, u16),
    data: &[u8],
) -> io::Result<()> {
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

/// Fails if another program holds a debug probe, or if this user may not open it.
///
/// The drivers of `probe-rs` lose that cause.
pub(super) fn check_free(probe: &DebugProbeInfo) -> Result<(), nusb::Error> {
    use nusb::ErrorKind::{Busy, PermissionDenied};
    match claim_commands(probe) {
        Err(error) if matches!(error.kind(), Busy | PermissionDenied) => Err(error),
        // Anything else is for the driver to find.
        _ => Ok(()),
    }
}

/// The interface that takes the commands of `probe`, if that is still plugged in.
pub(super) fn claim_commands(
    probe: &DebugProbeInfo,
) -> Result<Option<nusb::Interface>, nusb::Error> {
    let Some(device) = nusb::list_devices().wait()?.find(|device| is_same(device, probe)) else {
        return Ok(None);
    };
    // The commands of an ST-Link or a J-Link go to its first vendor-specific interface.
    let vendor_specific = device.interfaces().filter(|interface| interface.class() == 0xff);
    let first = vendor_specific.map(|interface| interface.interface_number()).min();
    let number = probe.interface.or(first).unwrap_or(0);
    device.open().wait()?.claim_interface(number).wait().map(Some)
}

fn is_same(device: &nusb::DeviceInfo, probe: &DebugProbeInfo) -> bool {
    let serial = device.serial_number().unwrap_or_default();
    // An old ST-Link's serial number is binary, and is listed in hex.
    let in_hex: String = serial.bytes().map(|byte| format!("{byte:02X}")).collect();
    let listed = probe.serial_number.as_deref().unwrap_or_default();
    (device.vendor_id(), device.product_id()) == (probe.vendor_id, probe.product_id)
        && (listed == serial || listed == in_hex)
}

//! The trace ports' USB needs, met by `nusb`.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use nusb::MaybeFuture;
use nusb::descriptors::TransferType;
use nusb::transfer::{Bulk, ControlOut, ControlType, Direction, In, Recipient};

use super::trace_port::{Setting, Usb};

const QUEUED_TRANSFERS: usize = 32;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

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
}

impl Usb for Device {
    fn settings(&self) -> Vec<Setting> {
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

    fn start(&mut self, setting: Setting, length: usize) -> io::Result<()> {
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

    fn request(&mut self, request: u8, value: u16, data: &[u8]) -> io::Result<()> {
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

    fn transfer(&mut self, timeout: Duration) -> io::Result<Bytes> {
        let (_, endpoint) = self.claimed()?;
        let Some(done) = endpoint.wait_next_complete(timeout) else { return Ok(Bytes::new()) };
        let bytes = Bytes::copy_from_slice(&done.buffer);
        endpoint.submit(done.buffer);
        done.status?;
        Ok(bytes)
    }
}

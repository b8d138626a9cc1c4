//! Finding the probes that are plugged in.

use std::io;

use nusb::MaybeFuture;
use probe_rs::probe::cmsisdap::CmsisDapFactory;
use probe_rs::probe::jlink::JLinkFactory;
use probe_rs::probe::list::{Accessibility, ProbeListItem, usb_probe_accessibility};
use probe_rs::probe::stlink::StLinkFactory;
use probe_rs::probe::{DebugProbeInfo, ProbeFactory};

use super::info::{Info, Model, Selector};
use crate::error::Error;
use crate::hint::{Hint, Remedy};

/// What opens a probe.
pub(super) enum Handle {
    Debug(DebugProbeInfo),
    Trace(Box<nusb::DeviceInfo>),
}

/// The probes that are plugged in. Empty on a system without USB.
pub fn list() -> Vec<Info> {
    scan().into_iter().map(|(info, _)| info).collect()
}

/// The probe that `selector` names now. It is not opened.
///
/// # Errors
/// If no probe matches, or several do.
pub fn find(selector: &Selector) -> Result<Info, Error> {
    find_with_handle(selector).map(|(info, _)| info)
}

pub(super) fn find_with_handle(selector: &Selector) -> Result<(Info, Handle), Error> {
    choose(scan(), selector)
}

fn scan() -> Vec<(Info, Handle)> {
    // The other drivers of `probe-rs` read no SWO, and some panic where serial ports have no list.
    let drivers: [&dyn ProbeFactory; 3] = [&CmsisDapFactory, &StLinkFactory, &JLinkFactory];
    let debug_probes = drivers.into_iter().flat_map(|driver| driver.list_probes());
    let devices = nusb::list_devices().wait().into_iter().flatten();
    debug_probes.filter_map(debug_probe).chain(devices.filter_map(trace_port)).collect()
}

fn debug_probe(item: ProbeListItem) -> Option<(Info, Handle)> {
    let ids = (item.info.vendor_id, item.info.product_id);
    let model = match Model::from_ids(ids.0, ids.1) {
        // ORBTrace is also a CMSIS-DAP probe, but that side has no SWO.
        Some(model) if model.has_trace_port() => return None,
        _ if item.info.is_probe_type::<CmsisDapFactory>() => Model::CmsisDap,
        model => model?,
    };
    let permitted = item.accessibility == Accessibility::Accessible;
    let info = Info::new(model, ids, item.info.serial_number.as_deref(), permitted);
    Some((info, Handle::Debug(item.info)))
}

fn trace_port(device: nusb::DeviceInfo) -> Option<(Info, Handle)> {
    let ids = (device.vendor_id(), device.product_id());
    let model = Model::from_ids(ids.0, ids.1).filter(|model| model.has_trace_port())?;
    let permitted = usb_probe_accessibility(&device) == Accessibility::Accessible;
    Some((
        Info::new(model, ids, device.serial_number(), permitted),
        Handle::Trace(Box::new(device)),
    ))
}

fn choose<H>(mut probes: Vec<(Info, H)>, wanted: &Selector) -> Result<(Info, H), Error> {
    probes.retain(|(info, _)| wanted.matches(&info.selector));
    // One probe may be listed once for each of its interfaces.
    probes.dedup_by(|(a, _), (b, _)| a == b);
    if probes.len() > 1 {
        let names: Vec<_> = probes.iter().map(|(info, _)| info.selector.to_string()).collect();
        let names = names.join(", ");
        let reason = format!("several probes match; choose one of: {names}");
        return Err(Error::unsupported(reason, Some(Hint::ListProbes)));
    }
    probes.pop().ok_or_else(|| {
        let error = io::Error::new(io::ErrorKind::NotFound, "no probe found");
        let remedy = Remedy::hinted("plug one in with a data cable", Hint::ListProbes);
        Error::io(format!("the probe {wanted}"), error, remedy)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_is_chosen_only_when_one_matches() {
        let pick = |selector: &str| {
            let probes =
                ["A1", "B:2"].map(|s| (Info::new(Model::JLink, (0x1366, 1), Some(s), true), s));
            let chosen = choose(probes.to_vec(), &selector.parse()?);
            chosen.map(|(_, serial)| serial)
        };
        assert_eq!(pick("1366:0001:B:2").unwrap(), "B:2");
        assert!(pick("auto").unwrap_err().to_string().contains("1366:0001:A1, 1366:0001:B:2"));
        assert!(pick("0483:3748").unwrap_err().to_string().contains("no probe found"));
        assert!(matches!(pick("stlink"), Err(Error::BadSelector)));
    }
}

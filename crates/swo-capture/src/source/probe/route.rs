//! Finding the driver of a probe's SWO input.

use std::any::Any;
use std::io;

use probe_rs::architecture::arm::SwoAccess;
use probe_rs::probe::jlink::JLink;
use probe_rs::probe::{DebugProbe, Probe};

use super::cmsis_dap::CmsisDap;
use super::debug_port::DebugPort;
use super::info::Model;

/// The way to the pin: the probe itself, or the debug port that has taken the probe over.
pub(super) enum Route {
    Probe(Probe),
    Port(DebugPort),
}

pub(super) enum Driver<'a> {
    CmsisDap(&'a mut CmsisDap),
    JLink(&'a mut JLink),
    StLink(&'a mut dyn SwoAccess),
}

impl Route {
    pub(super) fn driver(&mut self, model: Model) -> io::Result<Driver<'_>> {
        let driver = match (model, self) {
            (Model::CmsisDap, route) => route.downcast().map(Driver::CmsisDap),
            (Model::JLink, route) => route.downcast().map(Driver::JLink),
            (_, Self::Probe(probe)) => probe.get_swo_interface_mut().map(Driver::StLink),
            (_, Self::Port(port)) => Some(Driver::StLink(&mut *port.interface)),
        };
        driver.ok_or_else(|| io::Error::other("its driver gives no access to SWO"))
    }

    fn downcast<P: DebugProbe>(&mut self) -> Option<&mut P> {
        match self {
            Self::Probe(probe) => Probe::try_into(probe),
            Self::Port(port) => {
                (port.interface.try_dap_probe_mut()? as &mut dyn Any).downcast_mut()
            }
        }
    }

    /// The target's memory, unless the probe only listens.
    pub(super) fn port(&mut self) -> Option<&mut DebugPort> {
        if let Self::Port(port) = self { Some(port) } else { None }
    }
}

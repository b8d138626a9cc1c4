//! What stands in for `probe.rs` in a build without USB.

use anyhow::{Result, bail};
use swo_analysis::job::{Job, Target};
use swo_capture::Input;
use swo_capture::setup::{Found, Known};

use crate::args::{Polling, TraceArgs};

const NO_USB: &str = "this swodec was built without USB; build it with its default features";

pub enum Probe {}

pub fn look(_: &str, _: &Known) -> Result<(String, Option<Found>)> {
    bail!(NO_USB)
}

impl Probe {
    pub fn meet(_: &str, args: &TraceArgs, job: &mut Job, _: Polling) -> Result<Self> {
        let reaches_target = job.set_up.is_some() || args.test_run.resets();
        bail!("{NO_USB}{}", if reaches_target { "" } else { ", or use --uart or --tcp" })
    }

    pub fn is_polled(&self) -> bool {
        match *self {}
    }

    pub fn can_reach_target(&self) -> bool {
        match *self {}
    }

    pub fn input(self, _: &Target) -> Input {
        match self {}
    }
}

//! The real binary, as users run it.
//!
//! Tests that need real captures or outside programs are ignored by default. `.ci/run` runs them,
//! with `SWODEC_SHARED` naming the folder that holds `captures/`, `cases/`, `firmware/` and `saved-forms/`.

mod analyses;
mod baud;
mod budgets;
mod calls;
mod calls_header;
mod captures;
mod damage;
mod defaults;
#[cfg(feature = "defmt")]
mod defmt;
#[cfg(feature = "defmt")]
mod defmt_elf;
mod etm4;
mod etm_set_up;
mod files;
mod forms;
mod images;
mod init;
mod instructions;
mod kernels;
#[cfg(target_os = "linux")]
mod limits;
mod listing;
#[cfg(unix)]
mod live;
#[cfg(unix)]
mod long_runs;
#[cfg(unix)]
mod losses;
#[cfg(unix)]
mod manual;
mod names;
mod openocd;
mod outputs;
mod perfetto;
mod ports;
mod project;
#[cfg(unix)]
mod rebuilds;
mod record;
mod recordings;
mod released;
#[cfg(unix)]
mod report;
mod share;
mod story;
mod support;
mod svd;
mod symbols;
mod threads;
mod toolchain;
mod types;
#[cfg(target_os = "linux")]
mod uart;
mod upsets;
#[cfg(all(feature = "usb", target_os = "linux", target_arch = "x86_64"))]
mod usb;
mod verdicts;
mod vocabulary;
mod why;
mod windows;
mod worst;

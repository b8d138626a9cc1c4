//! The OpenOCD script that also captures the pin, and serves it over TCP.

use super::chip::Chip;
use super::request::Setup;
use super::script::Script;
use super::step::Step;

const TPIU: u32 = 0xe004_0000;

fn procedure(name: &str, steps: &[Step]) -> String {
    let lines = steps.iter().filter_map(|&step| Script::OpenOcd.line(step));
    let body: String = lines.map(|line| format!("    {line}\n")).collect();
    format!("proc {name} {{}} {{\n{body}}}")
}

pub(super) fn script(setup: &Setup, steps: &[Step], port: u16) -> String {
    let mode = if setup.manchester { "manchester" } else { "uart" };
    let pin = u64::from(setup.actual_baud().unwrap_or(setup.baud)) << u8::from(setup.manchester);
    let formatter = if setup.etm.is_some() { "on" } else { "off" };
    let clock = setup.swo_clock().unwrap_or(setup.clock);
    let base = setup.chip.and_then(Chip::swo_block).unwrap_or(TPIU);
    let start = steps.iter().position(|&step| step == Step::StartCapture).unwrap_or(0);
    let prepare = procedure("swo_prepare", &steps[..start]);
    let switch_on = procedure("swo_switch_on", &steps[start..]);
    format!(
        r#"set swo_core [target current]
# Some target files declare no trace port.
if {{[tpiu names] eq ""}} {{
    if {{[catch {{$swo_core cget -ap-num}} swo_ap]}} {{ set swo_ap 0 }}
    tpiu create swodec.swo -dap [lindex [dap names] 0] -ap-num $swo_ap -baseaddr {base:#010x}
}}
# Where a chip has both, the SWO block is the one wired to the pin.
set swo [lindex [concat [lsearch -all -inline -glob [tpiu names] *.swo] [tpiu names]] 0]
$swo configure -protocol {mode} -traceclk {clock} -pin-freq {pin} -formatter {formatter} -output :{port}
{prepare}
{switch_on}
init
swo_prepare
$swo enable
swo_switch_on
# A reset undoes the vendor's registers, and OpenOCD then clears the comparators.
$swo_core configure -event reset-end "[$swo_core cget -event reset-end]\nswo_prepare\nswo_switch_on"
"#
    )
}

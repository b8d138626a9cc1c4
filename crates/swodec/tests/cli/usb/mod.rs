//! The binary with its real USB drivers, against the pretend probes and chips of `crates/swodec/tests/fakeusb`.

mod contact;
mod keeping;
mod listening;
mod opening;
mod pcsr;
mod quirks;
mod set_up;
mod test_runs;
mod threads;

use serde_json::Value;

use crate::support::*;

/// The models that can reach the target, and those that only listen.
const DEBUG_PROBES: [&str; 5] = ["dap", "dap-stream", "stlink-v2", "stlink-v3", "jlink"];
const TRACE_PORTS: [&str; 3] = ["bmp", "bmp-v1", "orbtrace"];

/// These end at the chip's last line, or when the tool interrupts them.
const LISTEN: &str = "text --probe auto --baud 2M --until 5";
const TRACE: &str = "text --probe auto --clock 72M --baud 2M --trace text --until 5";
const AUTO: &str = "text --probe auto --trace auto --until 5";
const PCSR: &str = "profile --probe auto --pcsr --format json";

fn all_models() -> impl Iterator<Item = &'static str> {
    DEBUG_PROBES.into_iter().chain(TRACE_PORTS)
}

struct Run {
    outcome: Outcome,
    /// The probe and the chip at the end.
    state: Value,
}

/// Runs swodec with `arguments`. `desk` is the model of probe, and the tool's flags.
fn run(desk: &str, arguments: &str) -> Run {
    run_in(&Folder::new(), desk, arguments)
}

fn run_in(folder: &Folder, desk: &str, arguments: &str) -> Run {
    run_program(folder, desk, [SWODEC].into_iter().chain(arguments.split_whitespace()).collect())
}

fn run_program(folder: &Folder, desk: &str, call: Vec<&str>) -> Run {
    // A failing test shows this, and so which turn of its loop failed.
    println!("fakeusb {desk} -- {call:?}");
    let mut command = folder.command("python3", "-B");
    command.arg(root().join("crates/swodec/tests/fakeusb")).args(["--state", "state.json"]);
    // The model goes last, beside the command, as `argparse` wants.
    let (model, flags) = desk.split_once(' ').unwrap_or((desk, ""));
    command.args(flags.split_whitespace()).args([model, "--"]);
    let output = command.args(call).output().expect("python3");
    let outcome = Outcome::from(output);
    let state = std::fs::read(folder.path("state.json"));
    let state = state.unwrap_or_else(|_| panic!("the tool failed: {}", outcome.stderr));
    Run { outcome, state: serde_json::from_slice(&state).unwrap() }
}

impl Run {
    /// The numbers of the chip's lines that were printed, such as "12345".
    #[track_caller]
    fn lines(&self) -> String {
        let text = String::from_utf8_lossy(&self.outcome.stdout);
        let lines = text.lines().filter(|line| !line.is_empty());
        lines.map(|line| line.strip_prefix("hello ").expect(line)).collect()
    }

    #[track_caller]
    fn prints_every_line(&self) {
        assert_eq!((self.outcome.code, &*self.lines()), (0, "12345"), "{}", self.outcome.stderr);
    }

    /// The value that a register was left with, or 0 if it is as it was.
    fn changed(&self, address: &str) -> u32 {
        self.state["changed"][address].as_str().map_or(0, |it| u32::from_str_radix(it, 16).unwrap())
    }

    /// Each write to the chip's memory, as `address=value` in hex.
    fn writes(&self) -> Vec<&str> {
        let writes = self.state["writes"].as_array().unwrap();
        writes.iter().map(|write| write.as_str().unwrap()).collect()
    }

    #[track_caller]
    fn leaves_all_as_it_was(&self) {
        assert_eq!(self.state["changed"], serde_json::json!({}));
        assert_eq!(self.state["capturing"], false);
    }
}

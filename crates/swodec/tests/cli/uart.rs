//! A pseudo-terminal in the place of a UART adapter.

use std::fs::File;
use std::io::Write;
use std::process::Child;

use serialport::{SerialPort, TTYPort};

use crate::live::{end, is_reading, pty, signal, wait_for_recording, wait_until};
use crate::support::*;

const BAUD: u32 = 1_234_567;

/// Starts `command` with a recording, and waits until bytes that are sent count as its own.
fn start(folder: &Folder, command: &str, master: &TTYPort, name: &str) -> Child {
    let arguments = format!("{command} --record r --uart {name} --baud {BAUD} --duration 100s");
    let child = folder.command(SWODEC, &arguments).spawn().unwrap();
    wait_until(|| is_reading(&child));
    assert_eq!(master.baud_rate().unwrap(), BAUD);
    child
}

#[test]
fn a_uart_that_goes_away_gives_the_report_so_far() {
    let (folder, (mut master, name)) = (Folder::new(), pty());
    let child = start(&folder, "profile --format json", &master, &name);
    let every_byte = samples((0..=255).map(|byte| byte << 8));
    master.write_all(&every_byte).unwrap();
    wait_for_recording(&folder, every_byte.len());
    drop(master);
    let outcome = end(child);
    outcome.says(1, "--reconnect");
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&outcome.stdout).unwrap()["samples"],
        256
    );
    assert_eq!(read(folder.path("r")), every_byte);
}

#[test]
fn an_output_that_nobody_reads_does_not_stop_the_port_being_read() {
    let (folder, (mut master, name)) = (Folder::new(), pty());
    let child = start(&folder, "--dump-inst", &master, &name);
    // More than the queue holds. The writes time out if the port is not read.
    let stream = hex("0341424344").repeat(5_000_000);
    master.write_all(&stream).unwrap();
    wait_for_recording(&folder, stream.len());
    signal(&child, "INT");
    end(child).says(0, "bytes dropped while the output was too slow");
    assert!(read(folder.path("r")) == stream);
}

#[test]
fn what_the_port_held_before_is_not_this_runs() {
    let (folder, (mut master, name)) = (Folder::new(), pty());
    let _keeps_the_bytes = File::options().write(true).open(&name).unwrap();
    master.write_all(&console(0, "old run\nPASS\n")).unwrap();
    let child = start(&folder, "text --until PASS --fail-on FAIL", &master, &name);
    master.write_all(&console(0, "FAIL\n")).unwrap();
    let outcome = end(child);
    assert_eq!((outcome.code, &outcome.stdout[..4]), (1, &b"FAIL"[..]));
}

#[test]
fn a_port_that_another_program_reads_or_that_is_given_as_a_file_is_refused() {
    let (folder, (_master, name)) = (Folder::new(), pty());
    folder.swodec(&format!("text {name}")).says(1, "--uart");
    let mut rival =
        folder.command("sleep", "100").stdin(File::open(&name).unwrap()).spawn().unwrap();
    let outcome = folder.swodec(&format!("text --uart {name} --baud 2M --duration 1s"));
    rival.kill().and_then(|()| rival.wait()).unwrap();
    outcome.says(1, &format!("sleep (process {}) has it open", rival.id()));
}

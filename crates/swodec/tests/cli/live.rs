//! Live sources: a pty, a loopback server, a growing file and a FIFO.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
use serialport::{SerialPort, TTYPort};

use crate::support::*;

pub fn listen(folder: &Folder, arguments: &str) -> (Child, TcpListener, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments = format!("{arguments} --tcp {}", listener.local_addr().unwrap());
    let child = folder.command(SWODEC, &arguments).spawn().unwrap();
    let socket = listener.accept().unwrap().0;
    socket.set_nodelay(true).unwrap();
    (child, listener, socket)
}

/// Reads stdout while the source is still open, so this only passes if nothing is held back.
/// Every caller has a `--duration`, which turns a hang into a failure.
#[track_caller]
pub fn expect(child: &mut Child, text: &str) {
    let mut bytes = vec![0; text.len()];
    child.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
    assert_eq!((String::from_utf8_lossy(&bytes), child.try_wait().unwrap()), (text.into(), None));
}

/// Fails if `is_so` has not become true within half a minute.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never came about");
        sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_for_recording(folder: &Folder, length: usize) {
    wait_until(|| folder.path("r").metadata().is_ok_and(|file| file.len() == length as u64));
}

/// Whether the child has its source open, and that has not ended.
#[cfg(target_os = "linux")]
pub fn is_reading(child: &Child) -> bool {
    let mut threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten();
    threads.any(|it| std::fs::read(it.path().join("comm")).is_ok_and(|it| it == b"swo-reader\n"))
}

pub fn signal(child: &Child, name: &str) {
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell.args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success()
    );
}

pub fn end(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[test]
fn text_needs_no_newline_and_packets_may_straddle_reads() {
    let folder = Folder::new();
    let (mut child, _, mut socket) = listen(&folder, "text --duration 30s");
    for (bytes, text) in [(&b"\x01$\x03ab"[..], "$"), (b"cd", "abcd")] {
        socket.write_all(bytes).unwrap();
        expect(&mut child, text);
    }
    drop(socket);
    let outcome = end(child);
    outcome.says(0, "cut short");
    assert!(outcome.stdout.is_empty());
}

#[test]
fn a_stream_that_never_pauses_is_not_held_back_either() {
    let folder = Folder::new();
    let (mut child, _, mut socket) = listen(&folder, "data --format csv --duration 5s");
    let sender = std::thread::spawn(move || {
        while socket.write_all(&hex("8d07")).is_ok() {
            sleep(Duration::from_millis(20));
        }
    });
    expect(
        &mut child,
        "time,comparator,write,size,value,pc,address,name,function\n,0,true,1,7,,,,\n",
    );
    signal(&child, "INT");
    assert_eq!(end(child).code, 0);
    sender.join().unwrap();
}

#[test]
fn a_prompt_does_not_hold_a_live_story_up() {
    let folder = Folder::new();
    let (mut child, _, mut socket) = listen(&folder, "events --duration 30s");
    socket.write_all(&timed(&[(5, "013e"), (9, "0e0f10")])).unwrap();
    expect(&mut child, "           9              enter SysTick\n");
    drop(socket);
    assert!(end(child).text().ends_with("text  >\n"));
}

#[test]
fn an_access_whose_packets_come_far_apart_is_one_record() {
    let folder = Folder::new();
    let (child, _, mut socket) = listen(&folder, "data --format json");
    for half in ["4710000008", "8d07"] {
        socket.write_all(&hex(half)).unwrap();
        sleep(Duration::from_millis(200));
    }
    drop(socket);
    let records = end(child).json_lines().into();
    assert_eq!(columns(&records, &["pc", "value"]), serde_json::json!([[0x0800_0010, 7]]));
}

#[test]
fn a_summary_does_not_depend_on_pauses() {
    let (folder, frames) = (Folder::new(), workloads::framed(1, &read("testdata/demo.bin")));
    let (child, _, mut socket) = listen(&folder, "exceptions --format json");
    for part in [&frames[..21], &frames[21..5000], &frames[5000..]] {
        socket.write_all(part).unwrap();
        sleep(Duration::from_millis(120));
    }
    drop(socket);
    assert_eq!(end(child).json(), folder.swodec("exceptions --format json demo.bin").json());
}

#[test]
fn a_signal_finishes_the_report_and_its_files() {
    for name in ["INT", "TERM"] {
        let folder = Folder::new();
        let (child, _, mut socket) = listen(&folder, "profile --format json --gmon g --record r");
        socket.write_all(&samples([0x100; 7])).unwrap();
        wait_for_recording(&folder, 35);
        signal(&child, name);
        assert_eq!(end(child).json()["samples"], 7);
        assert_eq!(folder.swodec("gmon inspect g --format json").json()["samples"], 7);
    }
}

#[test]
fn fifty_megabytes_arrive_whole() {
    let (folder, stream) = (Folder::new(), samples([0x0800_0100; 1000]).repeat(10_000));
    let (child, _, mut socket) = listen(&folder, "profile --format json --record r");
    socket.write_all(&stream).unwrap();
    drop(socket);
    let outcome = end(child);
    assert_eq!(
        (&outcome.json()["rows"][0]["samples"], &outcome.stderr[..]),
        (&10_000_000.into(), "")
    );
    assert!(read(folder.path("r")) == stream);
}

#[cfg(target_os = "linux")]
#[test]
fn a_stalled_consumer_costs_a_counted_gap_but_not_the_recording() {
    let (folder, stream) = (Folder::new(), hex("0341424344").repeat(6_000_000));
    let (child, _, mut socket) = listen(&folder, "--dump-inst --record r");
    socket.write_all(&stream).unwrap();
    drop(socket);
    wait_for_recording(&folder, stream.len());
    wait_until(|| !is_reading(&child));
    let outcome = end(child);
    outcome.says(0, "dropped while the output was too slow");
    let count = outcome.stderr.split(" bytes dropped").next().unwrap().rsplit(' ').next().unwrap();
    assert_eq!((stream.len() - count.parse::<usize>().unwrap()) / 5, outcome.stdout.len() / 4);
}

#[test]
fn silence_is_mentioned_once_and_a_missing_server_is_a_failure() {
    let folder = Folder::new();
    let (child, listener, _socket) = listen(&folder, "doctor --format json");
    let (outcome, address) = (end(child), listener.local_addr().unwrap());
    assert_eq!(
        (codes(&outcome.json()), outcome.stderr.matches("no data for 2 s").count()),
        (vec!["no-data"], 1)
    );
    drop(listener);
    folder.swodec(&format!("text --tcp {address}")).says(1, "--reconnect");
}

#[test]
fn the_silence_of_a_link_that_has_worked_is_not_blamed_on_its_set_up() {
    let folder = Folder::new();
    let (mut child, _listener, mut socket) = listen(&folder, "text --framing raw --duration 20s");
    socket.write_all(&console(0, "booted\n")).unwrap();
    let stderr = BufReader::new(child.stderr.take().unwrap());
    let mut lines = stderr.lines().map(Result::unwrap);
    let line = lines.find(|line| line.contains("no data")).unwrap();
    assert!(line.contains("may just be idle"), "{line}");
    drop(socket);
    assert!(child.wait().unwrap().success());
}

/// A pty's two ends. The second is given by name, since a child would inherit an open one.
#[cfg(target_os = "linux")]
pub fn pty() -> (TTYPort, String) {
    let (mut master, slave) = TTYPort::pair().unwrap();
    master.set_timeout(Duration::from_secs(20)).unwrap();
    // Unlike the original, a clone is not inherited either.
    (master.try_clone_native().unwrap(), slave.name().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn terminals_get_a_hint_instead_of_a_hang_and_only_harmless_text() {
    let (folder, (mut master, name)) = (Folder::new(), pty());
    let terminal = File::options().read(true).write(true).open(name).unwrap();
    let idle = folder.command(SWODEC, "").stdin(terminal.try_clone().unwrap()).output().unwrap();
    Outcome::from(idle).says(2, "no input");
    folder.write("t", console(0, "\x1b[31mA\x1b[2J"));
    folder.command(SWODEC, "text t").stdout(terminal.try_clone().unwrap()).output().unwrap();
    let mut shown = [0; 17];
    master.read_exact(&mut shown).unwrap();
    assert_eq!(&shown, b"\x1b[31mA\\x1b[2J\x1b[0m");
    folder.write("t", console(0, "\x1b]0;title\x07"));
    folder.command(SWODEC, "--dump-inst t").stdout(terminal.try_clone().unwrap()).output().unwrap();
    master.read_exact(&mut shown[..16]).unwrap();
    assert_eq!(&shown[..16], br"\x1b]0;title\x07");
    assert_eq!(folder.swodec("--dump-inst t").stdout, b"\x1b]0;title\x07");
}

#[cfg(target_os = "linux")]
#[test]
fn top_ends_when_its_terminal_is_closed() {
    let (folder, (mut master, name)) = (Folder::new(), pty());
    let terminal = File::options().read(true).write(true).open(name).unwrap();
    let mut resize = folder.command("stty", "rows 40 cols 120");
    assert!(resize.stdin(terminal.try_clone().unwrap()).status().unwrap().success());
    let mut top = folder.command("timeout", &format!("-s KILL 20 {SWODEC} top demo.bin"));
    let child = top.stdin(terminal.try_clone().unwrap()).stdout(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    while !shown.ends_with(b"SysTick") {
        let mut byte = [0];
        master.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    drop(master);
    assert!(matches!(end(child).code, 0 | 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_followed_file_may_appear_grow_and_be_cut_back() {
    let folder = Folder::new();
    let mut child =
        folder.command(SWODEC, "text --follow f --until END --duration 30s").spawn().unwrap();
    wait_until(|| is_reading(&child));
    let mut file = File::create(folder.path("f")).unwrap();
    for text in ["one ", "two "] {
        file.write_all(&console(0, text)).unwrap();
        expect(&mut child, text);
    }
    folder.write("f", console(0, "longer than before, END"));
    assert_eq!(end(child).text(), "\nlonger than before, END");
}

#[test]
fn fifos_and_pipes_end_with_their_writer_or_their_duration() {
    let folder = Folder::new();
    folder.tool("mkfifo", "f").text();
    folder.swodec("text f --until never --duration 100ms").says(1, "without the text");
    let child = folder.command(SWODEC, "text f").spawn().unwrap();
    folder.write("f", console(0, "hi"));
    assert_eq!(end(child).text(), "hi");

    let mut child = folder.command(SWODEC, "--duration 30s").stdin(Stdio::piped()).spawn().unwrap();
    // The second round shows that the first was not merely flushed by the end of the run.
    for _ in 0..2 {
        child.stdin.as_ref().unwrap().write_all(b"15 00 15 00 ").unwrap();
        expect(&mut child, "Periodic PC sleep\nPeriodic PC sleep\n");
    }
    assert_eq!(end(child).text(), "");
}

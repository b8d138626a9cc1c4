//! Real OpenOCD on loopback, in front of a mock ST-Link server.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::*;

const ITM_TCR: u32 = 0xe000_0e80;
const DWT_CTRL: u32 = 0xe000_1000;

#[derive(Default)]
struct StLink {
    debug_port_id: u32,
    memory: HashMap<u32, u32>,
    /// Sent once the target has been set up and a client is there to take it.
    trace: Vec<u8>,
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(bytes[..4].try_into().unwrap())
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

impl StLink {
    fn command(&mut self, command: &[u8], data: &[u8], length: usize) -> Vec<u8> {
        let address = word(&command[2..]);
        let load = |address: u32| self.memory.get(&address).copied().unwrap_or(0);
        match command[..2] {
            [0xf1, _] => vec![0x29, 0x40, 0x83, 0x04, 0x48, 0x37], // V2 J37, VID, PID
            [0xf5, _] => vec![1],
            [0xf7, _] => words(&[1489, 2047]),
            [0xf2, 0x31] => words(&[0x80, self.debug_port_id]),
            [0xf2, 0x36] => words(&[0x80, load(address)]),
            [0xf2, 0x07] => {
                (address..).step_by(4).take(length / 4).flat_map(|a| words(&[load(a)])).collect()
            }
            [0xf2, 0x42] => (self.trace.len().min(1024) as u16).to_le_bytes().into(),
            [0xf2, 0x35] => {
                self.memory.insert(address, word(&command[6..]));
                vec![0x80]
            }
            [0xf2, 0x08] => {
                self.memory.extend((address..).step_by(4).zip(data.chunks(4).map(word)));
                vec![]
            }
            _ => vec![0x80],
        }
    }
}

fn serve(mut socket: TcpStream, probe: &Mutex<StLink>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    loop {
        let mut request = [0; 32];
        socket.read_exact(&mut request[..1])?;
        let length = [2, 1, 8, 8, 8, 32, 4][usize::from(request[0])];
        socket.read_exact(&mut request[1..length])?;
        let reply = match request[0] {
            6 => words(&[2, 2, 1, 0]),
            2 => [words(&[1, 7]), vec![b'0'; 24], vec![0; 8], vec![0x83, 0x04, 0x48, 0x37, 0]]
                .concat(),
            3 => words(&[1, 9]),
            5 => {
                let (direction, length) = (request[24], word(&request[28..]) as usize);
                let mut data = vec![0; if direction == 0 { length } else { 0 }];
                socket.read_exact(&mut data)?;
                let probe = &mut *probe.lock().unwrap();
                let mut answer = match direction {
                    3 => probe.trace.drain(..length).collect(),
                    _ => probe.command(&request[8..24], &data, length),
                };
                answer.resize(length - data.len(), 0);
                [words(&[1]), answer].concat()
            }
            _ => words(&[1]),
        };
        socket.write_all(&reply)?;
    }
}

struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

const DWT_FUNCTION0: u32 = 0xe000_1028;

#[test]
#[ignore = "needs openocd"]
fn openocd_serves_an_f4() {
    let memory = serve_with_openocd("stm32f4x", "stm32f407", 0x410f_c241);
    assert_eq!([0xe004_0010, 0xe004_2004].map(|at| memory[&at]), [35, 0x127]);
}

#[test]
#[ignore = "needs openocd"]
fn openocd_serves_an_h7_whose_target_file_has_no_swo_block() {
    let memory = serve_with_openocd("stm32h7x", "stm32h743", 0x411f_c271);
    assert_eq!([0x5c00_3010, 0x5c00_30f0].map(|at| memory[&at]), [35, 2]);
}

#[test]
#[ignore = "needs openocd"]
fn openocd_serves_an_nrf52_whose_target_file_has_no_tpiu() {
    let memory = serve_with_openocd("nrf52", "nrf52840", 0x410f_c241);
    assert_eq!([0xe004_0010, 0x4000_055c].map(|at| memory[&at]), [15, 0x1_0000]);
}

/// Runs our script after `target`'s file, resets the chip, and captures. Returns the chip's memory.
fn serve_with_openocd(target: &str, chip: &str, cpuid: u32) -> HashMap<u32, u32> {
    let (folder, probe) = (Folder::new(), Arc::<Mutex<StLink>>::default());
    let is_h7 = target == "stm32h7x";
    probe.lock().unwrap().debug_port_id = if is_h7 { 0x6ba0_2477 } else { 0x2ba0_1477 };
    // CPUID, the DEVID of a TPIU and of an SWO block, and a bit of DBGMCU_CR that must be kept.
    probe.lock().unwrap().memory.extend([
        (0xe000_ed00, cpuid),
        (0xe004_0fc8, 0xca0),
        (0x5c00_3fc8, 0xea0),
        (0xe004_2004, 0x100),
    ]);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (mock_port, shared) = (server.local_addr().unwrap().port(), probe.clone());
    std::thread::spawn(move || serve(server.accept()?.0, &shared));

    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let trace = "--trace text,pc,exc,timestamps --interval 2048 --watch 0x20000000";
    let trace_clock = if chip.starts_with("stm32h7") { "--trace-clock 72M" } else { "" };
    let flags = format!("--chip {chip} --clock 72M {trace_clock} --baud 2M {trace}");
    // The mock has no reset of its own, so the comparator is cleared as a real one would be.
    folder.write("reset.cfg", format!("mww {DWT_FUNCTION0:#x} 0\nreset run\necho restarted\n"));
    folder.write(
        "swo.cfg",
        folder.swodec(&format!("setup --emit openocd --serve {port} {flags}")).text(),
    );
    folder.write(
        "board.cfg",
        format!(
            "source [find interface/stlink.cfg]\nhla_stlink_backend tcp {mock_port}\n\
             source [find target/{target}.cfg]\nbindto 127.0.0.1\n\
             gdb_port disabled\ntcl_port disabled\ntelnet_port disabled\n"
        ),
    );
    let _openocd = Running(
        folder.command("openocd", "-l log -f board.cfg -f swo.cfg -f reset.cfg").spawn().unwrap(),
    );
    let arguments =
        format!("text --tcp 127.0.0.1:{port} --reconnect --record r --until END --duration 30s");
    let reader = folder.command(SWODEC, &arguments).spawn().unwrap();

    let log = || String::from_utf8(std::fs::read(folder.path("log")).unwrap_or_default()).unwrap();
    let ready = (0..2000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        log().contains("accepting")
            && log().contains("restarted")
            && probe.lock().unwrap().memory.get(&DWT_CTRL) == Some(&0x0001_1603)
    });
    assert!(ready, "{}", log());
    let stream = [read("testdata/demo.bin"), console(0, "END")].concat();
    probe.lock().unwrap().trace = stream.clone();
    let outcome = Outcome::from(reader.wait_with_output().unwrap());
    assert!(outcome.text().starts_with("motor: boot\n") && read(folder.path("r")) == stream);
    let memory = probe.lock().unwrap().memory.clone();
    assert_eq!([ITM_TCR, DWT_FUNCTION0].map(|at| memory[&at]), [0x0001_000f, 0x0f]);
    memory
}

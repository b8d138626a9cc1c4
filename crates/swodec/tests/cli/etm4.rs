//! ETMv4, dumps of trace buffers, and the last steps before a fault.

use serde_json::{Value, json};
use swo_capture::{Capture, Input, Options, Piece};
use swo_etm::v4::{self, Packet};
use workloads::framed;

use crate::support::*;

const SYNC: &str = "0000000000000000000000 80 010100";
const ON_THE_BOARD: [&str; 11] = [
    "one-m7.swo",
    "one-m7-timed.swo",
    "one-m7-gaps.swo",
    "one-m33.swo",
    "one-m33-timed.swo",
    "one-m33-gaps.swo",
    "one-m33-broadcast.swo",
    "one-m33-stack.swo",
    "crash.etf",
    "crash-late.etf",
    "crash.ring",
];

fn truth(capture: &str) -> Value {
    serde_json::from_slice(&shared(&format!("firmware/etm4/{capture}.json"))).unwrap()
}

fn on_the_board(call: &str, capture: &str) -> Outcome {
    let elf = if capture.starts_with("crash") { "crash.elf" } else { "../etm/one.elf" };
    let ring = truth(capture)["write_offset"].as_u64().map(|oldest| format!(" --ring {oldest}"));
    in_shared("firmware/etm4", &format!("{call} --elf {elf}{} {capture}", ring.unwrap_or_default()))
}

fn addresses(path: &Outcome) -> Vec<u32> {
    let is_instruction = |entry: &Value| entry["kind"] == "executed" || entry["kind"] == "skipped";
    let instructions = path.json_lines().into_iter().filter(is_instruction);
    instructions.map(|entry| entry["address"].as_u64().unwrap() as u32).collect()
}

/// The CRC-32 of zlib.
fn crc(words: &[u32]) -> u32 {
    let shift = |crc: u32, _| crc >> 1 ^ ((crc & 1) * 0xedb8_8320);
    !words.iter().fold(!0, |crc, word| (0..32).fold(crc ^ word, shift))
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn each_capture_of_the_board_equals_its_truth() {
    for capture in ON_THE_BOARD {
        let traced = &truth(capture)["traced"];
        let path =
            addresses(&on_the_board("instructions --path --by address --format json", capture));
        assert_eq!(format!("{:#010x}", crc(&path)), traced["path_crc32"], "{capture}");

        let report = on_the_board("instructions --by address --format json", capture).json();
        let gaps = traced["totals"]["gaps"].as_u64().unwrap_or(0);
        let totals = ["protocol", "gaps", "mismatches", "unplaced"].map(|key| &report[key]);
        assert_eq!(json!(totals), json!(["ETMv4", gaps, 0, 0]), "{capture}");
        for row in report["rows"].as_array().unwrap() {
            let name = row["name"].as_str().unwrap();
            let hidden = traced["hidden_skips"][name].as_u64().unwrap_or(0);
            let executed = traced["addresses"][name][0].as_u64().unwrap();
            assert_eq!(row["executed"], executed + hidden, "{capture} {name}");
            let least = row["bounds"]["executed"][0].as_f64().or(row["executed"].as_f64());
            assert!(least.unwrap() <= executed as f64, "{capture} {name}");
        }
        for taken in report["exceptions"].as_array().unwrap() {
            assert_eq!(taken["count"], traced["exceptions"][taken["number"].to_string()]);
        }
        let arcs = &on_the_board("calls --etm --format json", capture).json()["arcs"];
        for (arc, count) in traced["calls"].as_object().unwrap() {
            let (caller, callee) = arc.split_once(';').unwrap();
            let is_it = |it: &&Value| it["caller"] == caller && it["callee"] == callee;
            let found = arcs.as_array().unwrap().iter().find(is_it).expect(arc);
            let tail_calls = traced["tail_calls"][arc].as_u64().unwrap_or(0);
            assert_eq!(found["count"], count.as_u64().unwrap() + tail_calls, "{capture} {arc}");
        }
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn each_dump_shows_the_return_to_nowhere() {
    for capture in ["crash.etf", "crash-late.etf", "crash.ring"] {
        let fault = &on_the_board("instructions --format json", capture).json()["fault"];
        let fields = ["number", "address", "from", "function", "stack"].map(|key| &fault[key]);
        let stack = ["main", "dispatch", "set_name"];
        assert_eq!(json!(fields), json!([3, 0x6177_2d68, 0x0800_0240, "set_name", stack]));
        let last = on_the_board("instructions --last 3 --format json", capture).json_lines();
        let expected =
            json!([["line", 0x0800_023e], ["return", 0x6177_2d68], ["enter", 0x0800_00c4]]);
        assert_eq!(columns(&last.into(), &["kind", "address"]), expected);
        let doctor = on_the_board("doctor --format json", capture).json();
        assert_eq!((codes(&doctor), &doctor["etm"]["protocol"]), (vec![], &json!("ETMv4")));
    }
}

fn etm_bytes(frames: &[u8]) -> Vec<u8> {
    let mut options = Options::default();
    options.etm = true;
    let input = Input::Reader(Box::new(std::io::Cursor::new(frames.to_vec())));
    let (mut capture, mut bytes) = (Capture::new(input, options).unwrap(), Vec::new());
    while capture
        .read(&mut |piece| {
            if let Piece::Etm(more) = piece {
                bytes.extend_from_slice(more)
            }
        })
        .unwrap()
    {}
    bytes
}

/// Compares the atoms, addresses and timestamps of one source's `bytes` with those that OpenCSD lists.
fn assert_opencsd_agrees(bytes: &[u8], registers: &Value) {
    let folder = Folder::new();
    let registers = registers.as_object().unwrap().iter();
    let registers: String =
        registers.map(|(name, it)| format!("{name}={}\n", it.as_str().unwrap())).collect();
    folder.write("trace.bin", bytes);
    folder.write("cpu.ini", "[device]\nname=cpu\nclass=core\ntype=ARMv7-M\n[regs]\n");
    folder.write(
        "etm.ini",
        format!("[device]\nname=etm\nclass=trace_source\ntype=ETM4\n[regs]\n{registers}"),
    );
    let devices = "[device_list]\ndevice0=cpu.ini\ndevice1=etm.ini\n";
    folder.write(
        "snapshot.ini",
        format!("[snapshot]\nversion=1.0\n{devices}[trace]\nmetadata=trace.ini\n"),
    );
    let buffer = "[trace_buffers]\nbuffers=b\n[b]\nname=b\nfile=trace.bin\nformat=source_data\n";
    folder.write(
        "trace.ini",
        format!("{buffer}[source_buffers]\netm=b\n[core_trace_sources]\ncpu=etm\n"),
    );
    let listing = folder.tool("trc_pkt_lister", "-ss_dir . -logstdout");
    let number = |line: &str, key: &str| {
        let digits = line.split_once(key)?.1.split(|c: char| !c.is_ascii_hexdigit()).next()?;
        u64::from_str_radix(digits, 16).ok()
    };
    let theirs = listing.text().lines().filter_map(|line| match line.split_once("\tI_")?.1 {
        atoms if atoms.starts_with("ATOM") => Some(atoms.rsplit(' ').next()?.to_owned()),
        stamp if stamp.starts_with("TIMESTAMP") => {
            Some(format!("at {}", number(stamp, "val = 0x")?))
        }
        other => Some(format!("{:x}", number(other, "Addr=0x")?)),
    });
    let ours = v4::decode(bytes).filter_map(|item| match item.packet {
        Packet::Atoms(atoms) => Some(atoms.to_string()),
        Packet::Address(address) => Some(format!("{address:x}")),
        Packet::Timestamp(time) => Some(format!("at {time}")),
        _ => None,
    });
    let (ours, theirs): (Vec<_>, Vec<_>) = (ours.collect(), theirs.collect());
    let difference = ours.iter().zip(&theirs).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!((difference, ours.len()), (None, theirs.len()));
    assert!(ours.len() > 5);
}

#[test]
#[ignore = "needs SWODEC_SHARED and OpenCSD's trc_pkt_lister"]
fn the_packets_are_those_that_opencsd_reads() {
    for capture in ON_THE_BOARD.into_iter().filter(|name| !name.ends_with(".ring")) {
        let bytes = etm_bytes(&shared(&format!("firmware/etm4/{capture}")));
        assert_opencsd_agrees(&bytes, &truth(capture)["registers"]);
    }
    let every_atom = [hex(&format!("{SYNC} 04 9b00010008")), (0xc0..=0xff).collect()].concat();
    let addresses = hex("9581ff 9a7f7f0102 91 9601 92 82030405060090 83112233440396");
    assert_opencsd_agrees(
        &[every_atom, addresses, hex("05")].concat(),
        &truth("one-m33.swo")["registers"],
    );
}

#[test]
fn both_versions_of_one_run_give_one_path() {
    let folder = Folder::new();
    folder.write("etm4.bin", read("testdata/etm4.bin"));
    let run = |call: &str, file: &str| {
        folder.swodec(&format!("{call} --format json --elf demo.elf {file}"))
    };
    let [v3, v4] = ["etm.bin", "etm4.bin"]
        .map(|file| addresses(&run("instructions --path --by address", file)));
    assert!(v3 == v4 && v4.len() == 50_000);
    assert_eq!(
        run("calls --etm", "etm.bin").json()["arcs"],
        run("calls --etm", "etm4.bin").json()["arcs"]
    );

    let mut ring = read("testdata/etm4.bin");
    ring.rotate_right(0x500);
    folder.write("ring", ring);
    let rows = |file| run("instructions", file).json()["rows"].clone();
    assert_eq!(rows("--ring 0x500 ring"), rows("etm4.bin"));
    run("instructions", "--ring 0x20000500 ring").says(1, "less the ring's address");
}

/// At 0x100 `outer` calls `inner`, which is at 0x110. A handler is at 0x120.
fn small_program(inner: &str) -> Folder {
    let function = |name, code| {
        format!(".balign 16\\n.type {name}, %function\\n{name}: {code}\\n.size {name}, .-{name}\\n")
    };
    let code = [
        function("outer", "nop; bl inner; b outer"),
        function("inner", inner),
        function("handler", "nop; bx lr"),
    ];
    let folder = Folder::new();
    folder.compile(
        &format!("__asm(\".text\\n.syntax unified\\n.thumb\\n{}\");", code.concat()),
        "-mcpu=cortex-m55",
    );
    folder
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_fault_is_explained_in_either_version() {
    let folder = small_program("nop; ldr r0, [r0]; pop {pc}");
    let fault = |packets: &str| {
        let call = "instructions --elf a.elf --framing tpiu --format json";
        let fault = &folder.swodec_on(call, &framed(2, &hex(packets))).json()["fault"];
        json!(["number", "address", "from", "stack"].map(|key| &fault[key]))
    };
    let (v3, v4) = ("000000000080 0821 01010000", &format!("{SYNC} 04 9b00010000"));
    let (load, leap) = (
        json!([3, 0x112, 0x110, ["outer", "inner"]]),
        json!([3, 0x4000, 0x114, ["outer", "inner"]]),
    );
    // Four instructions run, the last of which is cancelled. Or five, and then one that cannot be fetched.
    assert_eq!(fault(&format!("{v3} 90 a1 42 a601")), load);
    assert_eq!(fault(&format!("{v3} 94 81 80 01 84 a1 82 40 a601")), leap);
    assert_eq!(fault(&format!("{v4} f7 0607 9609 9610")), load);
    assert_eq!(fault(&format!("{v4} db 9b00400000 0607 90 9b10010000")), leap);
    // SysTick comes between the leap and its fault, and the trace ends before the fault's handler.
    assert_eq!(fault(&format!("{v4} db 065e 9b00400000 9b10010000 f7 07 91 0607 90")), leap);
    assert_eq!(
        fault(&format!("{v4} f7 0635 9609")),
        json!([null, 0x112, 0x110, ["outer", "inner"]])
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn loops_barriers_and_it_blocks_are_followed_and_no_more_is_claimed() {
    let folder = small_program("wls lr, r0, 2f; 1: it eq; moveq r1, r2; le lr, 1b; 2: isb");
    // From `inner`: WLS is not taken, LE is taken once and then not, and the ISB runs.
    let stream = framed(2, &hex(&format!("{SYNC} 04 9b08010000 de")));
    let run = |flags| {
        folder.swodec_on(
            &format!("instructions --elf a.elf --framing tpiu --by address {flags}"),
            &stream,
        )
    };
    assert_eq!(
        addresses(&run("--path --format json")),
        [0x110, 0x114, 0x116, 0x118, 0x114, 0x116, 0x118, 0x11c]
    );
    assert_eq!(run("--path").text().matches("(or skipped)").count(), 2);
    assert_eq!(
        row(&run("--format json").json(), "0x00000116")["bounds"]["executed"],
        json!([0, 2])
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn what_an_m7_takes_back_has_not_run() {
    let folder = small_program("cbz r0, 1f; nop; 1: bx lr");
    let path = |packets: &str| {
        let stream = framed(2, &hex(&format!("{SYNC} 04 9b08010000 {packets}")));
        addresses(&folder.swodec_on(
            "instructions --elf a.elf --framing tpiu --path --by address --format json",
            &stream,
        ))
    };
    assert_eq!(path("f7 f7 2d01"), [0x110, 0x114]);
    assert_eq!(path("f7 2e01 f6 f7 2d01"), [0x110, 0x112, 0x114]);
    assert_eq!(path("f7 30 f7 2d01"), [0x110, 0x112, 0x114]);
    assert_eq!(path("f7 2d01 f7 0005"), [0x110]);
}

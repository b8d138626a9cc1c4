//! Against real compilers and gprof.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

const ARM_GCC: &str = "arm-none-eabi-gcc";

/// The numbers of each row of gprof's flat profile that has time or calls.
fn flat_profile(folder: &Folder, gprof: &str, arguments: &str) -> BTreeMap<String, Vec<f64>> {
    let output = folder.tool(gprof, &format!("-b -p {arguments}"));
    let rows = output.text().lines().filter_map(|line| {
        let (numbers, name) = line.trim().rsplit_once(' ')?;
        Some((
            name.into(),
            numbers.split_whitespace().map(|n| n.parse().ok()).collect::<Option<_>>()?,
        ))
    });
    rows.collect()
}

fn by_name(rows: &Value) -> BTreeMap<String, f64> {
    let row =
        |row: &Value| (row["name"].as_str().unwrap().into(), row["samples"].as_f64().unwrap());
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
#[ignore = "needs arm-none-eabi-gprof"]
fn gprof_agrees_with_our_table() {
    let (crc32, fir_filter) = (0x0800_00e0, 0x2000_0004);
    let wild = (0..30_000).map(|n| 0x3000_0000 + n * 100_002);
    let cases = [
        ("demo", read("testdata/demo.bin"), ""),
        ("one address", samples(vec![crc32; 200_000]), ""),
        ("one sample", samples([crc32]), ""),
        ("none", vec![], ""),
        ("halted", samples([u32::MAX, crc32, u32::MAX, fir_filter]), ""),
        ("wild", samples(wild.chain([crc32; 9])), ""),
        ("slow", samples([crc32; 60]), "--rate 0.5"),
    ];
    let folder = Folder::new();
    for (case, stream, flags) in cases {
        let ours = folder.swodec_on(
            &format!("profile --elf demo.elf --trust-elf --gmon g --force --format json {flags}"),
            &stream,
        );
        // With no rate, the time column counts samples. At 0.5 Hz it counts minutes.
        let per_unit = if flags.is_empty() { 1.0 } else { 30.0 };
        let theirs = flat_profile(&folder, "arm-none-eabi-gprof", "demo.elf g").into_iter();
        let theirs: BTreeMap<_, _> =
            theirs.map(|(name, numbers)| (name, numbers[2] * per_unit)).collect();
        assert_eq!(theirs, by_name(&ours.json()["rows"]), "{case}");
    }
    // Without the ELF nothing is known to be wild, and the span is over 2 GiB.
    let wide = samples((0..30_000).map(|n| 0x3000_0000 + n * 100_002).chain([crc32; 9]));
    folder.swodec_on("profile --gmon g", &wide).says(0, "leaves out 26001 isolated");
    assert_eq!(flat_profile(&folder, "arm-none-eabi-gprof", "demo.elf g")["crc32"][2], 9.0);
    assert!(read(folder.path("g")).len() < 200_000);
}

#[test]
#[ignore = "needs gcc and gprof"]
fn we_agree_with_gprof_on_a_native_program() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "#include <time.h>
         volatile int sink;
         void leaf(void) { for (int i = 0; i < 100000; i++) sink += i; }
         void branch(void) { leaf(); leaf(); for (int i = 0; i < 100000; i++) sink -= i; }
         int main(void) { while (clock() < CLOCKS_PER_SEC / 3) branch(); }",
    );
    folder.tool("gcc", "-pg -O1 -fno-inline -falign-functions=16 a.c -o a").text();
    folder.tool("sh", "-c ./a").text();
    folder.swodec("gmon merge gmon.out gmon.out -o twice").text();
    let report = folder.swodec("gmon inspect --elf a --format json gmon.out").json();
    let (ours, theirs) = (by_name(&report["rows"]), flat_profile(&folder, "gprof", "a gmon.out"));
    let twice = flat_profile(&folder, "gprof", "a twice");
    for (index, name) in ["leaf", "branch"].into_iter().enumerate() {
        assert!(
            ours[name] > 0.0 && (ours[name] - theirs[name][2] * 100.0).abs() < 1.0,
            "{ours:?} {theirs:?}"
        );
        assert_eq!(
            columns(&report["calls"], &["callee", "count"])[index],
            json!([name, theirs[name][3] as u64])
        );
        assert_eq!(
            (twice[name][3], (twice[name][2] * 100.0).round()),
            (2.0 * theirs[name][3], 2.0 * ours[name])
        );
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn names_are_demangled_and_stay_text_and_gaps_belong_to_nobody() {
    let names = ["_ZN5motor4stepEi", "_ZN3app4tick17h0123456789abcdefE", "\"=<b>;x\""];
    let function =
        |name| format!(".type {name}, %function\n{name}: nop\n.size {name}, 2\n.align 4\n");
    let folder = Folder::new();
    folder.write("a.s", format!(".thumb\n{}", names.map(function).concat()));
    folder.tool(ARM_GCC, "-mcpu=cortex-m4 -nostdlib -Wl,-Ttext=0x100,-e,0x100 a.s -o a.elf").text();
    let stream = samples([0x100, 0x102, 0x110, 0x120]);
    let folded =
        folder.swodec_on("profile --elf a.elf --format folded --flamegraph f.svg", &stream);
    assert_eq!(folded.text(), "=<b>,x 1\napp::tick 1\nmotor::step(int) 1\n[outside] 1\n");
    assert!(String::from_utf8(read(folder.path("f.svg"))).unwrap().contains("=&lt;b&gt;,x"));
    folder.swodec_on("profile --elf a.elf --by line", &stream).says(1, "-g");
    folder.tool("arm-none-eabi-strip", "a.elf").text();
    folder.swodec_on("profile --elf a.elf", &stream).says(1, "strip");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn the_firmware_the_tag_header_and_the_emitted_c_compile() {
    let (folder, firmware) = (Folder::new(), root().join("examples/firmware"));
    folder.tool(firmware.join("build.sh").to_str().unwrap(), "new.elf").text();
    folder.write("swo_tag.h", read(firmware.join("swo_tag.h")));
    let setup = folder.swodec(
        "setup --emit c --chip stm32h743 --clock 400M --trace-clock 200M --baud 2M --trace text,pc",
    );
    let user = "#include \"swo_tag.h\"\nvoid work(void) { swo_tag_leave(swo_tag_enter(1)); }\n";
    folder.write("a.c", format!("{}{user}", setup.text()));
    let flags = "-mcpu=cortex-m4 -mthumb -O2 -ffreestanding -Wall -Wextra -Werror -DSWO_TAG_CYCCNT=1 -S a.c -o -";
    let assembly = folder.tool(ARM_GCC, flags);
    assert!(assembly.text().contains("msr primask") && !assembly.text().contains("cpsie"));
}

#[test]
#[ignore = "needs gcc"]
fn the_tag_headers_real_writes_give_exact_cycles() {
    let folder = Folder::new();
    folder.write("swo_tag.h", read("examples/firmware/swo_tag.h"));
    folder.write("host.c", include_str!("tag_host.c"));
    for cyccnt in [0, 1] {
        folder
            .tool("gcc", &format!("-Wall -Werror -DSWO_TAG_CYCCNT={cyccnt} host.c -o host"))
            .text();
        let host = folder.tool("sh", "-c ./host");
        assert_eq!(host.code, 0, "{}", host.stderr);
        let report = folder.swodec_on("tags --format json", &host.stdout).json();
        let rows = columns(&report["rows"], &["tag", "count", "self", "total"]);
        assert_eq!(
            rows.as_array().unwrap()[1..],
            [json!([1, 1, 30, 107]), json!([127, 1, 77, 77])]
        );
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn emitted_c_follows_a_watched_variable_to_its_new_address() {
    let folder = Folder::new();
    let variables = "struct { int mode, limit; } motor = { 1, 2 };";
    folder.compile(variables, "-g");
    let setup = "setup --emit c --core m4 --clock 72M --baud 2M --elf a.elf --watch motor.limit";
    let setup = folder.swodec(setup);
    let source = format!("int added[5] = {{ 1 }}; {variables}\n{}", setup.text());
    folder.compile(&source, "-O2 -fno-toplevel-reorder -Wall -Wextra -Werror");
    assert_eq!(folder.address("motor"), 0x2000_0014);
    let code = folder.tool("arm-none-eabi-objdump", "-d a.elf");
    assert!(code.text().contains(".word\t0x20000018") && !code.text().contains("0x20000004"));
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
#[ignore = "needs gcc and gdb"]
fn the_gdb_script_sets_trace_up_again_after_a_servers_command() {
    let folder = Folder::new();
    // A program of this computer, with memory in the place of the registers.
    let source = "#include <sys/mman.h>\nvoid ready(void) {}\nint main(void) {\n\
        mmap((void *)0xe0000000, 1 << 20, 3, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); ready(); }";
    folder.write("a.c", source);
    folder.tool("gcc", "-g a.c -o a").text();
    folder.write("swo.gdb", folder.swodec("setup --emit gdb --clock 72M --baud 2M").stdout);
    let tcr = "*(unsigned int *)0xe0000e80";
    let show = format!("printf \"TCR %x\\n\", {tcr}");
    // GDB runs the hook after `monitor`, which needs a server.
    let session = format!(
        "break ready\nrun\nsource swo.gdb\n{show}\nset {tcr} = 0\nhookpost-monitor\n{show}\n"
    );
    folder.write("session", session);
    assert_eq!(
        folder.tool("gdb", "-batch -nx -x session a").text().matches("TCR 1000d").count(),
        2
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn setup_takes_the_core_from_the_elf_file() {
    let folder = Folder::new();
    let setup = "setup --clock 72M --baud 2M --elf a.elf --watch speed";
    // DWT_FUNCTION0 as Armv7-M and Armv8-M have it.
    for (flags, core, function) in [
        ("-mcpu=cortex-m3", "M3", "0x0000000f"),
        ("-mcpu=cortex-m4 -mfloat-abi=hard", "M4", "0x0000000f"),
        ("-mcpu=cortex-m7 -mfloat-abi=hard", "M7", "0x0000000f"),
        ("-mcpu=cortex-m33", "M33", "0x0000083d"),
        ("-mcpu=cortex-m55", "M55", "0x0000083d"),
    ] {
        folder.compile("int speed = 1;", flags);
        let script = folder.swodec(setup);
        script.says(0, &format!("built for a Cortex-{core};"));
        assert!(script.text().contains(&format!("mww 0xe0001028 {function}")), "{core}");
    }
    folder.compile("int speed = 1;", "-mcpu=cortex-m0plus");
    folder.swodec(setup).says(2, "has no SWO");
    folder.swodec(&format!("{setup} --core m4")).text();
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
#[ignore = "needs gcc"]
fn the_emitted_printf_writes_to_port_0_and_does_not_wait_while_that_is_off() {
    let folder = Folder::new();
    let setup = folder.swodec("setup --emit c --printf --clock 72M --baud 2M --trace pc");
    // A program of this computer, with memory in the place of the registers. An odd byte reads as "ready".
    let main = "#include <sys/mman.h>\nint main(void) {\n\
        volatile char *port = mmap((void *)0xe0000000, 1 << 20, 3, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n\
        if (_write(1, \"a\", 1) != 1 || *port) return 1;\n\
        swo_setup(); *port = 1; _write(1, \"ace\", 3); return *port; }";
    folder.write("a.c", format!("{}{main}", setup.text()));
    folder.tool("gcc", "-Wall -Wextra -Werror a.c -o a").text();
    assert_eq!(folder.tool("sh", "-c ./a").code, i32::from(b'e'));
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
#[ignore = "needs gcc and arm-none-eabi-gcc"]
fn the_emitted_c_watches_a_whole_object_wherever_that_has_moved() {
    let folder = Folder::new();
    folder.compile("char buffer[24] = { 1 };", "-g");
    // A program of this computer, with memory in the place of the registers.
    let main = r#"#include <stdio.h>
        #include <sys/mman.h>
        int main(void) {
            unsigned *dwt = mmap((void *)0xe0000000, 1 << 20, 3, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 0x1020;
            swo_setup(); printf("%x %x %x", dwt[0], dwt[1], dwt[4]); }"#;
    for (core, registers) in [("m4", "20000100 6 0"), ("m33", "20000110 0 20000127")] {
        let call = format!(
            "setup --emit c --core {core} --clock 72M --baud 2M --elf a.elf --watch buffer"
        );
        folder.write("b.c", format!("{}{main}", folder.swodec(&call).text()));
        folder.tool("gcc", "-Wall -Werror -no-pie -Wl,--defsym=buffer=0x20000110 b.c -o b").text();
        assert_eq!(folder.tool("sh", "-c ./b").text(), registers);
    }
}

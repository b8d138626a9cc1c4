//! Watched variables: paths into them, and their types from the debug information.

use serde_json::json;

use crate::support::*;

const PROGRAM: &str = "
    typedef enum { STOPPED = -1, STARTING, RUNNING = 7 } state_t;
    typedef volatile float volts_t;
    struct phase { short current; unsigned char duty[2][3]; };
    struct motor {
        volts_t supply;
        state_t state;
        void (*step)(void);
        struct phase phases[3];
        union { int whole; unsigned char low; };
        unsigned flag : 1;
    } motor = { 1 };
    void brake(void) {}";

fn program(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.compile(PROGRAM, flags);
    folder
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_watch_takes_members_elements_and_offsets() {
    for version in [2, 4, 5] {
        let folder = program(&format!("-gdwarf-{version}"));
        let watch = |path| {
            folder.swodec(&format!(
                "setup --emit gdb --clock 72M --baud 2M --core m4 --elf a.elf --watch {path}"
            ))
        };
        // By the AAPCS, the enum takes one byte and a phase takes eight.
        for (path, offset) in [
            ("motor.state", 4),
            ("motor.phases[2].current", 28),
            ("motor.phases[1].duty[1][2]", 27),
            ("motor.low", 36),
            ("motor+8", 8),
            ("motor+0x10:rw", 16),
        ] {
            let address = format!("{:#010x}", folder.address("motor") + offset);
            assert!(watch(path).text().to_lowercase().contains(&address), "{path}");
        }
        watch("motor").says(0, "neighbours");
        watch("motor.suply").says(2, "supply");
        watch("motor.phases[3].current").says(2, "3");
        watch("motor.flag").says(2, "bit");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_float_is_a_float_an_enum_has_its_name_and_a_pointer_its_symbol() {
    let folder = program("-g");
    let thumb_brake = folder.address("brake") | 1;
    let stream =
        [hex("8f0000c03f 9dff 9d07 9d03"), word(0xaf, thumb_brake), hex("be9cff")].concat();
    let comparators = "--comparator 0=motor.supply --comparator 1=motor.state \
                       --comparator 2=motor.step --comparator 3=motor.phases[1].current";
    let run = |command| folder.swodec_on(&format!("{command} --elf a.elf {comparators}"), &stream);
    assert_eq!(
        columns(&json!(run("data --format json").json_lines()), &["value", "label"]),
        json!([
            [1.5, null],
            [-1, "STOPPED"],
            [7, "RUNNING"],
            [3, null],
            [thumb_brake, "brake"],
            [-100, null]
        ])
    );
    for command in ["data", "events"] {
        let shown = run(command);
        assert!(["1.5", "RUNNING", "brake", "-100"].iter().all(|text| shown.text().contains(text)));
    }
    folder.swodec_on("data --elf a.elf --comparator 0=motor.suply", &stream).says(0, "as unsigned");
    // A type that is given wins.
    let flags = "data --format json --elf a.elf --comparator 0=motor.supply:u32";
    assert_eq!(folder.swodec_on(flags, &stream).json_lines()[0]["value"], 0x3fc0_0000);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn wide_renamed_and_untyped_variables_can_be_watched() {
    let folder = Folder::new();
    let source = r#"long long ticks = 1;
        int gains __asm("_ZL5gains.lto_priv.0") = 1;
        __asm(".data\n.align 2\nold: .word 0\n.text");"#;
    folder.compile(source, "-g");
    let mangled = "_ZL5gains.lto_priv.0";
    for (path, symbol) in
        [("ticks+0", "ticks"), ("gains", mangled), (mangled, mangled), ("old", "old")]
    {
        let flags = "--emit gdb --clock 72M --baud 2M --core m4 --elf a.elf";
        let script = folder.swodec(&format!("setup {flags} --watch {path}"));
        let address = format!("{:#010x}", folder.address(symbol));
        assert!(script.text().to_lowercase().contains(&address), "{path}");
    }
}

#[test]
fn the_demos_float_needs_no_type() {
    let folder = Folder::new();
    let typed = folder.swodec("data --elf demo.elf --comparator 0=speed:f32 demo.bin");
    assert_eq!(
        folder.swodec("data --elf demo.elf --comparator 0=speed demo.bin").text(),
        typed.text()
    );
}

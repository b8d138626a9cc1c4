//! What earlier releases wrote still opens, whole. The files are in `testdata/released`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use swo_analysis::{
    calls, counters, diff, exceptions, health, instructions, profile, tags, threads, timeline,
};

use crate::support::*;

/// A folder with the files of one format version.
fn stored(version: u8) -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(root().join(format!("testdata/released/{version}"))).unwrap() {
        let entry = entry.unwrap();
        folder.write(entry.file_name().to_str().unwrap(), read(entry.path()));
    }
    folder
}

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&read(folder.path(&format!("{name}.json")))).unwrap()
}

#[track_caller]
fn assert_holds(new: &Value, old: &Value) {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().for_each(|(key, old)| assert_holds(&new[key], old)),
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_holds(new, old));
        }
        _ => assert_eq!(new, old),
    }
}

#[track_caller]
fn assert_opens<T: Serialize + DeserializeOwned>(folder: &Folder, name: &str) {
    let old = json(folder, name);
    let report: T = serde_json::from_str(&old.to_string()).unwrap();
    assert_holds(&serde_json::to_value(report).unwrap(), &old);
}

#[test]
fn reports_open_in_their_structs_with_every_field() {
    for folder in [stored(1), stored(2)] {
        assert_opens::<profile::Report>(&folder, "profile");
        assert_opens::<exceptions::Report>(&folder, "exceptions");
        assert_opens::<tags::Report>(&folder, "tags");
        assert_opens::<counters::Report>(&folder, "counters");
        assert_opens::<health::Report>(&folder, "doctor");
        assert_opens::<timeline::Report>(&folder, "timeline");
        assert_opens::<profile::GmonReport>(&folder, "gmon");
    }
    let folder = stored(2);
    assert_opens::<threads::Report>(&folder, "threads");
    assert_opens::<calls::Report>(&folder, "calls");
    assert_opens::<instructions::Report>(&folder, "instructions");
    assert_opens::<diff::Report>(&folder, "diff");
}

#[test]
fn recordings_give_the_counts_that_diff_reads_in_their_reports() {
    for version in [1, 2] {
        let folder = stored(version);
        // Only version 2 has a project file, which gives the same flags.
        let elf = if version == 1 { "--elf demo.elf" } else { "" };
        let tags = if version == 1 { "tags --names tags.txt" } else { "tags" };
        for (call, field) in [("profile", "samples"), ("exceptions", "count"), (tags, "count")] {
            let command = call.split(' ').next().unwrap();
            let new = folder.swodec(&format!("{call} {elf} --format json run.bin"));
            let losses = json(&folder, command)["losses"].as_u64();
            assert_eq!(new.json()["losses"], losses.unwrap_or(0));
            folder.write("new.json", &new.stdout);
            let call = format!("diff {command}.json new.json --field {field} --format json");
            let rows = columns(&folder.swodec(&call).json()["rows"], &["change", "presence"]);
            let rows = rows.as_array().unwrap();
            let is_same = rows.iter().all(|row| row[0] == 0.0 && row[1] == "both");
            assert!(rows.len() > 1 && is_same, "{call}");
        }
        let inspected = folder.swodec("gmon inspect --no-config --format json gmon.out").json();
        assert_holds(&inspected, &json(&folder, "gmon"));
    }
    let folder = stored(2);
    folder.swodec("diff threads.json threads.json --assert idle_task.new>1%").text();
    folder.swodec("diff calls.json calls.json --field count --assert pid_step.new>=1").text();
}

/// A part stores the decoder's state, so a change to that must still read this one.
#[test]
fn a_stored_part_gives_the_same_events_as_the_whole() {
    let folder = Folder::new();
    for name in ["released/part/cut.bin", "released/part/cut.bin.info", "hunts.bin"] {
        folder.write(name.rsplit('/').next().unwrap(), read(format!("testdata/{name}")));
    }
    let events = |file| {
        folder.swodec(&format!("events --clock 72M --threads 1 --from 93ms --to 99ms {file}"))
    };
    assert!(events("cut.bin").text().contains("(already open)"));
    assert_eq!(events("cut.bin").text(), events("hunts.bin").text());
}

//! Reads a timeline back, by the field numbers of Perfetto's protobuf.

use std::collections::{BTreeMap, HashMap};

/// A field of a message: its number, and its varint or its bytes.
type Field<'a> = (u64, u64, &'a [u8]);

fn varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    let groups = bytes.split_off(..length).unwrap().iter().rev();
    groups.fold(0, |n, byte| n << 7 | u64::from(byte & 0x7f))
}

fn fields(mut bytes: &[u8]) -> Vec<Field<'_>> {
    let mut all = Vec::new();
    while !bytes.is_empty() {
        let key = varint(&mut bytes);
        let number = if key & 7 == 1 { 8 } else { varint(&mut bytes) };
        let length = if key & 7 == 0 { 0 } else { number as usize };
        all.push((key >> 3, number, bytes.split_off(..length).unwrap()));
    }
    all
}

fn get(message: &[u8], wanted: u64) -> Option<Field<'_>> {
    fields(message).into_iter().find(|field| field.0 == wanted)
}

fn text(message: &[u8], wanted: u64) -> String {
    get(message, wanted).map_or(String::new(), |field| String::from_utf8_lossy(field.2).into())
}

/// The events of each track by the track's name, such as `2 begin SysTick; 8 end; `.
pub fn tracks(trace: &[u8]) -> BTreeMap<String, String> {
    let mut names = HashMap::new();
    let mut tracks = HashMap::<u64, String>::new();
    for (.., packet) in fields(trace) {
        if let Some((.., descriptor)) = get(packet, 60) {
            names.insert(get(descriptor, 1).unwrap().1, text(descriptor, 2));
        }
        let Some((.., event)) = get(packet, 11) else { continue };
        let mark = ["", "begin ", "end", "at ", "value "][get(event, 9).unwrap().1 as usize];
        let whole = get(event, 30).map(|value| (value.1 as i64).to_string());
        let float = get(event, 44).map(|value| f64::from_le_bytes(value.2.try_into().unwrap()));
        let name = whole.or(float.map(|value| value.to_string())).unwrap_or(text(event, 23));
        let track = tracks.entry(get(event, 11).unwrap().1).or_default();
        *track += &format!("{} {mark}{name}; ", get(packet, 8).unwrap().1);
    }
    tracks.into_iter().map(|(id, events)| (names[&id].clone(), events)).collect()
}

/// The name and the `sibling_merge_behavior` of each track, in the order of their descriptors.
pub fn descriptors(trace: &[u8]) -> Vec<(String, u64)> {
    let all = fields(trace).into_iter().filter_map(|(.., packet)| get(packet, 60));
    all.map(|(.., it)| (text(it, 2), get(it, 15).map_or(0, |field| field.1))).collect()
}

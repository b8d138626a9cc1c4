//! Undoes rzCOBS, the encoding that keeps zeros out of a frame so that a zero can end it.
//!
//! Each group of data bytes is followed by a code, so a frame is read from its end.

/// A code below this is a bit mask: for each of seven bytes, whether it is a zero and was left out.
const RUN: u8 = 0x80;
const MASKED: usize = 7;
/// The code for the longest run, which no zero follows.
const LONGEST_RUN: u8 = 0xff;

/// The bytes of `frame`, with up to seven zeros after them. `None` if it is cut short.
pub(super) fn decode(mut frame: &[u8]) -> Option<Vec<u8>> {
    let mut groups = Vec::new();
    while let Some(&code) = frame.split_off_last() {
        let sent = match code {
            ..RUN => MASKED - code.count_ones() as usize,
            _ => MASKED + usize::from(code - RUN),
        };
        groups.push((code, frame.split_off(frame.len().checked_sub(sent)?..)?));
    }
    let mut bytes = Vec::new();
    for (code, mut sent) in groups.into_iter().rev() {
        if code < RUN {
            for place in 0..MASKED {
                let is_zero = code >> place & 1 == 1;
                bytes.push(if is_zero { 0 } else { *sent.split_off_first()? });
            }
        } else {
            bytes.extend(sent);
            bytes.extend((code != LONGEST_RUN).then_some(0));
        }
    }
    Some(bytes)
}

/// Whether `rest` is no more than what the encoding adds to the end of a message.
pub(super) fn is_padding(rest: &[u8]) -> bool {
    rest.len() <= MASKED && rest.iter().all(|&byte| byte == 0)
}

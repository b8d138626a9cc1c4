//! An entry as a row of a table.

use serde::Serialize;
use swo::Sample;

use super::entry::{Entry, What};
use crate::analyses::data;
use crate::firmware::Labels;
use crate::ground::Value;
use crate::report::row;

row! {
    /// An [`Entry`] with the same columns for every kind. What its kind does not have is `None`.
    #[derive(Clone, Debug, Default, PartialEq, Serialize)]
    pub struct Row {
        /// When, in cycles.
        time: Option<u64> => Moment;
        /// What happened.
        kind: String => Text;
        /// The handler, port, variable, tag, thread or function, or the cause of a gap.
        name: String => Text;
        /// How many handlers are open round it.
        depth: u64 => Number;
        /// The number of the exception, port, comparator or tag.
        number: Option<u64> => Number;
        /// A handler's run from its entry to this exit.
        total: Option<u64> => Time;
        /// The same without the handlers that interrupted it.
        own as "self": Option<u64> => Time;
        /// How long a thread was ready before it ran.
        latency: Option<u64> => Time;
        /// The handler that an entry had to wait for.
        behind: Option<String> => Text;
        /// A line of the console.
        text: Option<String> => Text;
        /// What a variable or a port of numbers has.
        value: Option<Value> => Number;
        /// The bits of an access to a variable, even if it is partial.
        raw: Option<u32> => Number;
        /// An access wrote, and did not read.
        write: Option<bool> => Text;
        /// A tag was entered, and not resumed.
        entered: Option<bool> => Text;
        /// The instruction that was sampled, or that made an access.
        pc: Option<u32> => Address;
        /// The function that made an access.
        function: Option<String> => Text;
        /// The address of a thread.
        address: Option<u32> => Address;
    }
}

impl Row {
    /// Names `entry`.
    pub fn new(Entry { time, depth, what, .. }: &Entry, labels: &Labels<'_>) -> Self {
        let mut row = Self {
            time: *time,
            kind: what.kind().name().into(),
            name: what.name(labels),
            depth: (*depth).into(),
            ..Self::default()
        };
        match what {
            What::Enter { number, behind } => {
                row.number = Some(number.0.into());
                row.behind = behind.map(|number| labels.exception(number));
            }
            What::Exit { number, run } => {
                row.number = Some(number.0.into());
                row.total = run.map(|run| run.total);
                row.own = run.map(|run| run.own);
            }
            What::Return { number } => row.number = Some(number.0.into()),
            What::Text { port, message: Some(message), .. } => {
                row.number = Some((*port).into());
                row.text = Some(message.text.clone());
            }
            What::Text { port, bytes, message: None } => {
                row.number = Some((*port).into());
                row.text = Some(String::from_utf8_lossy(bytes).into());
                row.value = labels.port_value(*port, bytes);
            }
            What::Data(access) => {
                let record = data::Record::new(access, &labels.variables, labels.symbols);
                row.number = Some(record.comparator.into());
                row.value = record.value;
                row.raw = record.raw;
                row.write = record.write;
                row.pc = record.pc.filter(|_| record.pc_size == Some(swo::Size::Word));
                row.function = record.function.map(Into::into);
            }
            What::Tag { tag, entered } => {
                row.number = Some((*tag).into());
                row.entered = Some(*entered);
            }
            What::Thread { address, waited, .. } => {
                row.address = Some(*address);
                row.latency = *waited;
            }
            What::Sample(Sample::Pc(pc)) => row.pc = Some(*pc),
            What::Sample(_) | What::Gap { .. } | What::Reset => {}
        }
        row
    }
}

//! What is known of each kernel.

use super::NameField;
use super::layout::{Fill, Number};

/// A member of a thread's control block.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Member {
    /// What it may be called.
    pub(super) paths: &'static [&'static str],
    /// Where it is in the kernel's usual configuration, if that is known.
    pub(super) usual: Option<Number>,
}

const NO_MEMBER: Member = called(&[]);

const fn called(paths: &'static [&'static str]) -> Member {
    Member { paths, usual: None }
}

impl Member {
    const fn usually_at(self, offset: u32, size: u8) -> Self {
        Self { usual: Some(Number { offset, size, is_signed: size == 1 }), ..self }
    }
}

/// What a thread's state is like while the thread can run.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ready {
    HasBit(u32),
    /// It points into this variable.
    IsInside(&'static str),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Facts {
    pub(super) name: &'static str,
    /// What users may type for it, in lower case.
    pub(super) key: &'static str,
    /// What to watch, the best first. `symbol+N` is for an ELF file with no type for `symbol`.
    pub(super) pointers: &'static [&'static str],
    /// The pointer is written when a switch is decided, and PendSV then carries it out.
    pub(super) names_next_thread: bool,
    /// What the member that holds a thread's name may be called.
    pub(super) name_members: &'static [&'static str],
    /// Where that is in the kernel's usual configuration, if that is known.
    pub(super) usual_name: Option<NameField>,
    pub(super) priority: Member,
    pub(super) is_high_urgent: bool,
    /// The lowest address of the stack, and its size in bytes or else the address of its last word.
    pub(super) stack_start: Member,
    pub(super) stack_size: Member,
    pub(super) stack_last: Member,
    /// What a new stack may be filled with.
    pub(super) fill: Fill,
    pub(super) state: Member,
    pub(super) ready: Option<Ready>,
}

const USUAL: Facts = Facts {
    name: "",
    key: "",
    pointers: &[],
    names_next_thread: false,
    name_members: &["name"],
    usual_name: None,
    priority: NO_MEMBER,
    is_high_urgent: false,
    stack_start: NO_MEMBER,
    stack_size: NO_MEMBER,
    stack_last: NO_MEMBER,
    fill: Fill::OwnAddress,
    state: NO_MEMBER,
    ready: None,
};

/// A kernel comes before any whose symbols it may imitate.
pub(super) const KERNELS: [Facts; 12] = [
    Facts {
        name: "FreeRTOS",
        key: "freertos",
        pointers: &["pxCurrentTCB", "pxCurrentTCBs[0]", "pxCurrentTCBs+0"],
        name_members: &["pcTaskName"],
        usual_name: Some(NameField::Array { offset: 52, length: 16 }),
        priority: called(&["uxPriority"]).usually_at(44, 4),
        is_high_urgent: true,
        stack_start: called(&["pxStack"]).usually_at(48, 4),
        stack_last: called(&["pxEndOfStack"]),
        fill: Fill::Word(0xa5a5_a5a5),
        state: called(&["xStateListItem.pvContainer", "xStateListItem.pxContainer"])
            .usually_at(20, 4),
        ready: Some(Ready::IsInside("pxReadyTasksLists")),
        ..USUAL
    },
    // Its idle loop stores the pointer to the current thread on every pass, which floods the link.
    Facts {
        name: "ThreadX",
        key: "threadx",
        pointers: &["_tx_thread_execute_ptr", "_tx_thread_current_ptr"],
        names_next_thread: true,
        name_members: &["tx_thread_name"],
        usual_name: Some(NameField::Pointer { offset: 40 }),
        priority: called(&["tx_thread_priority"]).usually_at(44, 4),
        stack_start: called(&["tx_thread_stack_start"]).usually_at(12, 4),
        stack_size: called(&["tx_thread_stack_size"]).usually_at(20, 4),
        fill: Fill::Word(0xefef_efef),
        ..USUAL
    },
    Facts {
        name: "RTX5",
        key: "rtx5",
        pointers: &["osRtxInfo.thread.run.curr", "osRtxInfo+20"],
        usual_name: Some(NameField::Pointer { offset: 4 }),
        priority: called(&["priority"]).usually_at(32, 1),
        is_high_urgent: true,
        ..USUAL
    },
    Facts {
        name: "Zephyr",
        key: "zephyr",
        pointers: &["_kernel.cpus[0].current", "_kernel+8"],
        priority: called(&["base.prio"]).usually_at(14, 1),
        stack_start: called(&["stack_info.start"]),
        stack_size: called(&["stack_info.size"]),
        fill: Fill::Word(0xaaaa_aaaa),
        state: called(&["base.thread_state"]).usually_at(13, 1),
        ready: Some(Ready::HasBit(0x80)),
        ..USUAL
    },
    Facts {
        name: "NuttX",
        key: "nuttx",
        pointers: &["g_running_tasks[0]", "g_running_tasks+0"],
        priority: called(&["sched_priority"]),
        is_high_urgent: true,
        stack_start: called(&["stack_base_ptr"]),
        stack_size: called(&["adj_stack_size"]),
        fill: Fill::Word(0xdead_beef),
        ..USUAL
    },
    Facts {
        name: "RT-Thread",
        key: "rt-thread",
        pointers: &["rt_current_thread", "_cpu.current_thread"],
        names_next_thread: true,
        name_members: &["name", "parent.name"],
        usual_name: Some(NameField::Array { offset: 0, length: 8 }),
        priority: called(&["current_priority"]).usually_at(53, 1),
        stack_start: called(&["stack_addr"]).usually_at(40, 4),
        stack_size: called(&["stack_size"]).usually_at(44, 4),
        fill: Fill::Word(0x2323_2323),
        ..USUAL
    },
    Facts {
        name: "ChibiOS",
        key: "chibios",
        pointers: &[
            "ch0.rlist.current",
            "ch.rlist.current",
            "ch.rlist.r_current",
            "rlist.r_current",
        ],
        name_members: &["name", "p_name"],
        priority: called(&["hdr.pqueue.prio"]),
        is_high_urgent: true,
        ..USUAL
    },
    Facts {
        name: "µC/OS-III",
        key: "ucos3",
        pointers: &["OSTCBCurPtr"],
        name_members: &["NamePtr"],
        priority: called(&["Prio"]),
        ..USUAL
    },
    Facts {
        name: "µC/OS-II",
        key: "ucos2",
        pointers: &["OSTCBCur"],
        name_members: &["OSTCBTaskName"],
        priority: called(&["OSTCBPrio"]),
        ..USUAL
    },
    Facts {
        name: "embOS",
        key: "embos",
        pointers: &["OS_Global.pCurrentTask", "OS_Global+8"],
        name_members: &["Name", "sName"],
        priority: called(&["Priority"]),
        is_high_urgent: true,
        ..USUAL
    },
    Facts {
        name: "RIOT",
        key: "riot",
        pointers: &["sched_active_thread"],
        priority: called(&["priority"]),
        stack_start: called(&["stack_start"]),
        stack_size: called(&["stack_size"]),
        fill: Fill::OwnAddress,
        ..USUAL
    },
    Facts {
        name: "Mynewt",
        key: "mynewt",
        pointers: &["g_current_task"],
        name_members: &["t_name"],
        priority: called(&["t_prio"]),
        ..USUAL
    },
];

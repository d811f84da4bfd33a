# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)

name: profcollect
protocol: genetlink-legacy
uapi-header: profcollect_netlink.h
version: 1

doc: |
  Controls the profcollect module, and drains its ring. Every operation and the
  multicast group need CAP_SYS_ADMIN in the initial network namespace.
  uapi/profcollect_netlink.h gives the errors of each operation.

definitions:
  -
    name: provider
    type: enum
    entries: [none, etm, sampling]
  -
    name: event
    type: enum
    entries: [cpu-cycles, cpu-clock]

attribute-sets:
  -
    name: profcollect
    attributes:
      -
        name: pad
        type: pad
      -
        name: instance
        type: u64
        doc: A random number that differs for each load of the module.
      -
        name: seq
        type: u64
        doc: A record's sequence number.
      -
        name: offset
        type: u32
        doc: The offset of the data in its record.
      -
        name: data
        type: binary
        doc: A fragment of a record. See uapi/profcollect_record.h.
      -
        name: window
        type: u32
        doc: A window's number.
      -
        name: filter-fd
        type: u32
        doc: The descriptor of a BPF program.
      -
        name: filter-text
        type: string
        doc: The filter's regular expression, for display.
        checks:
          max-len: 4096
      -
        name: provider
        type: u32
        enum: provider
        doc: What fills the next window, or the recording.
      -
        name: state
        type: string
        doc: The text of the "state" file.
      -
        name: ring-used
        type: u64
        doc: The bytes of the records in the ring.
      -
        name: ring-first
        type: u64
        doc: The oldest record's number.
      -
        name: ring-next
        type: u64
        doc: The number that the next record will get.
      -
        name: exec-hold
        type: flag
        doc: A launch is held until its window is running.
      -
        name: sink
        type: nest
        nested-attributes: device
        multi-attr: true
      -
        name: cpu
        type: nest
        nested-attributes: device
        multi-attr: true
      -
        name: etm-reason
        type: string
        doc: Why trace cannot be collected.
      -
        name: event
        type: u32
        enum: event
        multi-attr: true
        doc: An event that can be sampled. The preferred event comes first.
      -
        name: recording
        type: flag
      -
        name: period
        type: u32
        doc: The longest duration of a recording's windows, in milliseconds.
        checks:
          min: 10
          max: 600000
      -
        name: frequency
        type: u32
        doc: Samples per second on each CPU.
        checks:
          min: 1
          max: 10000
      -
        name: cpus-per-window
        type: u32
        doc: How many CPUs the next window traces, if CPUs take turns.
      -
        name: pid
        type: u32
        doc: A process, in the sender's PID namespace.
      -
        name: ring-readable
        type: u64
        doc: The number after the last record that can be read.
      -
        name: copy-stacks
        type: flag
        doc: Each sample of a recording has the registers and a copy of the user stack.
      -
        name: timestamps
        type: flag
        doc: The trace of a recording has timestamps, whatever the knob says.
      -
        name: for-calls
        type: flag
        doc: A recording pauses all CPUs to copy an ETR without loss, and marks the order of its trace.
      -
        name: scope
        type: u32
        doc: What a recording traces. 1 is user space, 2 is the kernel, and 3 is both.
      -
        name: text
        type: u32
        doc: The number of a text, which is a copy of the code of the kernel or of a module.
  -
    name: device
    name-prefix: profcollect-a-device-
    attributes:
      -
        name: name
        type: string
        doc: The name of the CoreSight device.
      -
        name: cpu
        type: u32
      -
        name: sink
        type: string
        doc: The sink that the CPU's trace goes to.
      -
        name: reason
        type: string
        doc: Why the sink or the CPU is not used.
      -
        name: buffer-size
        type: u32
        doc: The bytes of the sink's buffer in its last window.

operations:
  list:
    -
      name: status
      doc: Describes the module, the ring and the trace hardware.
      attribute-set: profcollect
      do:
        reply:
          attributes:
            - instance
            - provider
            - state
            - ring-used
            - ring-first
            - ring-readable
            - ring-next
            - exec-hold
            - recording
            - filter-text
            - etm-reason
            - sink
            - cpu
            - cpus-per-window
            - event
    -
      name: trace
      doc: Runs one manual window, and replies when it has ended.
      attribute-set: profcollect
      do:
        reply:
          attributes: [window]
    -
      name: read
      doc: Sends the records of the windows that have ended, in fragments.
      attribute-set: profcollect
      dump:
        request:
          attributes: [seq]
        reply:
          attributes: [instance, seq, offset, data]
    -
      name: ack
      doc: Frees the records up to and including a sequence number.
      attribute-set: profcollect
      do:
        request:
          attributes: [instance, seq]
    -
      name: set-filter
      doc: Replaces the filter or, with no attributes, removes it.
      attribute-set: profcollect
      do:
        request:
          attributes: [filter-fd, filter-text]
    -
      name: window-ntf
      doc: A window has ended.
      attribute-set: profcollect
      mcgrp: events
      event:
        attributes: [window]
    -
      name: record-start
      doc: Starts a recording, and replies with the number of its first record.
      attribute-set: profcollect
      do:
        request:
          attributes: [period, provider, frequency, pid, copy-stacks, timestamps, for-calls, scope]
        reply:
          attributes: [seq]
    -
      name: record-stop
      doc: Ends the socket's recording, and replies with the number after its last record.
      attribute-set: profcollect
      do:
        reply:
          attributes: [seq]
    -
      name: read-text
      doc: Replies with the next bytes of a text's contents, and with no bytes at their end.
      attribute-set: profcollect
      do:
        request:
          attributes: [instance, text, offset]
        reply:
          attributes: [data]

mcast-groups:
  list:
    -
      name: events

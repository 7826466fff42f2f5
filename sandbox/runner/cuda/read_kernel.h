/* The back end's one kernel, as PTX, which every driver can compile: thread i reads the i-th 16
 * bytes, if there are that many. The load is volatile so that it stays though nothing uses it. */
#pragma once

#define READ_KERNEL_NAME "kjudge_read"

enum { READ_KERNEL_THREAD_BYTES = 16, READ_KERNEL_THREADS = 256 };

static const char read_kernel_ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry " READ_KERNEL_NAME "(.param .u64 start, .param .u64 bytes)\n"
    "{\n"
    "    .reg .pred %is_inside;\n"
    "    .reg .b32 %r<4>;\n"
    "    .reg .b64 %address, %size, %offset;\n"
    "    ld.param.u64 %address, [start];\n"
    "    ld.param.u64 %size, [bytes];\n"
    "    mov.u32 %r0, %ctaid.x;\n"
    "    mov.u32 %r1, %ntid.x;\n"
    "    mov.u32 %r2, %tid.x;\n"
    "    mad.lo.u32 %r0, %r0, %r1, %r2;\n"
    "    mul.wide.u32 %offset, %r0, 16;\n"
    "    setp.lt.u64 %is_inside, %offset, %size;\n"
    "    add.u64 %address, %address, %offset;\n"
    "    @%is_inside ld.volatile.global.v4.u32 {%r0, %r1, %r2, %r3}, [%address];\n"
    "    ret;\n"
    "}\n";

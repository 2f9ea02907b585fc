/* Functions that are hard to probe. Each is long NAME(long). */
        .macro function name
        .globl \name
        .type \name, @function
        .p2align 4
\name:
        .endm
        .macro end name
        .size \name, . - \name
        .endm

        .text
/* The kernel refuses a probe on an instruction with a lock or notrack prefix. */
function lock_first
        lock addq %rdi, total(%rip)
        mov total(%rip), %rax
        ret
end lock_first

/* Its argument is the function to go on to. */
function notrack_first
        notrack jmp *%rdi
end notrack_first

/* One call passes the first instruction as many times as its argument says. */
function loop_head
1:      dec %rdi
        jg 1b
        mov $7, %eax
        ret
end loop_head

/* The same, but it leaves by a jump to its second argument. */
function loop_then_jump
1:      dec %rdi
        jg 1b
        jmp *%rsi
end loop_then_jump

/* The first instruction that the kernel would emulate is inside the loop. */
function loop_inside
        xor %eax, %eax
1:      add %rdi, %rax
        dec %rdi
        jg 1b
        ret
end loop_inside

/* The bytes of ret and push, in an operand and in a table between the instructions. */
function false_returns
        movabs $0xc355c355c355c355, %rax
        jmp 2f
1:      .quad 0xc3c3c3c3c3c3c3c3
2:      xor 1b(%rip), %rax
        add %rdi, %rax
        ret
end false_returns

/* Jumps past a prefix, into the middle of an instruction, as old C libraries do. */
function skips_prefix
        test $1, %dil
        jz 1f
        lock
1:      incq total(%rip)
        mov total(%rip), %rax
        ret
end skips_prefix

        .bss
        .p2align 3
total:  .zero 8

        .section .note.GNU-stack, "", @progbits

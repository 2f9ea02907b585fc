/* Where the arguments that came in registers are at a probe site, which need not be the first
 * instruction of its function. */
#pragma once

#define REGISTER_ARGUMENTS 6

/* The first words of the kernel's struct pt_regs, which hold the general registers. */
#define SAVED_REGISTERS 15
#define RESULT_REGISTER 10

/* 0 means that the argument is where the caller put it. */
enum argument_place {
    PLACE_REGISTER = 0x0f, /* masks the number of one of the saved registers */
    PLACE_MOVED = 0x10,    /* that register holds it */
    PLACE_POINTEE = 0x20,  /* that register holds what it pointed to */
    PLACE_LOST = 0x40,
};

struct argument_places {
    unsigned char registers[REGISTER_ARGUMENTS];
    unsigned char stack; /* 0 or PLACE_LOST, for all the other arguments */
    unsigned char any;   /* whether any of the above is not 0 */
};

#pragma once

#include "unit.h"

#include <math.h>

/* Unlike cmocka's own, this fails on NAN and keeps a double's precision. */
static inline void assert_near(double found, double expected, double tolerance)
{
    if (!(fabs(found - expected) <= tolerance))
        fail_msg("%.12g is not within %g of %.12g", found, tolerance, expected);
}

/* The further routines that these programs call. */
#pragma once

#include "../core/support.h"

double dnrm2_(const int *n, const double *x, const int *incx);
void dsyev_(const char *jobz, const char *uplo, const int *n, double *a, const int *lda, double *w,
            double *work, const int *lwork, int *info, size_t jobz_size, size_t uplo_size);
void dgeequ_(const int *m, const int *n, const double *a, const int *lda, double *r, double *c,
             double *rowcnd, double *colcnd, double *amax, int *info);

#include "report/mpi_cells.h"

#include "profile/amount.h"

#include <math.h>

static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

static int decimals_for(double value)
{
    return value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
}

/* As "512 B" or "1.50 MiB". */
static struct cell bytes_cell(double bytes)
{
    size_t unit = 0;
    struct cell cell;

    for (; unit + 1 < G_N_ELEMENTS(units) && bytes >= 1023.5; unit++)
        bytes /= 1024;
    snprintf(cell.text, sizeof(cell.text), "%.*f %s", unit ? decimals_for(bytes) : 0, bytes,
             units[unit]);
    return cell;
}

struct cell mpi_cell__octave(uint64_t bytes)
{
    size_t unit = 0;
    struct cell cell;

    if (bytes < 2)
        return bytes_cell((double)bytes);
    for (; bytes >= 1024; unit++)
        bytes /= 1024;
    snprintf(cell.text, sizeof(cell.text), "%u to <%u %s", (unsigned)bytes, 2 * (unsigned)bytes,
             units[unit]);
    return cell;
}

static struct cell plain(double value, enum mpi_unit unit)
{
    struct cell cell;

    if (unit == MPI_UNIT_TIME)
        return cell__time(amount__from_real(value));
    if (unit == MPI_UNIT_BYTES)
        return bytes_cell(value);
    if (unit == MPI_UNIT_COUNT && (value >= 99.95 || value == floor(value)))
        return cell__count(amount__from_real(round(value)));
    if (unit == MPI_UNIT_SHARE)
        snprintf(cell.text, sizeof(cell.text), "%.1f%%", 100 * value);
    else if (unit == MPI_UNIT_RATE && (value < 0.1 || value >= 1e9))
        snprintf(cell.text, sizeof(cell.text), "%.2g", value);
    else
        snprintf(cell.text, sizeof(cell.text), "%.*f",
                 unit == MPI_UNIT_COUNT ? 1 : decimals_for(value), value);
    return cell;
}

struct cell mpi_cell__value(struct page *page, double value, enum mpi_unit unit,
                            enum quality quality)
{
    return page__marked(page, quality, plain(value, unit).text);
}

struct cell mpi_cell__calls(struct page *page, struct mpi_count calls)
{
    return page__marked(page, calls.quality, cell__count(calls.value).text);
}

struct cell mpi_cell__volume(struct page *page, struct mpi_count bytes)
{
    return mpi_cell__value(page, (double)bytes.value, MPI_UNIT_BYTES, bytes.quality);
}

struct cell mpi_cell__part(struct page *page, struct figure part, struct figure whole)
{
    if (whole.quality == QUALITY_LOWER_BOUND && part.quality <= QUALITY_ESTIMATE)
        part.quality = QUALITY_UPPER_BOUND;
    else if (whole.quality >= QUALITY_LOWER_BOUND)
        part.quality = QUALITY_UNKNOWN;
    else
        part.quality = MAX(part.quality, whole.quality);
    return page__share(page, part, whole.ns);
}

/* What the BPF side remembers of MPI is void while a routine that could change it is shed. */
#include "capture/mpi_private.h"
#include "unit.h"

#include <peak.skel.h>

/* As on a node whose jobs use two MPI libraries. */
static void each_branch_of_a_family_has_its_own_gap(void **state)
{
    g_autofree struct peak_bpf__bss *shared = g_new0(struct peak_bpf__bss, 1);
    struct kernel kernel = {.object = &(struct peak_bpf){.bss = shared}};
    struct collector collector = {.kernel = &kernel};
    g_autoptr(GHashTable) shed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) region_epochs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct mpi mpi = {.collector = &collector, .shed = shed, .region_epochs = region_epochs};
    struct routine_plan plan = {.name = "MPI_Irecv", .group = "MPI"};
    struct target_routine routine = {.plan = &plan};
    g_autoptr(GPtrArray) routines = g_ptr_array_new();
    struct family one = {.number = 7, .routines = routines}, other = one;

    (void)state;
    g_ptr_array_add(routines, &routine);
    mpi__on_gap(&mpi, &one, true);
    mpi__on_gap(&mpi, &other, true);
    assert_int_equal(shared->mpi_epochs[MEMORY_RECEIVES], 1);
    mpi__on_gap(&mpi, &one, false);
    assert_int_equal(shared->mpi_epochs[MEMORY_RECEIVES], 1);
    mpi__on_gap(&mpi, &other, false);
    assert_int_equal(shared->mpi_epochs[MEMORY_RECEIVES], 2);
    assert_int_equal(shared->mpi_epochs[MEMORY_REGIONS], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_branch_of_a_family_has_its_own_gap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

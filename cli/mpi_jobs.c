/* mpi_jobs.c: the command's only use of MPI. */
#include "cli/mpi_jobs.h"

/* The process count in the launcher's environment variables, or 1. */
static long get_launched_process_count(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < DN_ARRAY_LENGTH(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return 1;
}

#ifdef DN_HAVE_MPI
#include <mpi.h>
#include <omp.h>
#include <sched.h>

static bool is_initialized, is_synchronized;

/* Divides the cores between the ranks with the same affinity mask, to avoid oversubscription. */
static int count_local_cores(void) {
    MPI_Comm host;
    int host_rank_count, host_rank, sharing_rank_count = 1;
    cpu_set_t local = {0};
    sched_getaffinity(0, sizeof local, &local);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &host_rank_count);
    MPI_Comm_rank(host, &host_rank);
    for (int rank = 0; rank < host_rank_count; rank++) {
        cpu_set_t remote = local;
        MPI_Bcast(&remote, sizeof remote, MPI_BYTE, rank, host);
        sharing_rank_count += rank != host_rank && CPU_EQUAL(&local, &remote);
    }
    MPI_Comm_free(&host);
    return omp_get_num_procs() > sharing_rank_count ? omp_get_num_procs() / sharing_rank_count : 1;
}

static dn_status start_mpi(cli_session *cli) {
    int thread_support;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_support);
    is_initialized = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &cli->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cli->rank_count);
    if (cli->rank_count == 1)
        return dn_fail(cli->err, DN_ERR_IO,
                       "%ld processes were started, but MPI does not connect them; use "
                       "`srun --mpi=pmix`, or the mpirun of the MPI that dynode was built with",
                       get_launched_process_count());
    const int core_count = count_local_cores();
    if (!cli->thread_count && !getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(core_count);
    return DN_OK;
}

/* Every rank calls this equally often, even after a failure, so that no rank deadlocks. */
static dn_status synchronize_status(cli_session *cli, dn_status status, size_t job_count) {
    long local[] = {status == DN_OK ? cli->rank_count : cli->rank, (long)job_count,
                    -(long)job_count},
         minima[3];
    is_synchronized = true;
    MPI_Allreduce(local, minima, 3, MPI_LONG, MPI_MIN, MPI_COMM_WORLD);
    if (minima[0] < cli->rank_count) {
        MPI_Bcast(cli->err, sizeof *cli->err, MPI_BYTE, (int)minima[0], MPI_COMM_WORLD);
        return cli->err->status;
    }
    if (minima[1] != -minima[2])
        return dn_fail(cli->err, DN_ERR_IO,
                       "one rank found %ld jobs and another %ld; all need the same command line "
                       "and the same files",
                       minima[1], -minima[2]);
    return DN_OK;
}

dn_status cli_gather_results(cli_session *cli, void *results, size_t count, size_t size) {
    if (!is_initialized)
        return DN_OK;
    DN_TRY(synchronize_status(cli, DN_OK, count));
    MPI_Reduce(cli->rank ? results : MPI_IN_PLACE, results, (int)(count * size), MPI_BYTE, MPI_BOR,
               0, MPI_COMM_WORLD);
    return DN_OK;
}

static dn_status merge_results(void *context, void *data, size_t size, dn_error *err) {
    cli_session *cli = context;
    const dn_status status = synchronize_status(cli, DN_OK, size);
    if (status != DN_OK) {
        *err = *cli->err;
        return status;
    }
    is_synchronized = false;
    MPI_Allreduce(MPI_IN_PLACE, data, (int)size, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    return DN_OK;
}

dn_process_group cli_get_process_group(cli_session *cli) {
    return (dn_process_group){cli->rank, cli->rank_count, merge_results, cli};
}

dn_status cli_finalize_mpi(cli_session *cli, dn_status status) {
    if (!is_initialized)
        return status;
    status = is_synchronized ? status : synchronize_status(cli, status, 0);
    MPI_Finalize();
    return status;
}

#else

static dn_status start_mpi(cli_session *cli) {
    return dn_fail(cli->err, DN_ERR_IO,
                   "%ld processes were started, but this dynode was built without MPI, so each "
                   "would do all of the work",
                   get_launched_process_count());
}

dn_status cli_gather_results(cli_session *cli, void *results, size_t count, size_t size) {
    (void)cli, (void)results, (void)count, (void)size;
    return DN_OK;
}

dn_process_group cli_get_process_group(cli_session *cli) {
    (void)cli;
    return (dn_process_group){0};
}

dn_status cli_finalize_mpi(cli_session *cli, dn_status status) {
    (void)cli;
    return status;
}

#endif

dn_status cli_init_mpi(cli_session *cli) {
    cli->rank_count = 1;
    return get_launched_process_count() > 1 ? start_mpi(cli) : DN_OK;
}

/* mpi_jobs.h: distributing independent jobs between the processes that mpirun or srun started. Job
 * i belongs to rank i % cli->rank_count. A process that runs alone is rank 0 of 1, and never starts
 * MPI.
 */
#ifndef DN_CLI_MPI_JOBS_H
#define DN_CLI_MPI_JOBS_H

#include "cli/command.h"

/* Sets cli->rank and cli->rank_count, and divides the cores between the ranks on one host. */
dn_status cli_init_mpi(cli_session *cli);

/* Gathers `count` results of `size` bytes on rank 0, or broadcasts the error of the lowest rank
 * that failed. Results must contain no pointers, and those of other ranks' jobs must be zero. Call
 * it at most once. */
dn_status cli_gather_results(cli_session *cli, void *results, size_t count, size_t size);

/* The ranks, for a library call. A rank that fails passes its error on in cli_finalize_mpi. */
dn_process_group cli_get_process_group(cli_session *cli);

/* Called after every command. Broadcasts an error that occurred before cli_gather_results. */
dn_status cli_finalize_mpi(cli_session *cli, dn_status status);

#endif

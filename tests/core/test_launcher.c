#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/run/launcher.h"
#include "tests/support/cmocka.h"

/* What is detected with these variables and no others. */
static struct gs_launch detect(char **variables)
{
    char **ours = environ;
    environ = variables;
    struct gs_launch launch = gs_launch_detect();
    environ = ours;
    return launch;
}

#define DETECT(...) detect((char *[]){__VA_ARGS__, NULL})
#define SLURM "SLURM_JOB_ID=41", "SLURM_STEP_NUM_TASKS=8"

static void expect(struct gs_launch launch, const char *launcher, const char *job, long rank)
{
    assert_non_null(launch.launcher);
    assert_string_equal(launch.launcher, launcher);
    assert_string_equal(launch.job, job);
    assert_int_equal(launch.rank, rank);
    assert_int_equal(launch.ranks, 8);
    assert_int_equal(strlen(launch.run), GS_RUN_ID_SIZE - 1);
}

TEST(each_launcher_gives_its_job_and_rank)
{
    expect(DETECT("RANK=0", "WORLD_SIZE=8", "TORCHELASTIC_RUN_ID=j"), "torchrun", "j", 0);
    expect(DETECT("OMPI_COMM_WORLD_RANK=7", "OMPI_COMM_WORLD_SIZE=8", "PMIX_NAMESPACE=j"), "mpirun",
           "j", 7);
    expect(DETECT("PMI_RANK=2", "PMI_SIZE=8", "PMI_JOBID=j"), "mpiexec", "j", 2);
    expect(DETECT(SLURM, "SLURM_PROCID=3"), "srun", "41", 3);
}

TEST(the_innermost_launcher_gives_the_rank_and_the_scheduler_the_job)
{
    expect(DETECT(SLURM, "SLURM_PROCID=1", "RANK=5", "WORLD_SIZE=8", "TORCHELASTIC_RUN_ID=none"),
           "torchrun", "41", 5);
}

TEST(stray_variables_are_no_launcher)
{
    assert_null(DETECT("HOME=/").launcher);
    assert_null(DETECT("RANK=1").launcher);
    assert_null(DETECT("RANK=major", "WORLD_SIZE=8").launcher);
    assert_null(DETECT("RANK=8", "WORLD_SIZE=8").launcher);
    assert_null(DETECT("SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1").launcher);
}

TEST(ranks_share_a_run_and_steps_do_not)
{
    struct gs_launch first = DETECT(SLURM, "SLURM_PROCID=0", "SLURM_STEP_ID=0");
    struct gs_launch peer = DETECT(SLURM, "SLURM_PROCID=1", "SLURM_STEP_ID=0");
    struct gs_launch later = DETECT(SLURM, "SLURM_PROCID=0", "SLURM_STEP_ID=1");
    assert_string_equal(first.run, peer.run);
    assert_string_not_equal(first.run, later.run);
}

TEST(a_process_has_one_run_id_of_its_own)
{
    char ours[GS_RUN_ID_SIZE], again[GS_RUN_ID_SIZE], parents[GS_RUN_ID_SIZE];
    gs_run_id_of_process(getpid(), ours);
    gs_run_id_of_process(getpid(), again);
    gs_run_id_of_process(getppid(), parents);
    assert_string_equal(ours, again);
    assert_string_not_equal(ours, parents);
    assert_int_equal(gs_process_parent(getpid()), getppid());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launcher_gives_its_job_and_rank),
        cmocka_unit_test(the_innermost_launcher_gives_the_rank_and_the_scheduler_the_job),
        cmocka_unit_test(stray_variables_are_no_launcher),
        cmocka_unit_test(ranks_share_a_run_and_steps_do_not),
        cmocka_unit_test(a_process_has_one_run_id_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "cli/doctor/checks.h"
#include "cli/doctor/facts.h"
#include "lib/base/text.h"
#include "lib/net/protocol.h"

#define CUDA_LEAST 12080 /* the first release for the RTX 50 series */

/* The agent's own, or else the one that erosd has found or was told of by an older agent. */
static const char *fault_of(const json_object *host)
{
    const char *own = json_text(host_fact(host, "gpu"), "fault");
    bool is_out = text_equal(json_text(host, "state"), PRESENCE_GPU_FAULT);
    return *own || !is_out ? own : json_text(host, "detail");
}

static bool is_real(const json_object *gpu)
{
    return json_integer(gpu, "count") > 0 && !json_flag(gpu, "placeholder");
}

void check_driver_of(struct exam *exam, const json_object *host)
{
    const json_object *gpu = host_fact(host, "gpu");
    const char *fault = fault_of(host);
    int cuda = (int)json_integer(gpu, "cuda");
    exam->examined += is_real(gpu);
    if (*fault && !text_after(fault, SELF_TEST_FAILED)) {
        exam_fail(exam, host_name(host), "Its GPU is out: %s.", fault);
        exam_advise(exam, "Make 'nvidia-smi' work there: install NVIDIA's driver, with its open "
                          "kernel modules for the RTX 50 series, or reboot after an update of it.");
    } else if (json_flag(gpu, "placeholder")) {
        exam_warn(exam, host_name(host), "Its GPU is a placeholder, so workloads use the CPU.");
        exam_advise(exam, "For a real card, start its daemons without EROS_PLACEHOLDER_GPU.");
    } else if (is_real(gpu) && cuda == 0) {
        exam_warn(exam, host_name(host), "Its driver, %s, lacks libcuda.",
                  json_text(gpu, "driver"));
        exam_advise(exam, "Install the driver's CUDA library, which Debian calls libcuda1.");
    } else if (is_real(gpu) && cuda < CUDA_LEAST) {
        exam_warn(exam, host_name(host), "Its driver, %s, runs CUDA only up to %d.%d.",
                  json_text(gpu, "driver"), cuda / 1000, cuda % 1000 / 10);
        exam_advise(exam, "Install driver 570 or later; eros-kg needs CUDA 12.8.");
    }
}

void check_self_test_of(struct exam *exam, const json_object *host)
{
    const json_object *gpu = host_fact(host, "gpu");
    const char *failure = text_after(fault_of(host), SELF_TEST_FAILED ": ");
    if (failure) {
        exam_fail(exam, host_name(host), "Its GPU's self-test failed: %s.", failure);
        exam_advise(exam, "After a suspend, run 'rmmod nvidia_uvm && modprobe nvidia_uvm' there, "
                          "and enable nvidia-suspend.service and nvidia-resume.service. Otherwise "
                          "mend the card or driver. It returns by itself.");
    } else if (is_real(gpu) && !json_flag(gpu, "has_test")) {
        exam_warn(exam, host_name(host), "Its GPU is never tested.");
        exam_advise(exam, "Remove 'GpuTest = none' from eros.conf.");
    } else if (json_flag(gpu, "has_test") && !json_child(gpu, "tested_at")) {
        exam_warn(exam, host_name(host), "Its GPU has not passed its test yet.");
        exam_advise(exam,
                    "Wait: the test runs once the driver works and the owner is off the GPU.");
    } else {
        exam->examined += json_flag(gpu, "has_test");
    }
}

/* Jobs that bring their own libraries, as PyTorch's do, run there all the same. */
void check_workloads_of(struct exam *exam, const json_object *host)
{
    const json_object *gpu = host_fact(host, "gpu");
    if (!is_real(gpu))
        return;
    exam->examined++;
    if (!*json_text(gpu, "workloads_fault"))
        return;
    exam_warn(exam, host_name(host), "Jobs that run eros-kg on its GPU would fail: %s.",
              json_text(gpu, "workloads_fault"));
    exam_advise(exam, "Mend that, until 'eros-kg selftest --libraries' passes there. "
                      "'apt show slurm-eros-workloads' names cuBLAS's package.");
}

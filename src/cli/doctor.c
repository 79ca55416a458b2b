/* What works on this machine, and how to get the rest. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "binary/elf_file.h"
#include "binary/instruction.h"
#include "cli/commands.h"
#include "cli/doctor.h"
#include "cli/events_option.h"
#include "cli/gpu_checks.h"
#include "cli/install.h"
#include "cli/selftest.h"
#include "cli/terminal.h"
#include "export/text_parts.h"
#include "format/handshake.h"
#include "format/perf_event.h"
#include "recorder/frequency.h"
#include "recorder/timebase.h"
#include "unwind/python_layout.h"

struct cw_doctor {
	struct cw_report report;
	char *libraries;
	unsigned usable_gpus; /* a bit for each row of gpus[] */
	bool has_perf, found_fault;
};

void cw_doctor_tell(struct cw_doctor *doctor, enum cw_doctor_state state, const char *topic,
                    const char *format, ...)
{
	static const char *const words[] = { "ok", "limited", "absent", "FAILED" };
	static const enum cw_style styles[] = { CW_BOLD, CW_WARNING, CW_DIM, CW_ALARM };
	va_list arguments;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);
	cw_print(&doctor->report, styles[state], "%-8s", words[state]);
	cw_print(&doctor->report, CW_PLAIN, "%-16s", topic);
	cw_print_name(&doctor->report, CW_PLAIN, text, 0);
	cw_print(&doctor->report, CW_PLAIN, "\n");
	doctor->found_fault |= state == CW_BROKEN;
	free(text);
}

/* -1 if there is no such setting. */
static long kernel_setting(const char *name)
{
	char text[32];

	return cw_file_read_text(text, sizeof(text), "/proc/sys/kernel/%s", name)
	               ? -1
	               : strtol(text, NULL, 10);
}

static void check_runtime(struct cw_doctor *doctor)
{
	char *path = cw_format("%s/" CW_RUNTIME_FILE, doctor->libraries);

	if (access(path, R_OK))
		cw_doctor_tell(doctor, CW_BROKEN, "Runtime",
		               "cannot read %s: %s. Install Causeway again", path, strerror(errno));
	else if (strpbrk(path, " :"))
		cw_doctor_tell(doctor, CW_BROKEN, "Runtime",
		               "%s has a space or colon in it, so it cannot be preloaded. Install "
		               "Causeway "
		               "elsewhere",
		               path);
	else
		cw_doctor_tell(doctor, CW_WORKS, "Runtime", "%s", path);
	free(path);
}

static void check_python(struct cw_doctor *doctor)
{
	char *path = cw_format("%s/libcauseway-python.so", doctor->libraries);

	if (access(path, R_OK))
		cw_doctor_tell(
			doctor, CW_LIMITED, "Python",
			"frames in stacks only. For traced calls, PyTorch and the package, install "
			"Python's headers (python3-dev) and build again");
	else
		cw_doctor_tell(doctor, CW_WORKS, "Python",
		               "CPython " CW_PYTHON_VERSIONS
		               ": frames, traced calls, PyTorch, the package");
	free(path);
}

static void check_sampling(struct cw_doctor *doctor)
{
	int fd = cw_perf_event_open(CW_PERF_THREAD, CW_NS_PER_S);
	struct timespec tick = { 0, 4 * CW_NS_PER_MS };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	doctor->has_perf = fd >= 0 && !close(fd);
	if (!doctor->has_perf)
		cw_doctor_tell(
			doctor, CW_LIMITED, "Perf events",
			"not allowed (%s; kernel.perf_event_paranoid is %ld), so timers take the "
			"samples. "
			"Set that to 2 or less; in a container, allow perf_event_open",
			strerror(-fd), kernel_setting("perf_event_paranoid"));
	else if (cw_kernel_is_at_least(6, 1))
		cw_doctor_tell(doctor, CW_WORKS, "Perf events",
		               "allowed: sampling runs at the full rate");
	else
		cw_doctor_tell(
			doctor, CW_WORKS, "Perf events",
			"allowed, one for each thread. That way is for kernels before 6.1, and has "
			"been tested only on a later one");
	cw_doctor_tell(doctor, cw_kernel_is_at_least(5, 10) ? CW_WORKS : CW_LIMITED, "Timers",
	               "up to %.0f Hz%s", 1e9 / (double)cw_timespec_ns(tick),
	               cw_kernel_is_at_least(5, 10)
	                       ? ""
	                       : ". Before Linux 5.10 they can, rarely, interrupt a system call");
	if (cw_timebase_can_use_cpu_ticks())
		cw_doctor_tell(doctor, CW_WORKS, "Clock", "the CPU's counter");
	else
		cw_doctor_tell(
			doctor, CW_LIMITED, "Clock",
			"CLOCK_MONOTONIC, since the kernel does not use the CPU's counter. Regions "
			"cost more");
	if (kernel_setting("yama/ptrace_scope") > 1)
		cw_doctor_tell(
			doctor, CW_LIMITED, "Blocked time",
			"--wall gives it no stacks. Set kernel.yama.ptrace_scope to 1 or less");
	else if (access("/proc/self/schedstat", R_OK) || access("/proc/self/syscall", R_OK))
		cw_doctor_tell(
			doctor, CW_LIMITED, "Blocked time",
			"--wall gives it no stacks: /proc has no schedstat or syscall files");
	else
		cw_doctor_tell(doctor, CW_WORKS, "Blocked time",
		               "--wall can read the stacks of blocked threads");
}

static void check_libc_symbols(struct cw_doctor *doctor)
{
	Dl_info libc = { .dli_fname = "" };

	dladdr((void *)access, &libc);

	struct cw_elf_file file = cw_elf_open(open(libc.dli_fname, O_RDONLY | O_CLOEXEC));
	struct cw_elf_file debug = cw_elf_open_debug_file(file.elf, libc.dli_fname, NULL);

	if (debug.elf || cw_elf_section(file.elf, ".symtab", NULL))
		cw_doctor_tell(doctor, CW_WORKS, "libc symbols", "found");
	else
		cw_doctor_tell(doctor, CW_LIMITED, "libc symbols",
		               "its inner functions are named by address. Install libc6-dbg or "
		               "glibc-debuginfo");
	cw_elf_close(&debug);
	cw_elf_close(&file);
}

static void check_frequencies(struct cw_doctor *doctor)
{
	cw_frequencies cores = { 0 };

	cw_frequencies_find(&cores, CW_CPU_FOLDER);
	if (cores.count)
		cw_doctor_tell(
			doctor, CW_WORKS, "Core frequency",
			"readable for %zu cores. Tested only against made-up files, not on real "
			"hardware",
			cores.count);
	else
		cw_doctor_tell(doctor, CW_ABSENT, "Core frequency",
		               "the kernel does not give it, as is usual in a virtual machine");
	cw_vec_free(&cores);
}

static void check_events(struct cw_doctor *doctor)
{
	static struct cw_run_settings settings;
	struct cw_error error;

	if (cw_choose_events("instructions", &settings, &error))
		cw_doctor_tell(doctor, CW_ABSENT, "CPU counters",
		               "--events has only software events here, such as page-faults");
	else
		cw_doctor_tell(doctor, CW_WORKS, "CPU counters",
		               "--events can use them. That has not been run on real hardware");
}

static const struct {
	enum cw_plugin_id plugin;
	const char *topic, *test;
} gpus[] = {
	{ CW_PLUGIN_CUDA, "CUDA", "Test of CUDA" },
	{ CW_PLUGIN_ROCM, "ROCm", "Test of ROCm" },
	{ CW_PLUGIN_OPENCL, "OpenCL", "Test of OpenCL" },
};

static void check_patching(struct cw_doctor *doctor)
{
	struct cw_error error;

	if (cw_decoder_load(&error))
		cw_doctor_tell(doctor, CW_ABSENT, "Patching", "%s", error.message);
	else
		cw_doctor_tell(doctor, CW_WORKS, "Patching",
		               "Zydis is there, for --functions and --coverage");
}

static void check_gpus(struct cw_doctor *doctor)
{
	static const enum cw_doctor_state states[] = { [CW_BACKEND_WORKS] = CW_WORKS,
		                                       [CW_BACKEND_LIMITED] = CW_LIMITED,
		                                       [CW_BACKEND_ABSENT] = CW_ABSENT };
	char text[1024];

	for (size_t i = 0; i < CW_COUNT(gpus); i++) {
		enum cw_doctor_state state =
			states[cw_gpu_check(gpus[i].plugin, text, sizeof(text))];

		cw_doctor_tell(doctor, state, gpus[i].topic, "%s", text);
		doctor->usable_gpus |= (unsigned)(state == CW_WORKS) << i;
	}
}

static void run_selftest(struct cw_doctor *doctor, const char *topic,
                         bool (*test)(const char *source, char **verdict), const char *source)
{
	char *verdict;

	fflush(stdout);

	bool passed = test(source, &verdict);

	cw_doctor_tell(doctor, passed ? CW_WORKS : CW_BROKEN, topic, "%s", verdict);
	free(verdict);
}

static void run_selftests(struct cw_doctor *doctor)
{
	if (doctor->has_perf)
		run_selftest(doctor, "Test of perf", cw_selftest_sampling, "perf");
	run_selftest(doctor, "Test of timers", cw_selftest_sampling, "timer");
	for (size_t i = 0; i < CW_COUNT(gpus); i++)
		if (doctor->usable_gpus >> i & 1)
			run_selftest(doctor, gpus[i].test, cw_selftest_gpu,
			             cw_plugins[gpus[i].plugin].source);
}

int cw_command_doctor(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	if (arguments->operands.count) {
		cw_say("doctor takes no input, but was given %s", arguments->operands.items[0]);
		return CW_EXIT_USAGE;
	}

	struct cw_doctor doctor = { cw_terminal_report(settings, stdout), cw_library_folder() };

	doctor.report.columns = 0;
	check_runtime(&doctor);
	check_sampling(&doctor);
	check_libc_symbols(&doctor);
	check_frequencies(&doctor);
	check_events(&doctor);
	check_patching(&doctor);
	cw_doctor_openmp(&doctor);
	cw_doctor_mpi(&doctor);
	check_python(&doctor);
	check_gpus(&doctor);
	if (settings->selftest)
		run_selftests(&doctor);
	free(doctor.libraries);
	return doctor.found_fault;
}

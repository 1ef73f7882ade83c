#include "base/process.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <map>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello {
namespace {

bool is_process_claimed = false;

/// Processes come and go while /proc is read, so a missing file is just empty.
std::string read_if_there(const std::string& path) {
  try {
    return read_file(path);
  } catch (const UsageError&) {
    return {};
  }
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::uint64_t status_bytes(std::string_view status, std::string_view label) {
  const std::size_t at = status.find(label);
  if (at == std::string_view::npos) return 0;
  std::string_view value = trim(status.substr(at + label.size()));
  return to_unsigned(take_until(value, ' ')).value_or(0) * kKiB;
}

void add_memory(ProcessUsage& usage, const std::string& status_path) {
  const std::string status = read_if_there(status_path);
  usage.resident_bytes += status_bytes(status, "VmRSS:");
  usage.peak_resident_bytes += status_bytes(status, "VmHWM:");
}

struct Process {
  pid_t parent;
  double ended_children_cpu_seconds;
};

std::map<pid_t, Process> list_processes() {
  std::map<pid_t, Process> processes;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    const auto pid = to_unsigned(entry.path().filename().string());
    if (!pid) continue;
    const std::string stat = read_if_there(entry.path() / "stat");
    // The name before the last parenthesis may hold anything. See proc(5) for the fields after it.
    const auto fields = split(trim(std::string_view(stat).substr(stat.rfind(')') + 1)), ' ');
    if (fields.size() < 15) continue;
    const auto field = [&](std::size_t number) { return to_unsigned(fields[number - 3]).value_or(0); };
    processes[static_cast<pid_t>(*pid)] = {
        static_cast<pid_t>(field(4)),
        static_cast<double>(field(16) + field(17)) / static_cast<double>(sysconf(_SC_CLK_TCK))};
  }
  return processes;
}

}  // namespace

void claim_process() {
  is_process_claimed = true;
}

bool owns_process() {
  return is_process_claimed;
}

ProcessUsage own_usage() {
  ProcessUsage usage{.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID)};
  add_memory(usage, "/proc/self/status");
  return usage;
}

std::optional<ProcessUsage> process_tree_usage(pid_t root) {
  const auto processes = list_processes();
  if (!processes.contains(root)) return std::nullopt;
  ProcessUsage usage;
  std::vector<pid_t> waiting{root};
  while (!waiting.empty()) {
    const pid_t pid = waiting.back();
    waiting.pop_back();
    // The process's own clock is exact, where /proc counts in ticks of 10 ms.
    if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) usage.cpu_seconds += seconds_on(clock);
    usage.cpu_seconds += processes.at(pid).ended_children_cpu_seconds;
    add_memory(usage, fmt::format("/proc/{}/status", pid));
    for (const auto& [child, process] : processes) {
      // The generator may have been started by the process that it watches.
      if (process.parent == pid && child != getpid()) waiting.push_back(child);
    }
  }
  return usage;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& [pid, process] : list_processes()) {
    if (process.parent == parent) children.push_back(pid);
  }
  return children;
}

double thread_cpu_seconds() {
  return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

unsigned usable_cores() {
  cpu_set_t mask;
  double cores = sched_getaffinity(0, sizeof mask, &mask) == 0
                     ? CPU_COUNT(&mask)
                     : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  const std::string limit = read_if_there("/sys/fs/cgroup/cpu.max");
  if (const auto fields = split(limit, ' '); fields.size() == 2) {
    const auto quota = to_double(fields[0]);
    const auto period = to_double(fields[1]);
    if (quota && period) cores = std::min(cores, std::ceil(*quota / *period));
  }
  return static_cast<unsigned>(std::max(cores, 1.0));
}

std::uint64_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

std::uint64_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace hello

#pragma once

#include <sys/types.h>

namespace hello::study {

/// The life of a process that has started `command` as the leader of a process group, and that adopts
/// orphans. It waits until the command and all its descendants have ended, or ends them once `lifeline`
/// closes, which the kernel sees to even if the study is killed. Returns the command's exit status.
int keep(pid_t command, int lifeline, bool is_first_in_pid_namespace);

/// From `waitpid`'s form to the shell's: the status, or 128 plus the signal.
int exit_status(int raw);

int wait_for_exit(pid_t child);

}  // namespace hello::study

#pragma once

#include <string>
#include <string_view>

#include "base/units.hpp"

// Whole files in and out. Every failure is a UsageError that names the file and the cause.

namespace hello {

/// The bytes of a file, unchanged. A longer file than `limit` is refused.
std::string read_file(const std::string& path, std::size_t limit = 64 * kMiB);

/// The text of a file as UTF-8, with CRLF and CR turned into LF. `charset` is as for `to_utf8`.
std::string read_text_file(const std::string& path, std::size_t limit = 64 * kMiB,
                           std::string_view charset = {});

/// Throws unless `write_file` is likely to succeed, and would lose nothing of the user's: a file that it
/// would replace must be empty, or begin in a way that `is_ours` accepts. Changes nothing.
void check_writable(const std::string& path, bool (*is_ours)(std::string_view start));

/// Replaces a file in one step, so that it is never seen half written. `-` is standard output; a pipe or
/// device is written in place.
void write_file(const std::string& path, std::string_view content);

/// Writes all of `bytes`, and waits for a descriptor that does not block, as an inherited one may not.
/// Returns 0 or the errno that stopped it.
int write_now(int fd, std::string_view bytes);

/// The same, except that it only queues the bytes where `queue_all_output` has given `fd` a queue.
int write_all(int fd, std::string_view bytes);

// Lets a study learn which files its child processes read.

/// From now on, appends the path of each file that is read to the file `log`, once, with a NUL after it. Call
/// it before any other thread reads a file.
void log_files_read(const std::string& log);

bool logs_files_read();

/// In place of a path, this and a name stand for a variable of the environment.
inline constexpr std::string_view kVariablePrefix = "/dev/null/$";

/// `read_file` calls this, and so must whatever reads an input by other means.
void note_file_read(const std::string& path);

}  // namespace hello

#pragma once

#include <string>
#include <string_view>

// Lets a study learn which files its child processes read.

namespace hello {

/// From now on, appends the path of each file that is read to the file `log`, once, with a NUL after it. Call
/// it before any other thread reads a file.
void log_files_read(const std::string& log);

bool logs_files_read();

/// In place of a path, this and a name stand for a variable of the environment.
inline constexpr std::string_view kVariablePrefix = "/dev/null/$";

/// `read_file` calls this, and so must whatever reads an input by other means.
void note_file_read(const std::string& path);

}  // namespace hello

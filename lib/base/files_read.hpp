#pragma once

#include <string>

// Remembers which files a program has read, so that it can refuse to write its output over one of them.

namespace hello {

/// Nothing is remembered until this is called, since a server may read new files for as long as it runs.
void remember_files_read();

/// `read_file` calls this for each file that it opens.
void note_file_read(int descriptor);

/// Whether the file at `path` has been read, under any of its names. A pipe, a device or an empty file has
/// not.
bool was_read(const std::string& path);

}  // namespace hello

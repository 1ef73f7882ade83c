#pragma once

#include <string>
#include <string_view>

// The kinds of file that say what to send, and how to tell one that was given in the wrong place.

namespace hello::load {

enum class FileKind { kScenario, kTargets, kScript, kHar, kCurl, kResult };

/// Throws a UsageError that says how to use the file, if its `text` is plainly not of the `expected` kind.
/// HAR and curl count as one kind here.
void refuse_other_kind(const std::string& path, std::string_view text, FileKind expected);

/// Reads a text file of up to `limit` bytes. Throws a UsageError if that fails, or if the file is plainly not
/// of the `expected` kind.
std::string read_input_file(const std::string& path, FileKind expected, std::size_t limit);

}  // namespace hello::load

#pragma once

#include <map>
#include <string>
#include <vector>

// Every user of a machine can read a process's arguments, and only its owner can read its environment. So a
// study hands its children their flags, which may hold secrets, in the environment.

namespace hello {

/// The variables that give one of our programs `arguments`, and have it list the files that it reads in
/// `files_read_log`, unless that is empty.
std::map<std::string, std::string> hand_over(const std::vector<std::string>& arguments,
                                             const std::string& files_read_log);

/// The program's own arguments, and then any that it was handed. Call it before any thread starts.
std::vector<std::string> program_arguments(int argc, char** argv);

}  // namespace hello

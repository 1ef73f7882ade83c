#pragma once

#include <string_view>

namespace hello {

std::string_view version();

}  // namespace hello

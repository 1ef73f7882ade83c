#include "base/version.hpp"

namespace hello {

std::string_view version() {
  return HELLO_VERSION;
}

}  // namespace hello

#pragma once

#include <string>

namespace hello::server {

/// Thrown to answer a request with an error other than 400, for which a UsageError serves.
struct HttpError {
  int status;
  std::string cause;
};

}  // namespace hello::server

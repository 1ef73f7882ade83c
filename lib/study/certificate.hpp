#pragma once

#include <string>

namespace hello::study {

struct Certificate {
  std::string cert_path;
  std::string key_path;
};

/// Writes a new P-256 key, and a certificate for loopback and the shaped link that is its own authority.
Certificate make_certificate(const std::string& folder);

}  // namespace hello::study

#pragma once

#include <array>
#include <memory>
#include <string_view>

struct evp_md_ctx_st;

namespace hello {

/// SHA-256 in pieces. Assigning one copies its progress, so a common beginning need be hashed only once.
class Sha256 {
 public:
  using Hex = std::array<char, 64>;

  Sha256();
  Sha256(const Sha256&) = delete;
  Sha256& operator=(const Sha256& other);

  void update(std::string_view bytes);

  /// The digest in lower case. It then starts afresh.
  Hex finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace hello

#pragma once

#include <string_view>

#include "services/httpbin/call.hpp"

namespace hello::server::httpbin {

/// The members that a JSON reply can have about the request.
enum Member : unsigned {
  kArgs = 1,
  kBody = 2,  ///< `data`, `files` and `form`.
  kHeaders = 4,
  kJson = 8,
  kMethod = 16,
  kOrigin = 32,
  kUrl = 64,
  kLikeGet = kArgs | kHeaders | kOrigin | kUrl,
  kLikePost = kLikeGet | kBody | kJson,
};

/// Replies with one line of JSON that has those members. `first` is a further member, with its comma.
void reflect(Call& call, unsigned members, std::string_view first = {});

}  // namespace hello::server::httpbin

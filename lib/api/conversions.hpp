#pragma once

#include "base/text.hpp"
#include "hello/error.hpp"
#include "hello/http_client.hpp"
#include "http/headers.hpp"

// From our private types to the public ones.

namespace hello {

inline HeaderList to_header_list(const http::Headers& headers) {
  HeaderList list;
  list.reserve(headers.size());
  for (const auto [name, value] : headers) list.emplace_back(name, value);
  return list;
}

/// The first field of that name, in any letter case.
inline std::optional<std::string> find_header(const HeaderList& headers, std::string_view name) {
  for (const auto& [field, value] : headers) {
    if (iequals(field, name)) return value;
  }
  return std::nullopt;
}

/// Returns `action()`, and turns our private exceptions into the public one.
template <typename Action>
auto with_public_errors(const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

}  // namespace hello

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "json/node.hpp"
#include "services/stubs/stub.hpp"

// WireMock's mapping files.

namespace hello::server::stubs {

/// Gives the bytes of a `bodyFileName`, or throws a UsageError.
using BodyFileReader = std::function<std::shared_ptr<const std::string>(const std::string& name)>;

/// The stubs in the text of one file, in its order. One that cannot be served as written answers 501. For a
/// text that is no mapping, or a misspelt member, it throws a UsageError that starts with `file` and the
/// line.
std::vector<Stub> read_mappings(std::string_view text, std::string_view file,
                                const BodyFileReader& read_body_file);

/// The stubs of a mapping file, or of all those under a folder in the order of their paths. Throws a
/// UsageError.
std::vector<Stub> load_mappings(const std::string& path);

/// Notes why one mapping cannot be served, so that the rest of it can still be read.
struct Obstacles {
  /// Returns false if `read` throws a UsageError.
  bool attempt(const std::function<void()>& read);
  /// Notes each member that is not among `names` and asks for something. Throws a json::Error for a misspelt
  /// one, which WireMock would not load either.
  void allow_only(const json::Node& object, const std::vector<std::string_view>& names);

  std::string first;  ///< Its line and member, and the cause. Empty if there is none.
};

/// Leaves out each condition that it cannot read.
RequestPattern read_request(const json::Node& request, Obstacles& obstacles);
Reply read_response(const json::Node& response, const BodyFileReader& read_body_file, Obstacles& obstacles);

}  // namespace hello::server::stubs

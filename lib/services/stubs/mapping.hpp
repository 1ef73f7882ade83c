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

/// The stubs in the text of one file, in its order. Throws a UsageError that starts with `file` and the line.
std::vector<Stub> read_mappings(std::string_view text, std::string_view file,
                                const BodyFileReader& read_body_file);

/// The stubs of a mapping file, or of all those under a folder in the order of their paths. Throws a
/// UsageError.
std::vector<Stub> load_mappings(const std::string& path);

// The two halves of a stub. Both throw a json::Error.
RequestPattern read_request(const json::Node& request);
Reply read_response(const json::Node& response, const BodyFileReader& read_body_file);

}  // namespace hello::server::stubs

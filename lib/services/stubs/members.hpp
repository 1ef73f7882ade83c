#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "services/stubs/json.hpp"

// Reading the members of a mapping file. Whatever is not as asked for throws a MappingError.

namespace hello::server::stubs {

/// Names the member at fault. The file's reader adds the file and the line.
struct MappingError : UsageError {
  MappingError(const Json& value, std::string_view problem);

  std::size_t offset;
};

/// Returns `read()`, and blames `value` for any UsageError that blames no member yet.
template <typename Read>
auto blaming(const Json& value, const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const MappingError&) {
    throw;
  } catch (const UsageError& error) {
    throw MappingError(value, error.what());
  }
}

/// Refuses a member that is not among `names`, or that is given twice.
void allow_only(const Json& object, const std::vector<std::string_view>& names);

/// The member, or null if it is missing. A member whose value is null counts as missing, as in WireMock.
const Json* optional_member(const Json& object, std::string_view name);
const Json& required_member(const Json& object, std::string_view name);
/// The only one of `names` that the object has, or null if it has none.
const Json* one_member_of(const Json& object, const std::vector<std::string_view>& names);

const std::vector<Json>& members_of(const Json& object);
const std::vector<Json>& items_of(const Json& array);

/// A string, or a number or truth value as it was written.
const std::string& text_of(const Json& value);
std::string base64_bytes_of(const Json& value);
/// Quotes around a number or a truth value are allowed, as in WireMock.
double number_of(const Json& value, double least, double most);
int integer_of(const Json& value, int least, int most);
/// Up to an hour.
Duration milliseconds_of(const Json& value);
/// False if the member is missing.
bool flag_of(const Json& object, std::string_view name);

}  // namespace hello::server::stubs

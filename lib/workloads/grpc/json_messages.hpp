#pragma once

#include <string>
#include <string_view>
#include <vector>

// JSON text on its way to and from libprotobuf.

namespace hello::load::grpc {

/// The JSON of each message in a user's text or file: the items of an array if `split_array`, and otherwise
/// the whole. Blank text is an empty message. Throws a UsageError that quotes none of the text.
std::vector<std::string> split_json_messages(std::string_view text, bool split_array);

/// libprotobuf escapes `<` and `>`, which a user would not look for in that form.
std::string with_plain_angle_brackets(std::string json);

}  // namespace hello::load::grpc

#pragma once

#include <string>
#include <string_view>

#include "server/fields.hpp"

// Bytes from a peer as JSON values. Whatever the bytes are, the result is valid JSON in UTF-8.

namespace hello::server::httpbin {

/// Appends a header's text as it stands inside a string. Each byte is one character, as in ISO 8859-1.
void append_latin1(std::string& out, std::string_view bytes);

/// Appends UTF-8 as it stands inside a string. A byte that is not valid becomes U+FFFD.
void append_utf8(std::string& out, std::string_view bytes);

/// The same, with the quotes.
void append_string(std::string& out, std::string_view bytes);

/// Appends a string: the bytes if they are UTF-8, and otherwise a `data:` URL of that media type.
void append_data(std::string& out, std::string_view bytes, std::string_view type);

/// Appends `text`, minified, if it is a JSON document, and otherwise null.
void append_document(std::string& out, std::string_view text);

/// Sorts `fields` and appends them as an object, in which a name that repeats has a list. A field with a type
/// is written by `append_data`.
void append_fields(std::string& out, Fields& fields);

/// The most that `append_string` or `append_data` writes for `bytes`, also after percent-decoding them.
std::size_t largest_string_size(std::string_view bytes);

}  // namespace hello::server::httpbin

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/headers.hpp"

namespace hello::server {

/// The decoded names and values of a query, a form, cookies or a header. Each `read_` replaces the fields,
/// and reusing the object allocates nothing. Past `kLimit` fields, a UsageError is thrown.
class Fields {
 public:
  static constexpr std::size_t kLimit = 10'000;

  struct Field {
    std::string_view name;
    std::string_view value;
    std::string_view type;  ///< The media type of an uploaded file.
    std::size_t position = 0;
  };

  /// Reads `a=1&b=x+y`. A `%` that starts no escape stands for itself.
  void read_urlencoded(std::string_view text);
  /// Reads every Cookie field. A quoted value loses its quotes and escapes.
  void read_cookies(const http::Headers& headers);
  /// Reads `a=1, b="x y"`, as in Authorization, or the same with another separator, as in Content-Type.
  void read_parameters(std::string_view text, char separator);
  /// Takes the fields of a header, with their names in Title-Case. The values still refer to `headers`.
  void read_header(const http::Headers& headers);

  /// Also frees the memory that a large text needed.
  void clear();
  /// The three texts are not copied.
  void add(std::string_view name, std::string_view value, std::string_view type = {});
  /// Stores a copy of `text` until `clear`. `make_room` must have allowed for it.
  std::string_view keep(std::string_view text);
  /// Clears the fields, and makes room to keep `size` bytes.
  void make_room(std::size_t size);

  /// Fields of the same name keep their order.
  void sort_by_name();

  /// The first value of that name.
  std::optional<std::string_view> find(std::string_view name) const;
  std::optional<std::string_view> find_in_any_case(std::string_view name) const;

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  std::size_t size() const { return fields_.size(); }

 private:
  std::string_view kept_since(std::size_t start) const { return std::string_view(kept_).substr(start); }
  std::string_view keep_decoded(std::string_view text);
  std::string_view take_quoted(std::string_view& text, bool has_octal_escapes);
  void add_pairs(std::string_view text, char separator, bool has_octal_escapes);

  std::vector<Field> fields_;
  std::string kept_;  ///< Never grows past the room that was made, so that views of it stay valid.
};

/// Whether a header is about the connection or the body's framing, so that only the server may write it.
bool is_connection_field(std::string_view name);

}  // namespace hello::server

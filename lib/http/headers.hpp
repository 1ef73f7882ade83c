#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::http {

/// Copies `text` to `out`, and returns where it ends.
inline char* put(char* out, std::string_view text) {
  if (!text.empty()) std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

/// Header fields in order, kept as HTTP/1.1 writes them. Reusing one allocates nothing.
class Headers {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;
  };

  /// For a range-based `for`.
  struct Cursor {
    Field operator*() const { return (*headers)[index]; }
    void operator++() { ++index; }
    bool operator==(const Cursor&) const = default;

    const Headers* headers;
    std::size_t index;
  };

  /// Text from a user or a peer must have passed `is_token` and `is_field_value`.
  void add(std::string_view name, std::string_view value) {
    const std::size_t size = name.size() + value.size() + 4;
    if (storage_.size() < used_ + size) storage_.resize(2 * (used_ + size));
    put(put(put(put(storage_.data() + used_, name), ": "), value), "\r\n");
    places_.push_back({static_cast<std::uint32_t>(used_), static_cast<std::uint32_t>(name.size()),
                       static_cast<std::uint32_t>(value.size())});
    used_ += size;
  }

  void clear() {
    used_ = 0;
    places_.clear();
  }

  std::size_t size() const { return places_.size(); }
  Cursor begin() const { return {this, 0}; }
  Cursor end() const { return {this, size()}; }
  Field operator[](std::size_t index) const {
    const Place& place = places_[index];
    const char* name = storage_.data() + place.start;
    return {{name, place.name_size}, {name + place.name_size + 2, place.value_size}};
  }

  /// The first field of that name, in any letter case.
  std::optional<std::string_view> find(std::string_view name) const;
  std::size_t count(std::string_view name) const;

  /// The values of all fields of that name, with `, ` between them.
  std::string joined(std::string_view name) const;

  std::string_view lines() const { return {storage_.data(), used_}; }
  std::size_t memory_size() const { return storage_.size() + places_.capacity() * sizeof(Place); }

 private:
  struct Place {
    std::uint32_t start;
    std::uint32_t name_size;
    std::uint32_t value_size;
  };

  std::string storage_;
  std::size_t used_ = 0;
  std::vector<Place> places_;
};

/// Whether `text` can be a method or a field's name.
bool is_token(std::string_view text);

/// Whether `text` can be a field's value: it has no line break or other control character.
bool is_field_value(std::string_view text);

/// `GET` for `get`, and so on. A method that is not a common one stays as it is.
std::string_view usual_spelling(std::string_view method);

/// Throws a UsageError unless a user may add this field to a request. The value is never repeated in it,
/// since it may be a token.
void check_request_field(std::string_view name, std::string_view value);

/// The value of Authorization for `user:password`, or for a user alone.
std::string basic_authorization(std::string credentials);

}  // namespace hello::http

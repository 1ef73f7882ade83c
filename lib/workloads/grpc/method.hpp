#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load::grpc {

/// A method of a gRPC service with the types of its messages, known from descriptors. Messages are bytes
/// without gRPC's prefix. Any number of threads may use it at once.
class Method {
 public:
  /// `files` are serialised FileDescriptorProtos in any order; Google's well-known ones may be left out.
  /// `name` is like `package.Service/Method`. Throws a UsageError.
  Method(const std::vector<std::string>& files, std::string_view name);
  ~Method();

  /// Throws a UsageError if this build cannot read descriptors.
  static void require_support();

  bool streams_requests() const;
  bool streams_replies() const;
  std::string reply_type() const;

  // One message for a JSON object, and one for each item of an array. Both throw a UsageError.
  std::vector<std::string> requests_from_json(std::string_view json) const;
  std::vector<std::string> replies_from_json(std::string_view json) const;

  bool is_reply(std::string_view message) const;
  /// Compact, with names in lowerCamelCase and with the fields that have their default values. Empty if the
  /// message is no reply, or holds an `Any` whose type is not known.
  std::optional<std::string> reply_to_json(std::string_view message) const;
  /// Whether both are replies with the same values. Fields that the schema lacks do not count.
  bool replies_are_equal(std::string_view a, std::string_view b) const;

 private:
  struct Schema;

  std::unique_ptr<const Schema> schema_;
};

}  // namespace hello::load::grpc

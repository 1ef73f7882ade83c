#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load::grpc {

/// Gives the serialised descriptors of the file that declares a type, and of its imports, or none. It may
/// block, and does not throw.
using TypeFinder = std::function<std::vector<std::string>(const std::string& type)>;

/// A method of a gRPC service with the types of its messages, known from descriptors. Messages are bytes
/// without gRPC's prefix. Any number of threads may use it at once.
class Method {
 public:
  virtual ~Method() = default;

  /// `files` are serialised FileDescriptorProtos in any order; Google's well-known ones may be left out.
  /// `name` is like `package.Service/Method`. `find_type` is asked once for a type that an `Any` names and
  /// `files` lack. Throws a UsageError.
  static std::unique_ptr<const Method> make(const std::vector<std::string>& files, std::string_view name,
                                            TypeFinder find_type = {});

  /// Throws a UsageError if this build cannot read descriptors.
  static void require_support();

  virtual bool streams_requests() const = 0;
  virtual bool streams_replies() const = 0;
  virtual std::string reply_type() const = 0;

  // One message for a JSON object, and one for each item of an array. Both throw a UsageError.
  virtual std::vector<std::string> requests_from_json(std::string_view json) const = 0;
  virtual std::vector<std::string> replies_from_json(std::string_view json) const = 0;

  virtual bool is_reply(std::string_view message) const = 0;
  /// Compact, with names in lowerCamelCase and with the fields that have their default values. Empty if the
  /// message is no reply, or holds an `Any` whose type is not known.
  virtual std::optional<std::string> reply_to_json(std::string_view message) const = 0;
  /// Whether both are replies with the same values. Fields that the schema lacks do not count.
  virtual bool replies_are_equal(std::string_view a, std::string_view b) const = 0;
};

}  // namespace hello::load::grpc

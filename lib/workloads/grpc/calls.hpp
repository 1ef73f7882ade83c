#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/common/payload.hpp"
#include "workloads/common/request_flags.hpp"
#include "workloads/grpc/method.hpp"
#include "workloads/http/stream.hpp"

namespace hello::load::grpc {

inline constexpr TextFlag kProtoset{
    {"protoset", "A descriptor set from protoc. Default: ask the server's reflection.", "", Option::kFile}};

/// What the flags say of the calls. All of it outlives them.
struct CallSettings {
  const RequestBasis& basis;  ///< Its URL's path is a prefix.
  const GivenBody& body;
  const GivenChecks& checks;
  std::string method;  ///< Like `package.Service/Method`.
  std::optional<std::uint64_t> expected_messages;
};

/// The header of a call of `method`.
http::ClientRequest request_for(const RequestBasis& basis, std::string_view method);

/// The serialised FileDescriptorProtos in a descriptor set. Throws a UsageError.
std::vector<std::string> read_protoset(const std::string& path, Planning& planning);

/// One request, and what is known of its replies.
struct PlannedCall {
  std::string body;  ///< The message, with its prefix.
  /// Messages that the replies must equal: none, one for every reply, or one for each in turn.
  std::vector<std::string> replies;
  std::optional<std::uint64_t> reply_count;  ///< Of a stream.
};

/// All that the users of a method share.
struct Calls {
  std::unique_ptr<const Method> method;
  std::vector<PlannedCall> in_turn;
  std::vector<http::ClientRequest> requests;  ///< One for each of `in_turn`, whose bodies they refer to.
  Expectation expectation;
  std::vector<std::string> expected_texts;
  /// The method is hello.Echo/Repeat, whose replies are numbered copies of the request.
  bool is_repeat = false;
};

/// Turns the settings' JSON into messages of the method. Throws a UsageError.
std::unique_ptr<const Calls> make_calls(const CallSettings& settings, const std::vector<std::string>& files,
                                        TypeFinder find_type = {});

// The arguments outlive the user.
std::unique_ptr<User> make_unary_user(const RequestBasis& basis, const Calls& calls);
std::unique_ptr<User> make_streaming_user(const RequestBasis& basis, const Calls& calls,
                                          const StreamFigures& figures);

/// Stamped payloads for hello.Echo/Echo, which are expected back. They need no schema: a message whose only
/// field is `payload` has one encoding, so replies are compared as bytes while they arrive, in constant
/// memory.
struct StampedEchoes {
  StampedEchoes(Planning& planning, const CallSettings& settings);

  Payloads payloads;
  http::ClientRequest request;
  Expectation expectation;
  std::string body;
};

std::unique_ptr<User> make_echoing_user(const RequestBasis& basis, const StampedEchoes& echoes);

/// Asks the server for the descriptor of the file that declares the method's service, and for those of all
/// its imports. Blocks. Throws a UsageError if the server has no such service, and otherwise a StartError.
std::vector<std::string> files_from_reflection(const RequestBasis& basis, const std::string& method,
                                               const http::Target& target);

/// Asks the server's reflection. It keeps copies of its arguments.
TypeFinder types_from_reflection(const RequestBasis& basis, const http::Target& target);

}  // namespace hello::load::grpc

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/workload.hpp"
#include "workloads/grpc/method.hpp"

namespace hello::load::grpc {

/// The header of a call of `method`, which is like `package.Service/Method`. The URL's path is a prefix.
http::ClientRequest request_for(const WorkloadSettings& settings, const http::Url& url,
                                std::string_view method);

/// The serialised FileDescriptorProtos in a descriptor set. Throws a UsageError.
std::vector<std::string> files_of_protoset(std::string_view bytes);

/// One request, and what is known of its replies.
struct Call {
  std::string body;  ///< The message, with its prefix.
  /// Messages that the replies must equal: none, one for every reply, or one for each in turn.
  std::vector<std::string> replies;
  std::optional<std::uint64_t> reply_count;  ///< Of a stream.
};

/// All that the users of a method share.
struct Calls {
  Calls(const std::vector<std::string>& files, std::string_view name) : method(files, name) {}

  Method method;
  std::vector<Call> in_turn;
  std::vector<http::ClientRequest> requests;  ///< One for each of `in_turn`, whose bodies they refer to.
  Expectation expectation;
  std::string expected_text;
  /// The method is hello.Echo/Repeat, whose replies are numbered copies of the request.
  bool is_repeat = false;
};

/// Turns the settings' JSON into messages of the method. Throws a UsageError.
std::unique_ptr<const Calls> make_calls(const WorkloadSettings& settings, const http::Url& url,
                                        const std::vector<std::string>& files);

// `calls` outlives the user.
std::unique_ptr<User> make_unary_user(const Calls& calls);
std::unique_ptr<User> make_streaming_user(const Calls& calls);

/// Sends stamped payloads to hello.Echo/Echo, and expects them back. It needs no schema.
std::unique_ptr<Workload> make_stamped_echo(const WorkloadSettings& settings, const http::Url& url);

}  // namespace hello::load::grpc

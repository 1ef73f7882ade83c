#include "workloads/grpc/calls.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/files.hpp"
#include "cli/flag_values.hpp"
#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "workloads/grpc/reply_check.hpp"

namespace hello::load::grpc {
namespace {

namespace echo = http::grpc::echo;

void check_settings_fit(const CallSettings& settings, const Method& method) {
  if (method.streams_requests()) {
    throw UsageError(
        fmt::format("--call: {} takes a stream of requests; only unary and server-streaming "
                    "methods can be called",
                    settings.method));
  }
  if (settings.expected_messages && !method.streams_replies())
    throw UsageError(fmt::format("--expect_messages: {} has one reply, not a stream", settings.method));
}

std::vector<std::string> expected_replies(const CallSettings& settings, const Method& method,
                                          std::size_t request_count) {
  if (!settings.checks.body) return {};
  return for_flag("expect_body_file", [&] {
    std::vector<std::string> replies = method.replies_from_json(*settings.checks.body);
    if (replies.size() > 1 && !method.streams_replies() && replies.size() != request_count) {
      throw UsageError(fmt::format("it has {} replies for {} request{}", replies.size(), request_count,
                                   request_count == 1 ? "" : "s"));
    }
    if (replies.size() > 1 && settings.expected_messages.value_or(replies.size()) != replies.size())
      throw UsageError(fmt::format("it has {} replies, which contradicts --expect_messages", replies.size()));
    return replies;
  });
}

}  // namespace

http::ClientRequest request_for(const RequestBasis& basis, std::string_view method) {
  const http::Url& url = basis.url;
  http::ClientRequest request = basis.request("POST", http::grpc::kContentType);
  request.target.insert(url.path().size(), fmt::format("{}{}", url.path().ends_with('/') ? "" : "/", method));
  if (!request.headers.find("te")) request.headers.add("te", "trailers");
  request.framing = http::BodyFraming::kChunked;  // gRPC clients send no Content-Length.
  return request;
}

std::vector<std::string> read_protoset(const std::string& path, Planning& planning) {
  const std::string bytes = for_flag(kProtoset.name, [&] { return read_file(path); });
  planning.digest.add("protoset", bytes);
  const std::vector<std::string_view> files = http::grpc::repeated_field(bytes, 1);
  if (files.empty() || !http::grpc::FieldReader(bytes).is_well_formed()) {
    throw UsageError(
        "--protoset: the file is not a descriptor set; make one from a .proto file with `protoc "
        "--include_imports --descriptor_set_out=FILE`");
  }
  return {files.begin(), files.end()};
}

std::unique_ptr<const Calls> make_calls(const CallSettings& settings, const std::vector<std::string>& files,
                                        TypeFinder find_type) {
  auto calls = std::make_unique<Calls>();
  calls->method = Method::make(files, settings.method, std::move(find_type));
  const Method& method = *calls->method;
  check_settings_fit(settings, method);
  const std::string path = '/' + settings.method;
  const bool is_echo = path == echo::kEchoPath && method.reply_type() == "hello.EchoMessage";
  calls->is_repeat = path == echo::kRepeatPath && method.reply_type() == "hello.RepeatReply";
  calls->expected_texts = settings.checks.texts;
  calls->expectation = {
      .statuses = settings.checks.statuses,
      .keep_body = method.streams_replies() ? 0 : http::grpc::kPrefixSize + kLargestReply + 1,
      .keep_headers = true};

  const std::vector<std::string> messages = for_flag(settings.body.file.empty() ? "body" : "body_file", [&] {
    return method.requests_from_json(settings.body.bytes.value_or(""));
  });
  const std::vector<std::string> replies = expected_replies(settings, method, messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i) {
    PlannedCall& call = calls->in_turn.emplace_back();
    http::grpc::append_message(call.body, messages[i]);
    call.replies = replies.size() > 1 && !method.streams_replies() ? std::vector{replies[i]} : replies;
    if (is_echo && replies.empty()) call.replies = {messages[i]};
    const std::uint64_t count = calls->is_repeat ? http::grpc::integer_field(messages[i], echo::kCount) : 0;
    if (count > 0) call.reply_count = count;
    if (call.replies.size() > 1) call.reply_count = call.replies.size();
    if (settings.expected_messages) call.reply_count = settings.expected_messages;
  }
  calls->requests.assign(messages.size(), request_for(settings.basis, settings.method));
  for (std::size_t i = 0; i < messages.size(); ++i)
    calls->requests[i].body = http::Body(calls->in_turn[i].body);
  return calls;
}

}  // namespace hello::load::grpc

#include "workloads/grpc/reply_check.hpp"

#include <fmt/format.h>

#include "base/units.hpp"

namespace hello::load::grpc {
namespace {

constexpr std::size_t kExcerptSize = 200;

}  // namespace

std::optional<CheckFailure> check_fields(const ResponseCheck& response) {
  const http::Headers& fields = response.kept_headers();
  const std::optional<std::string_view> type = fields.find("content-type");
  if (!type || !http::grpc::is_content_type(*type)) {
    return CheckFailure{"malformed",
                        {"content-type: application/grpc",
                         type ? fmt::format("content-type: {}", *type) : "no content-type"}};
  }
  if (!fields.find(http::grpc::kStatusField))
    return CheckFailure{"grpc_status", {"grpc-status 0", "a response that ends without grpc-status"}};
  return std::nullopt;
}

CheckFailure framing_failure(const http::grpc::FramingError& error) {
  using Kind = http::grpc::FramingError::Kind;
  const std::string_view cause = error.kind == Kind::kCutShort   ? "truncated"
                                 : error.kind == Kind::kTooLarge ? "body_mismatch"
                                                                 : "malformed";
  return {cause, {error.kind == Kind::kNotOne ? "exactly one message" : "a gRPC message", error.text}};
}

std::string ReplyCheck::shown(std::string_view reply) const {
  const std::optional<std::string> json = method_.reply_to_json(reply);
  return json ? json->substr(0, kExcerptSize) : format_size(reply.size()) + " that cannot be written as JSON";
}

StepAccount ReplyCheck::account(bool expects_equal) const {
  StepAccount told{.checks = {"grpc-status 0", "each reply is a " + method_.reply_type()}};
  if (expects_equal) told.checks.emplace_back("each reply equals the expected one");
  for (const std::string& text : texts_) told.checks.push_back(fmt::format("each reply contains '{}'", text));
  if (const auto json = has_valid_ ? method_.reply_to_json(last_valid_) : std::nullopt)
    told.checks.push_back("the last reply that passed is " + *json);
  return told;
}

std::optional<CheckFailure> ReplyCheck::decode_and_check(std::string_view reply,
                                                         const std::string* expected) {
  const bool is_equal =
      expected != nullptr && (reply == *expected || method_.replies_are_equal(reply, *expected));
  const std::optional<std::string> json = texts_.empty() ? std::nullopt : method_.reply_to_json(reply);
  if (!is_equal && !json && !method_.is_reply(reply)) {
    return CheckFailure{"malformed",
                        {"a " + method_.reply_type(),
                         fmt::format("{} that cannot be decoded as one", format_size(reply.size()))}};
  }
  if (expected != nullptr && !is_equal)
    return CheckFailure{"body_mismatch", {shown(*expected), shown(reply)}};
  for (const std::string& text : texts_) {
    if (!json || json->find(text) == std::string::npos)
      return CheckFailure{"body_mismatch", {fmt::format("a reply containing '{}'", text), shown(reply)}};
  }
  has_valid_ = true;
  last_valid_ = reply;
  last_expected_ = expected;
  return std::nullopt;
}

}  // namespace hello::load::grpc

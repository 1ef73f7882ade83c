#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "grpc/services.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/grpc/calls.hpp"

namespace hello::load {
namespace {

/// `package.Service/Method`, from the same with a dot in place of the slash, or with a slash in front.
std::string parse_call(std::string_view text) {
  std::string name(trim(text));
  if (name.starts_with('/') || name.starts_with('.')) name.erase(0, 1);
  const std::size_t last = name.find_last_of("./");
  const auto is_name_character = [](char c) {
    return c == '_' || c == '.' || (c >= '0' && c <= '9') || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
  };
  if (last != std::string::npos) name[last] = '.';
  require(last != std::string::npos && last > 0 && last + 1 < name.size() &&
              std::ranges::all_of(name, is_name_character),
          fmt::format("'{}' is not a method; write it like package.Service/Method", printable(text)));
  name[last] = '/';
  return name;
}

constexpr Flag<parse_call> kCall{
    {"call", "The gRPC method, like package.Service/Method. Default: hello.Echo/Echo."}};

/// Takes the method out of the URL if --call does not name it. What is left of the path is a prefix.
std::string take_method(const std::optional<std::string>& call, http::Url& url) {
  const std::string path(url.path());
  std::string method = call ? *call : parse_call(path == "/" ? http::grpc::echo::kEchoPath : path);
  if (path.ends_with('/' + method)) {
    url.set_path(path.substr(0, path.size() - method.size()));
  } else if (!call) {
    url.set_path("/");
  }
  return method;
}

class GrpcWorkload final : public HttpWorkload {
 public:
  explicit GrpcWorkload(Planning& planning)
      : HttpWorkload(planning),
        settings_{basis_, body_, checks_, take_method(planning.arguments.find(kCall), basis_.url),
                  planning.arguments.find(kExpectMessages)} {
    require(basis_.method.empty() || basis_.method == "POST",
            "--method is HTTP's, which for gRPC is always POST; name a gRPC method with --call");
    planning.config["http2"] = planning.client.http2 = true;
    planning.config["call"] = settings_.method;
    const std::optional<std::string> protoset = planning.arguments.find(grpc::kProtoset);
    if (!body_.bytes && !checks_.checks_body() && !settings_.expected_messages && !protoset &&
        '/' + settings_.method == http::grpc::echo::kEchoPath) {
      echoes_.emplace(planning, settings_);
      traits.checks_body = true;
      return;
    }
    require(
        !planning.arguments.given(kPayloadSize),
        "--payload_size is only for hello.Echo/Echo without --protoset, --body and --expect flags; give the "
        "message with --body");
    grpc::Method::require_support();
    if (!protoset) {
      // Only the server can say whether the method streams, and thresholds are checked before it is asked.
      figures_.emplace(traits.figures);
      return;
    }
    take_schema(grpc::read_protoset(*protoset, planning));
  }

  void get_ready(const http::Target& target) override {
    HttpWorkload::get_ready(target);
    if (!echoes_ && !calls_)
      take_schema(grpc::files_from_reflection(basis_, settings_.method, target),
                  grpc::types_from_reflection(basis_, target));
  }

  std::unique_ptr<User> make_user(UserPlace) const override {
    if (echoes_) return make_echoing_user(basis_, *echoes_);
    return figures_ ? make_streaming_user(basis_, *calls_, *figures_) : make_unary_user(basis_, *calls_);
  }

 private:
  void take_schema(const std::vector<std::string>& files, grpc::TypeFinder find_type = {}) {
    calls_ = make_calls(settings_, files, std::move(find_type));
    traits.checks_body =
        calls_->is_repeat || checks_.checks_body() || !calls_->in_turn.front().replies.empty();
    traits.figures.clear();
    figures_.reset();
    if (calls_->method->streams_replies()) figures_.emplace(traits.figures);
  }

  const grpc::CallSettings settings_;
  std::optional<grpc::StampedEchoes> echoes_;
  std::unique_ptr<const grpc::Calls> calls_;
  std::optional<StreamFigures> figures_;  ///< Empty for a method with one reply.
};

}  // namespace

/// Calls one gRPC method.
WorkloadKind grpc_workload() {
  return {"grpc",
          make_workload<GrpcWorkload>,
          http_and_body_flags({kCall, grpc::kProtoset, kPayloadSize, kExpectMessages}),
          {kCall, grpc::kProtoset}};
}

}  // namespace hello::load
